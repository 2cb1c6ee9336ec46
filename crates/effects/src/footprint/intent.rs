//! What a call means to do, as far as that tells whose work it writes and whether a loss is meant.

use std::collections::BTreeSet;
use std::path::PathBuf;

use harnesskit_hook::Edit;
use harnesskit_project::toolchains;
use harnesskit_shell::{Command, is_basic, listed};
use serde::{Deserialize, Serialize};

use super::bounds;
use crate::files::{Access, IN_PLACE_EDITORS};
use crate::git::{self, discard};
use crate::line::{FileTool, Line, Step};
use crate::{read_only, test_run};

/// Programs, subcommands and scripts whose files come from the project's source.
const BUILDS: &str = "build compile bundle pack package dist export gen generate codegen collectstatic \
    coverage doc docs bench test tests install ci add sync lock seed fmt format make cmake ninja meson \
    cc gcc g++ clang clang++ rustc javac mvn mvnw gradle gradlew webpack rollup esbuild sass \
    tailwindcss protoc sphinx-build mkdocs hugo jekyll typedoc doxygen pdflatex latexmk prettier black";
/// Those that write source for people to keep, and would write the same again.
const SCAFFOLDS: &str =
    "new init create scaffold startapp startproject makemigrations migrate migration revision";
/// With one of these, a test run rewrites what the tests expect.
const UPDATES: &str = "-u --update --updateSnapshot --update-snapshots --snapshot-update --accept";
/// A program says what it does within its first words, as in `npx prisma migrate dev`.
const NAMING_ARGUMENTS: usize = 3;
/// Past this, a line's text is no quotation.
const MAX_QUOTED: usize = 20_000;

/// What the programs of a call are run for. A line with several has the last of theirs in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// They only run tests, which write no source.
    Tests,
    /// What they write can be built again.
    Build,
    /// They generate source, such as a new package or a migration.
    Scaffold,
    /// What they write may be a result that somebody wants.
    #[default]
    Other,
}

/// What a call's text shows about the changes that it makes.
#[derive(Debug, Default)]
pub struct Intent {
    purpose: Option<Purpose>,
    /// It also runs a tool such as `sed` or `cp`, which writes only what it is told to.
    has_plain_tools: bool,
    /// It has git discard changes without naming them, as `git reset --hard` does.
    pub is_sweep: bool,
    /// The named files that get a program's output, and no text of the agent's.
    pub captured: Vec<PathBuf>,
    /// The files in which a file tool replaces text that it quotes.
    pub exact_edits: Vec<PathBuf>,
    /// Its arguments and inline code, which may quote the lines that it replaces.
    pub quotes: String,
    /// The patterns by which it picks lines to change, as in `sed -i /debug/d`.
    pub patterns: String,
}

impl Intent {
    /// What its programs are run for.
    pub fn purpose(&self) -> Purpose {
        let purpose = self.purpose.unwrap_or_default();
        if self.has_plain_tools { purpose.max(Purpose::Build) } else { purpose }
    }

    pub(super) fn add(&mut self, line: &Line) {
        let runners: BTreeSet<usize> =
            line.commands.iter().filter_map(|command| command.run_by).collect();
        for step in line.steps() {
            if let Some(FileTool::Edit(edit)) = step.file_tool() {
                if matches!(edit, Edit::Replace { .. }) {
                    self.exact_edits
                        .extend(step.effects().iter().map(|effect| effect.path.clone()));
                }
                continue;
            }
            if step.command.code.is_some() {
                self.purpose = Some(Purpose::Other);
            } else if !runners.contains(&step.index) && !read_only::is_reader(step.command) {
                let purpose = purpose_of(step.command);
                self.purpose = self.purpose.max(purpose);
                self.has_plain_tools |= purpose.is_none();
            }
            self.is_sweep |= discard::is_sweep(step);
            self.add_captured(step);
            self.add_quotes(step);
        }
        if let Some(call) = line.mcp {
            self.purpose = Some(Purpose::Other);
            for text in call.all_texts() {
                append(&mut self.quotes, text);
            }
        }
    }

    fn add_captured(&mut self, step: Step) {
        let is_plain =
            is_basic(&step.command.program) || step.is(IN_PLACE_EDITORS) || step.is("cp mv");
        // What these two print is no text of the agent's, even if a plain tool writes it.
        let has_generator = step.line.steps().any(|other| other.is("seq yes"));
        if is_plain && !has_generator {
            return;
        }
        // Inline code that writes a file mostly spells its text out.
        let is_inline = step.command.in_code.is_some();
        for effect in step.effects() {
            if effect.access == Access::Write && effect.edit.is_none() && !is_inline {
                self.captured.push(effect.path.clone());
            }
        }
    }

    fn add_quotes(&mut self, step: Step) {
        if step.is("git echo printf cat tee") {
            return;
        }
        for word in step.command.args.iter().chain(&step.command.code) {
            append(&mut self.quotes, word.as_str());
        }
        if step.is(IN_PLACE_EDITORS) || step.is("grep awk") {
            let args = step.command.options("-e --expression -i?");
            let mut scripts: Vec<_> = args.values("-e --expression").collect();
            if scripts.is_empty() {
                scripts.extend(args.operands.iter().find(|word| !word.as_str().is_empty()));
            }
            for script in scripts {
                append(&mut self.patterns, script.as_str());
            }
        }
    }
}

fn append(text: &mut String, more: &str) {
    if text.len() + more.len() < MAX_QUOTED {
        text.extend([more, "\n"]);
    }
}

/// `None` for a command that writes nothing of its own making.
fn purpose_of(command: &Command) -> Option<Purpose> {
    let program = command.program.as_str();
    if is_basic(program) || bounds::is_plain(program) {
        return None;
    }
    if let Some(verb) = git::verb(command) {
        return (!listed("add commit tag push", verb)).then_some(Purpose::Other);
    }
    if test_run::runs_tests(command) {
        let updates = command.args.iter().any(|word| listed(UPDATES, word.as_str()));
        return Some(if updates { Purpose::Build } else { Purpose::Tests });
    }
    let mut names = vec![program.split('.').next().unwrap_or_default()];
    let operands =
        command.args.iter().map(|word| word.as_str()).filter(|word| !word.starts_with('-'));
    for operand in operands.take(NAMING_ARGUMENTS) {
        names.extend(operand.split(':'));
    }
    if program.starts_with("create-") || names.iter().any(|name| listed(SCAFFOLDS, name)) {
        Some(Purpose::Scaffold)
    } else if names.iter().any(|name| listed(BUILDS, name) || toolchains::is_checker(name)) {
        Some(Purpose::Build)
    } else {
        Some(Purpose::Other)
    }
}
