//! Finds what a step goes on to run from files on disk, and reads that too.
//!
//! Each kind of file has a module that turns a step into [`Piece`]s: a whole script, one line of a
//! recipe, one alias. A piece is read as a line of its own, whose steps are followed in turn.
//! Nothing is ever run to find out, and a file that cannot be read or parsed is passed over.

mod code;
mod files;
mod git_alias;
mod just;
mod lines;
mod make;
mod makefile;
mod package_script;
mod piece;
mod reachable;
mod shell_script;
mod sql_file;
mod throwaway;
mod windows_script;

use std::path::PathBuf;

use files::Files;
use harnesskit_shell::{Caller, Script};
use piece::{Content, Piece};
use shell_script::Sourced;
use throwaway::Created;
pub use throwaway::is_named_throwaway;

use crate::line::{Line, Step};

/// A package script that calls make, which calls a script, which hands SQL to a client, is four.
const MAX_DEPTH: usize = 6;
/// Every rule that applies looks at each of them.
const MAX_COMMANDS: usize = 5000;

/// Where a step that was reached by following is written.
pub struct Position<'a> {
    /// The index of the step, in the line as typed, that leads there.
    pub typed: usize,
    /// The script, recipe or manifest.
    pub file: &'a std::path::Path,
    /// From 1.
    pub line: usize,
}

/// Calls `visit` for each step that `line` reaches through files.
pub fn all(line: &Line, visit: &mut dyn FnMut(Step, &Position)) {
    let mut follower = Follower {
        files: Files::default(),
        created: Created::default(),
        commands: 0,
        depth: 0,
        visit,
    };
    for step in line.steps() {
        follower.created.note(step);
        follower.follow(step, step.index);
    }
    // What `source` defines matters to the rest of the line, so the line is read again with it.
    let Some(first) = line.steps().find(|step| shell_script::sourced_file(*step).is_some()) else {
        return;
    };
    let caller = Caller {
        cwd: line.commands[0].cwd.clone(),
        is_silent: false,
        env: Vec::new(),
        ..Caller::of(first.command)
    };
    let piece = Piece {
        file: PathBuf::new(),
        first_line: 1,
        content: Content::Shell(line.text.into()),
        caller,
    };
    follower.enter(first, first.index, piece);
}

/// The pieces that a step runs, or `None` if it runs no file of this kind.
type Kind = fn(Step, &mut Files) -> Option<Vec<Piece>>;

struct Follower<'v> {
    files: Files,
    created: Created,
    commands: usize,
    /// How many pieces lead to the current one.
    depth: usize,
    visit: &'v mut dyn FnMut(Step, &Position),
}

impl Follower<'_> {
    fn follow(&mut self, step: Step, typed: usize) {
        const KINDS: &[Kind] = &[
            sql_file::pieces,
            package_script::pieces,
            make::pieces,
            just::pieces,
            git_alias::pieces,
            windows_script::pieces,
            shell_script::pieces,
            code::pieces,
        ];
        let is_basic =
            step.command.script.is_none() && harnesskit_shell::is_basic(&step.command.program);
        if is_basic || self.depth >= MAX_DEPTH {
            return;
        }
        let pieces = KINDS.iter().find_map(|pieces| pieces(step, &mut self.files));
        for piece in pieces.into_iter().flatten() {
            self.enter(step, typed, piece);
        }
    }

    fn enter(&mut self, outer: Step, typed: usize, piece: Piece) {
        if self.commands > MAX_COMMANDS || outer.facts.is_late() {
            return;
        }
        let Piece { file, first_line, content, caller } = piece;
        let mut sourced = Sourced::new();
        let (text, script) = match content {
            Content::Shell(text) => {
                let script =
                    shell_script::read(outer, &text, caller, &mut self.files, &mut sourced);
                (text, script)
            }
            Content::Windows(dialect, text) => {
                let script = windows_script::read(outer, dialect, &text, caller);
                (text, script)
            }
            Content::Code(code) => {
                let script =
                    harnesskit_shell::read_code(&code, &outer.line.start.called_by(caller));
                (code, script)
            }
            Content::Command(command) => (String::new(), Script::from(*command)),
        };
        // After one text that is too heavy, the others get no time.
        let is_heavy = script.gap.as_ref().is_some_and(|gap| !gap.is_syntax());
        self.commands += if is_heavy { MAX_COMMANDS + 1 } else { script.commands.len().max(1) };
        let mut line =
            Line::new(outer.facts, outer.line.config, outer.line.start, &text, &script.commands);
        line.is_followed = true;
        self.depth += 1;
        for step in line.steps().take(MAX_COMMANDS).take_while(|step| !step.facts.is_late()) {
            let origin = step.command.origin;
            let at = match origin.sourced {
                Some(index) => Position { typed, file: &sourced[index], line: origin.line },
                // The typed line's own steps have been judged.
                None if file.as_os_str().is_empty() => continue,
                None => Position {
                    typed,
                    file: &file,
                    line: first_line + origin.line.saturating_sub(1),
                },
            };
            self.created.note(step);
            if !self.created.is_throwaway(step) {
                (self.visit)(step, &at);
                self.follow(step, typed);
            }
        }
        self.depth -= 1;
    }
}
