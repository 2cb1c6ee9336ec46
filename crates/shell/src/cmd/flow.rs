//! Follows control flow. Each method returns what its node prints.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::parse::Parser;
use super::shell::Shell;
use super::tree::{Node, Redirection, Stream, Test};
use super::words::{first_word, unquoted};
use crate::windows::{OutputFile, as_path, is_null_device};
use crate::{Condition, Redirect, Word, listed};

impl Shell<'_, '_> {
    /// Reads a whole line or batch file.
    pub(super) fn text(&mut self, text: &str) -> Word {
        let lines = self.walker.parse_with(text, Parser::lines);
        for (index, line) in lines.iter().enumerate().rev() {
            if let Node::Label(name) = line {
                self.state.labels.insert(name.clone(), index);
            }
        }
        self.state.lines = Rc::new(lines);
        self.lines_from(0)
    }

    /// Reads each line that can be reached from the one at `first`, once.
    pub(super) fn lines_from(&mut self, first: usize) -> Word {
        let state = &mut *self.state;
        self.walker.indirectly(|walker| {
            let lines = state.lines.clone();
            let whole = walker.position;
            let outer = std::mem::replace(&mut state.jumps, vec![first]);
            let mut printed = Word::default();
            let mut seen = BTreeSet::new();
            while let Some(start) = state.jumps.pop() {
                for index in (start..lines.len()).take_while(|index| seen.insert(*index)) {
                    state.before_line.clear();
                    let is_last = index + 1 == lines.len() && state.labels.is_empty();
                    let position = if is_last { whole } else { whole.before_another() };
                    printed.push(
                        &walker.at(position, |walker| Shell { walker, state }.node(&lines[index])),
                    );
                    walker.scope.go_on_regardless();
                    if always_leaves(&lines[index]) || !walker.in_time() {
                        break;
                    }
                }
            }
            state.jumps = outer;
            printed
        })
    }

    pub(super) fn node(&mut self, node: &Node) -> Word {
        if !self.walker.in_time() {
            return Word::default();
        }
        match node {
            Node::Simple(text, redirects) => {
                let text = self.expand(text);
                self.redirected(redirects, |shell| shell.command(&text))
            }
            Node::Group(body, redirects) => {
                self.redirected(redirects, |shell| shell.sequence(body))
            }
            Node::Chain(links, operators) => {
                let state = &mut *self.state;
                let mut printed = Word::default();
                self.walker.chain(operators, |walker, index| {
                    printed.push(&Shell { walker, state }.node(&links[index]))
                });
                printed
            }
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::If { test, is_negated, then, otherwise } => {
                let condition =
                    self.test(test).map(|test| Condition { test, needs_success: !is_negated });
                let mut printed = self.branch(condition, then);
                if let Some(body) = otherwise {
                    printed.push(&self.branch(condition.map(Condition::negated), body));
                }
                printed
            }
            Node::For(repeated) => self.repeat(repeated),
            Node::Label(_) => Word::default(),
        }
    }

    fn sequence(&mut self, nodes: &[Node]) -> Word {
        let state = &mut *self.state;
        let last = self.walker.position;
        let mut printed = Word::default();
        for (index, node) in nodes.iter().enumerate() {
            if index > 0 {
                self.walker.scope.go_on_regardless();
            }
            let position = if index + 1 < nodes.len() { last.before_another() } else { last };
            printed.push(&self.walker.at(position, |walker| Shell { walker, state }.node(node)));
        }
        printed
    }

    /// Each stage runs in a cmd of its own.
    fn pipeline(&mut self, stages: &[Node]) -> Word {
        let state = &mut *self.state;
        self.walker.pipeline(stages.len(), |walker, index| {
            walker.in_subshell(|walker| Shell { walker, state }.node(&stages[index]))
        })
    }

    fn redirected(
        &mut self,
        redirects: &[Redirection],
        work: impl FnOnce(&mut Shell) -> Word,
    ) -> Word {
        let mut streams = self.walker.streams.clone();
        let mut files = Vec::new();
        for redirect in redirects {
            let target = as_path(&unquoted(&self.expand(&redirect.target)));
            if redirect.kind != Stream::Input {
                files.push(OutputFile {
                    redirect: Redirect { target, append: redirect.append, text: None },
                    takes_stdout: redirect.kind == Stream::Output,
                });
            } else if !is_null_device(&target) {
                let text = self.walker.captured(|walker| walker.run_lowered("cat", &[target]));
                streams.stdin = Some(Rc::new(text));
            }
        }
        let state = &mut *self.state;
        let mut printed = Word::default();
        let keeps_output = self.walker.with_streams(streams, |walker| {
            walker.writing_to(files, |walker| {
                printed = work(&mut Shell { walker, state });
                printed.clone()
            })
        });
        if keeps_output { printed } else { Word::default() }
    }

    /// The index of the command that stands for the test, if there is one.
    fn test(&mut self, test: &Test) -> Option<usize> {
        match test {
            Test::Exists(path) => {
                let path = as_path(&unquoted(&self.expand(path))).as_glob();
                self.walker.ignoring_status(|walker| walker.run_lowered("test -e", &[path]));
                self.walker.last
            }
            Test::Other(words) => {
                if words[0].eq_ignore_ascii_case("defined") {
                    self.note_tested(&format!("%{}%", words[1]));
                }
                for word in words {
                    self.note_tested(word);
                }
                None
            }
        }
    }

    /// Whoever tests a variable has thought of its being empty, so it no longer counts as unset.
    fn note_tested(&mut self, word: &str) {
        if let Some((name, _)) = Word::new(self.expand(word)).if_unset() {
            self.walker.set_environment(name, Word::unknown());
        }
    }

    pub(super) fn branch(&mut self, condition: Option<Condition>, body: &Node) -> Word {
        let state = &mut *self.state;
        let condition = condition.or(self.walker.condition);
        self.walker.maybe(condition, |walker| Shell { walker, state }.node(body))
    }
}

/// Whether the next line is never reached from this one.
fn always_leaves(node: &Node) -> bool {
    match node {
        Node::Simple(text, _) => listed("goto goto:eof exit", &first_word(text).0.to_lowercase()),
        Node::Group(body, _) => body.iter().any(always_leaves),
        _ => false,
    }
}
