//! The paths beyond which a line cannot write, where all that it runs is understood in full.
//!
//! A change anywhere else is then someone else's, such as the user's in an editor.

use std::collections::BTreeSet;
use std::path::PathBuf;

use harnesskit_shell::{Place, Script};

use crate::files::{Access, Site};
use crate::line::{Line, Step};
use crate::read_only;

/// These change nothing but their operands.
const PLAIN_PROGRAMS: &[&str] =
    &["rm", "unlink", "mv", "cp", "tee", "truncate", "mkdir", "rmdir", "touch"];
/// Of those, these have no effects that a rule cares for.
const WITHOUT_EFFECTS: &str = "mkdir rmdir touch";
/// With one of these, a program writes a file that no operand names.
const WIDENING_OPTIONS: &str = "-b --backup -S --suffix --parents";
/// More paths than this are not worth remembering.
const MAX_PATHS: usize = 500;

/// `None` if the line may write anywhere.
pub(super) fn of(line: &Line, script: &Script) -> Option<BTreeSet<PathBuf>> {
    if script.gap.is_some() {
        return None;
    }
    let mut paths = BTreeSet::new();
    for step in line.steps() {
        if step.file_tool().is_none() && !is_understood(step) {
            return None;
        }
        for effect in step.effects().iter().filter(|effect| effect.access != Access::Read) {
            // A glob may also match what the line itself makes.
            let is_exact = !effect.is_pattern && effect.search.is_none() && effect.unset.is_none();
            if effect.site != Site::Here || !is_exact {
                return None;
            }
            paths.extend([effect.path.clone(), effect.named.clone()]);
        }
        if step.is(WITHOUT_EFFECTS) {
            for word in step.command.options("-m --mode -d -t -r").operands {
                paths.insert(step.path(word)?);
            }
        }
    }
    (paths.len() <= MAX_PATHS).then_some(paths)
}

pub(super) fn is_plain(program: &str) -> bool {
    PLAIN_PROGRAMS.contains(&program)
}

fn is_understood(step: Step) -> bool {
    let command = step.command;
    let is_plain = is_plain(&command.program)
        && command.place == Place::Local
        && !command.is_local_file
        && command.variable("PATH").is_none()
        && command.args.iter().all(|word| word.literal().is_some() && !word.is_glob())
        && (step.is(WITHOUT_EFFECTS) || !command.options("").has(WIDENING_OPTIONS));
    // What `xargs` or `find` hands on is not in the words. A PowerShell command is only
    // translated to one of these programs, and may do more.
    let is_as_typed = command.typed.is_none() && !step.is("xargs find parallel");
    is_as_typed
        && command.redirects.iter().all(|redirect| redirect.target.literal().is_some())
        && (is_plain || read_only::is_reader(command))
}
