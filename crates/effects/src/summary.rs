//! What a line does as a whole, as the log records it.

use std::path::{Path, PathBuf};

use harnesskit_project::config::Config;
use harnesskit_project::log::{Effects, Record};
use harnesskit_project::toolchains;
use harnesskit_shell::{Command, Script, Start};

use super::{read_only, test_run};
use crate::facts::Facts;
use crate::files::{Access, FileEffect, Site};
use crate::git;
use crate::line::{Line, Step};

/// A program is named as a check within its first words, as in `npm run lint:css`.
const NAMING_ARGUMENTS: usize = 3;

/// The effects of a line that has been read. `root` is the project's.
pub fn summarize(script: &Script, root: &Path) -> Effects {
    let commands = || script.commands.iter();
    Effects {
        looks: read_only::only_reads(script),
        checks: commands().any(checks),
        hides_status: commands().any(|command| command.piped && checks(command)),
        tests: test_run::deciding(&script.commands, root, test_run::runs_tests),
        commits: commands().any(|command| git::commits(command).is_some()),
        stashes: commands().any(|command| git::verb(command) == Some("stash")),
    }
}

/// The effects of a line that ran at the project's root.
pub fn of_text(line: &str) -> Effects {
    summarize(&test_run::read_logged(line, ""), Path::new("/"))
}

/// The effects of a logged call. A plain command, and one that release 0.5 logged, is read again.
pub fn of_record(record: &Record) -> Effects {
    match (&record.effects, &record.command) {
        (Some(effects), _) => effects.clone(),
        (None, Some(line)) => {
            let folder = record.folder.as_deref().unwrap_or_default();
            summarize(&test_run::read_logged(line, folder), Path::new("/"))
        }
        (None, None) => Effects::default(),
    }
}

/// The files on this machine that a line is known to write.
pub fn written_files(facts: &dyn Facts, start: &Start, script: &Script) -> Vec<PathBuf> {
    let config = Config::default();
    let line = Line::new(facts, &config, start, "", &script.commands);
    let writes = |effect: &&FileEffect| {
        effect.access == Access::Write && effect.site == Site::Here && !effect.is_pattern
    };
    line.steps().flat_map(Step::effects).filter(writes).map(|effect| effect.path.clone()).collect()
}

fn checks(command: &Command) -> bool {
    let arguments = command.args.iter().take(NAMING_ARGUMENTS).map(|word| word.as_str());
    let mut words = [command.program.as_str()].into_iter().chain(arguments);
    command.program != "git"
        && !read_only::is_reader(command)
        && (words.any(names_check) || test_run::runs_tests(command))
}

/// As `test`, `lint:css` and `.venv/bin/pytest` do.
fn names_check(word: &str) -> bool {
    let name = word.rsplit('/').next().and_then(|name| name.split(':').next());
    name.is_some_and(|name| {
        matches!(name, "test" | "tests")
            || toolchains::is_test_runner(name)
            || toolchains::is_checker(name)
    })
}
