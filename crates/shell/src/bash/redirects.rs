//! Redirects and heredocs: where a command's input comes from, and which files it writes.

use std::rc::Rc;

use rable::{Node, NodeKind};

use crate::bash::syntax::raw;
use crate::walker::Walker;
use crate::{Redirect, Word, listed};

/// The recorded command that gets the files of the redirects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RedirectOwner {
    /// The first one that runs under them.
    FirstCommand,
    /// A `:` that stands for a compound command as a whole.
    Placeholder,
}

/// The redirects of one command, sorted by what they mean to us.
#[derive(Default)]
struct Redirected {
    files: Vec<Redirect>,
    /// The file that takes standard output.
    stdout: Option<Redirect>,
    /// The commands in `> >(…)`.
    readers: Vec<String>,
}

impl Walker<'_> {
    /// Runs the body of a compound command under its redirects.
    pub(crate) fn compound(
        &mut self,
        redirects: &[Node],
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        self.redirected(redirects, RedirectOwner::Placeholder, work)
    }

    /// Runs `work` under the redirects.
    pub(crate) fn redirected(
        &mut self,
        redirects: &[Node],
        owner: RedirectOwner,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if redirects.is_empty() {
            return work(self);
        }
        let outer = self.streams.clone();
        let mut to = Redirected::default();
        for redirect in redirects {
            self.redirect(redirect, &mut to);
        }
        let cwd = self.scope.cwd.clone();
        let first = self.script.commands.len();
        if owner == RedirectOwner::Placeholder && !to.files.is_empty() {
            self.record(":", &[]);
        }
        let mut printed = work(self);
        let stdout = to.stdout.as_ref().map(|file| &file.target);
        if let Some(file) = to.files.iter_mut().find(|file| Some(&file.target) == stdout) {
            file.text = Some(printed.clone());
        }
        if let Some(command) = self.script.commands.get_mut(first) {
            command.redirects.append(&mut to.files);
        }
        self.streams.stdin = Some(Rc::new(printed.clone()));
        self.streams.diverted = outer.diverted;
        for reader in to.readers {
            self.ignoring_status(|walker| walker.in_subshell(|walker| walker.text(&reader)));
        }
        self.streams = outer;
        if let Some(file) = to.stdout {
            self.remember_write(&cwd.join(&file.target), std::mem::take(&mut printed), file.append);
        }
        printed
    }

    fn redirect(&mut self, node: &Node, to: &mut Redirected) {
        let (operator, target, fd) = match &node.kind {
            NodeKind::HereDoc { content, quoted, .. } => {
                let text = if *quoted { Word::new(content) } else { self.expand_text(content) };
                self.streams.stdin = Some(Rc::new(text));
                return;
            }
            NodeKind::Redirect { op, target, fd, .. } => (op.as_str(), raw(target), *fd),
            _ => return,
        };
        // The parser gives -1 where no descriptor is written.
        let is_stdout = fd == -1 || fd == 1;
        if let Some(reader) = target.strip_prefix(">(").and_then(|t| t.strip_suffix(')')) {
            self.streams.diverted |= is_stdout;
            to.readers.push(reader.to_owned());
            return;
        }
        let targets = match operator {
            "<<<" => vec![self.expand_value(target)],
            _ => self.expand_word(target),
        };
        for target in targets {
            let is_descriptor = target.text.parse::<u32>().is_ok();
            match operator {
                "<<<" => self.streams.stdin = Some(Rc::new(target)),
                "<" if &target == "/dev/null" => self.streams.stdin = None,
                "<" => {
                    let text = self.captured(|walker| walker.run(&[Word::new("cat"), target]));
                    self.streams.stdin = Some(Rc::new(text));
                }
                "<&" | ">&-" => {}
                // `>&2` brings the output back to the screen.
                ">&" if is_stdout && &target == "2" => self.streams.diverted = false,
                ">&" if is_descriptor => {}
                _ if listed("/dev/stdout /dev/stderr /dev/tty", target.as_str()) => {}
                _ => {
                    let file =
                        Redirect { target, append: listed(">> &>> <>", operator), text: None };
                    if is_stdout {
                        self.streams.diverted = true;
                        to.stdout = Some(file.clone());
                    }
                    if &file.target != "/dev/null" {
                        to.files.push(file);
                    }
                }
            }
        }
    }
}
