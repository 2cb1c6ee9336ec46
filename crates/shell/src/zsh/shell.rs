//! When text is zsh, and the options and builtins that only zsh has.

use std::rc::Rc;

use rable::Node;

use super::translate;
use crate::bash::syntax::parse_bash;
use crate::text::{file_name, unescape};
use crate::walker::{Walker, Zsh};
use crate::{Args, Dialect, Word, listed};

impl Walker<'_> {
    /// Picks the shell for the whole line or script.
    pub(crate) fn pick_shell(&mut self, text: &str) {
        match self.start.caller.as_ref().map(|caller| caller.dialect) {
            None => self.use_zsh(self.start.is_zsh()),
            Some(Some(dialect)) => self.use_zsh(dialect == Dialect::Zsh),
            Some(None) => self.pick_shell_by_shebang(text),
        }
    }

    pub(crate) fn pick_shell_by_shebang(&mut self, text: &str) {
        let shebang = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let is_zsh = shebang
            .is_some_and(|line| line.split_whitespace().any(|word| file_name(word) == "zsh"));
        self.use_zsh(is_zsh);
    }

    pub(crate) fn use_zsh(&mut self, is_zsh: bool) {
        self.scope.zsh = is_zsh.then(Zsh::default);
    }

    /// `None` unless the text is zsh that differs from bash.
    pub(crate) fn parse_zsh(&mut self, text: &str) -> Option<Vec<Node>> {
        self.scope.zsh.as_ref()?;
        let parsed = translate::as_bash(text)?.and_then(|bash| {
            let nodes = parse_bash(&bash)?;
            self.lines = self.lines.as_ref().map(|lines| lines.for_translation(&bash));
            Ok(nodes)
        });
        match parsed {
            Ok(nodes) => Some(nodes),
            Err(gap) => {
                // Read as bash, it may still show some of its commands, but not surely all.
                self.script.gap.get_or_insert(gap);
                None
            }
        }
    }

    /// Takes `noglob` and `nocorrect` off a command, which then runs in the shell itself.
    pub(crate) fn apply_precommands(&self, words: &mut Vec<Word>) {
        if self.scope.zsh.is_none() {
            return;
        }
        let count =
            words.iter().take_while(|word| listed("noglob nocorrect -", word.as_str())).count();
        if words.drain(..count).any(|word| &word == "noglob") {
            for word in words {
                word.glob = false;
            }
        }
    }

    /// Notes whether `name` is an array, and moves a value just added as `name[2]=` to its place.
    pub(crate) fn note_zsh_assignment(
        &mut self,
        name: &str,
        operator: &str,
        is_list: bool,
        values: &mut Vec<Word>,
    ) {
        let Some(zsh) = &mut self.scope.zsh else { return };
        if is_list {
            if !zsh.arrays.contains(name) {
                Rc::make_mut(&mut zsh.arrays).insert(name.to_owned());
            }
            return;
        }
        if operator.is_empty() {
            self.note_zsh_scalar(name);
        }
        if let Ok(index) = operator.trim_matches(['[', ']']).parse::<usize>()
            && (1..values.len()).contains(&index)
        {
            values.swap_remove(index - 1);
        }
    }

    /// Notes that `name` is no array any more.
    pub(crate) fn note_zsh_scalar(&mut self, name: &str) {
        if let Some(zsh) = &mut self.scope.zsh
            && zsh.arrays.contains(name)
        {
            Rc::make_mut(&mut zsh.arrays).remove(name);
        }
    }

    /// `None` outside zsh, or if `program` is no builtin of its own.
    pub(crate) fn zsh_builtin(&mut self, program: &str, words: &[Word]) -> Option<Word> {
        self.scope.zsh.as_ref()?;
        match program {
            "print" => return self.print(words),
            "setopt" | "unsetopt" => {
                for word in words {
                    let name = word.text.to_lowercase().replace('_', "");
                    let is_on = (program == "setopt") != name.starts_with("no");
                    match name.trim_start_matches("no") {
                        "shwordsplit" => self.scope.zsh.as_mut()?.splits_words = is_on,
                        "unset" => self.scope.set_option("nounset", !is_on),
                        name => self.scope.set_option(name, is_on),
                    }
                }
            }
            "emulate" => {
                let args = Args::parse(words, "-c -o");
                self.scope.zsh.as_mut()?.splits_words =
                    listed("sh ksh bash", args.operand(0)) && !args.has("-c");
            }
            _ => return None,
        }
        Some(Word::default())
    }

    fn print(&mut self, words: &[Word]) -> Option<Word> {
        let (args, rest) = Args::leading(words, "-f -u -v -C -x -X");
        if args.has("-f -v") {
            self.scope.set(args.value("-v")?.as_str(), vec![Word::unknown()]);
            return Some(Word::default());
        }
        let between = if args.has("-N") {
            "\0"
        } else if args.has("-l") {
            "\n"
        } else {
            " "
        };
        let mut printed = Word::joined(rest, between);
        if !args.has("-r -R") {
            printed.text = unescape(&printed.text);
        }
        if !args.has("-n -N") {
            printed.text.push('\n');
        }
        Some(printed)
    }
}
