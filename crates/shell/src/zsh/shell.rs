//! When text is zsh, and the options and builtins that only zsh has.

use std::rc::Rc;

use rable::Node;

use super::respell;
use crate::bash::scope::Zsh;
use crate::bash::walk::Walker;
use crate::escapes::unescape;
use crate::word::file_name;
use crate::{Args, Gap, Word, listed};

impl Walker<'_> {
    /// Picks the shell for the text that the reading is about.
    pub(crate) fn pick_shell(&mut self, text: &str) {
        match self.start.caller.as_ref().map(|caller| caller.is_zsh) {
            None => self.use_zsh(self.start.is_zsh()),
            Some(Some(is_zsh)) => self.use_zsh(is_zsh),
            Some(None) => self.pick_shell_by_shebang(text),
        }
    }

    pub(crate) fn pick_shell_by_shebang(&mut self, text: &str) {
        let shebang = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let mut words = shebang.unwrap_or_default().split_whitespace();
        self.use_zsh(words.any(|word| file_name(word) == "zsh"));
    }

    pub(crate) fn use_zsh(&mut self, is_zsh: bool) {
        self.scope.zsh = is_zsh.then(Zsh::default);
    }

    /// `None` unless the text is zsh that differs from bash.
    pub(crate) fn parse_zsh(&mut self, text: &str) -> Option<Vec<Node>> {
        self.scope.zsh.as_ref()?;
        let parsed = respell::as_bash(text)?.and_then(|bash| {
            let nodes =
                rable::parse(&bash, true).map_err(|error| Gap::Syntax { line: error.line() })?;
            self.lines = self.lines.as_ref().map(|lines| lines.respelt(&bash));
            Ok(nodes)
        });
        // Read as bash, it may still show some of its commands, but not surely all.
        parsed.map_err(|gap| self.script.gap.get_or_insert(gap)).ok()
    }

    /// Takes `noglob` and `nocorrect` off a command, which then runs in the shell itself.
    pub(crate) fn apply_precommands(&self, words: &mut Vec<Word>) {
        let is_precommand =
            |word: &&Word| self.scope.zsh.is_some() && listed("noglob nocorrect -", word.as_str());
        let count = words.iter().take_while(is_precommand).count();
        if words.drain(..count).any(|word| &word == "noglob") {
            words.iter_mut().for_each(|word| word.glob = false);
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
        if is_list != zsh.arrays.contains(name) && (is_list || operator.is_empty()) {
            let arrays = Rc::make_mut(&mut zsh.arrays);
            _ = arrays.remove(name) || arrays.insert(name.to_owned());
        }
        let index = operator.trim_matches(['[', ']']).parse::<usize>().unwrap_or(0);
        if !is_list && (1..values.len()).contains(&index) {
            values.swap_remove(index - 1);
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
        printed.text.push_str(if args.has("-n -N") { "" } else { "\n" });
        Some(printed)
    }
}
