//! Translates zsh's compound commands to bash, line for line, so that one parser serves both.

use super::cursor::{Cursor, bracketed};
use crate::Gap;
use crate::bash::scan;
use crate::limits::MAX_NESTING;
use crate::text::is_name;

/// The words that end a list of commands.
const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "end", "}"];
const ANONYMOUS: &str = "anonymous_function";

/// `None` if the text holds nothing that only zsh has, so that bash's parser can judge it.
pub(super) fn as_bash(text: &str) -> Option<Result<String, Gap>> {
    let mut cursor = Cursor::new(text);
    let is_read = cursor.list().is_some() && cursor.rest().is_empty();
    if cursor.depth >= MAX_NESTING {
        return Some(Err(Gap::TooDeep));
    }
    if !cursor.differs {
        None
    } else if is_read {
        Some(Ok(cursor.bash))
    } else {
        Some(Err(Gap::Syntax { line: 1 + cursor.bash.matches('\n').count() }))
    }
}

impl Cursor<'_> {
    /// Also ends after a command with no separator, as the test in `if [[ -f a ]] { … }` is.
    pub(super) fn list(&mut self) -> Option<()> {
        self.is_ended = true;
        loop {
            self.separators();
            let is_closed = self.rest().is_empty() || self.rest().starts_with([')', ';']);
            if is_closed || !self.is_ended || CLOSERS.contains(&self.keyword()) {
                return Some(());
            }
            self.chain()?;
        }
    }

    /// A list that bash accepts before a reserved word: ended, and not empty.
    fn block(&mut self) -> Option<()> {
        let from = self.bash.len();
        self.list()?;
        if self.bash[from..].trim_start().is_empty() {
            self.replace(0, " :; ");
        }
        self.end_command();
        Some(())
    }

    /// Commands joined by `&&`, `||` and pipes.
    fn chain(&mut self) -> Option<()> {
        loop {
            self.nested(Self::command)?;
            self.is_ended = false;
            if !self.replace_any(&[("&&", "&&"), ("||", "||"), ("|&", "|&"), ("|", "|")]) {
                return Some(());
            }
            self.lines();
        }
    }

    fn command(&mut self) -> Option<()> {
        self.blanks();
        self.is_ended = false;
        match self.keyword() {
            "" if self.rest().starts_with("()") => return self.anonymous_function("()".len()),
            "" if self.rest().starts_with('(') => self.parentheses()?,
            prefix @ ("!" | "time" | "coproc") => {
                self.copy(prefix.len());
                return self.nested(Self::command);
            }
            "if" => self.conditional()?,
            keyword @ ("while" | "until") => {
                self.copy(keyword.len());
                self.block()?;
                self.loop_body()?;
            }
            keyword @ ("for" | "foreach" | "select") => self.for_loop(keyword)?,
            "repeat" => self.repeat_loop()?,
            "case" => self.case()?,
            "[[" => self.test()?,
            "function" => return self.function(),
            word if word.starts_with('{') && !word.contains('}') => {
                self.group_with_always()?;
            }
            name if !name.is_empty()
                && !name.contains(['=', '$', '"', '\''])
                && self.rest()[name.len()..].trim_start_matches(' ').starts_with("()") =>
            {
                self.copy(self.rest().find("()")? + 2);
                return self.function_body();
            }
            _ => return self.simple(),
        }
        self.redirects()
    }

    /// A subshell, or arithmetic.
    fn parentheses(&mut self) -> Option<()> {
        if self.rest().starts_with("((") {
            self.copy(bracketed(self.rest())?);
            return Some(());
        }
        self.copy(1);
        self.list()?;
        self.expect(")", ")")
    }

    /// `{ … }`, written between other words if it is the body of a loop or of an `if`.
    fn group(&mut self, open: &str, close: &str) -> Option<()> {
        self.expect("{", open)?;
        if !self.rest().starts_with(char::is_whitespace) {
            self.replace(0, " ");
        }
        self.groups += 1;
        self.block()?;
        self.groups -= 1;
        self.is_ended = false;
        self.expect("}", close)
    }

    fn group_with_always(&mut self) -> Option<()> {
        let from = self.bash.len();
        self.group("{", "}")?;
        self.blanks();
        if self.keyword() == "always" {
            self.bash.insert_str(from, "{ ");
            self.expect("always", ";")?;
            self.lines();
            self.group("{", "}; }")?;
        }
        Some(())
    }

    fn conditional(&mut self) -> Option<()> {
        while let keyword @ ("if" | "elif") = self.keyword() {
            self.copy(keyword.len());
            self.block()?;
            if self.keyword() == "then" {
                self.copy("then".len());
                self.block()?;
            } else if self.rest().starts_with('{') {
                self.group("then", "")?;
                self.blanks();
                if self.keyword() == "else" {
                    self.copy("else".len());
                    self.lines();
                    return self.group(" ", "fi");
                } else if self.keyword() != "elif" {
                    return self.expect("", "fi ");
                }
            } else {
                self.replace(0, "then ");
                self.chain()?;
                return self.expect("", "; fi ");
            }
        }
        if self.keyword() == "else" {
            self.copy("else".len());
            self.block()?;
        }
        self.expect("fi", "fi")
    }

    fn for_loop(&mut self, keyword: &str) -> Option<()> {
        self.expect(keyword, if keyword == "select" { keyword } else { "for" })?;
        self.blanks();
        if self.rest().starts_with("((") {
            self.parentheses()?;
            return self.loop_body();
        }
        self.copy(self.keyword().len());
        self.blanks();
        // `for key value in …` becomes `for key,value in …`.
        while is_name(self.keyword()) && !["in", "do"].contains(&self.keyword()) {
            self.bash.truncate(self.bash.trim_end().len());
            self.replace(0, ",");
            self.copy(self.keyword().len());
            self.blanks();
        }
        if self.replace_any(&[("(", " in ")]) {
            self.elements(" \\\n")?;
            self.expect(")", "")?;
        } else if self.keyword() == "in" {
            self.simple()?;
        }
        if keyword != "foreach" {
            return self.loop_body();
        }
        self.separators();
        if self.keyword() == "do" || self.keyword() == "{" {
            return self.loop_body();
        }
        self.end_command();
        self.replace(0, "do ");
        self.block()?;
        self.expect("end", "done")
    }

    /// `repeat 3 …` becomes `for _ in {1..3} …`.
    fn repeat_loop(&mut self) -> Option<()> {
        self.expect("repeat", "for _ in")?;
        self.blanks();
        match self.keyword().parse::<u8>() {
            Ok(count @ 1..) => self.replace(self.keyword().len(), &format!("{{1..{count}}}")),
            // One round stands for all.
            _ => self.word()?,
        }
        self.loop_body()
    }

    fn loop_body(&mut self) -> Option<()> {
        self.separators();
        self.end_command();
        match self.keyword() {
            "do" => {
                self.copy("do".len());
                self.block()?;
                self.expect("done", "done")
            }
            word if word.starts_with('{') => self.group("do", "done"),
            _ => {
                self.replace(0, "do ");
                self.chain()?;
                self.expect("", "; done ")
            }
        }
    }

    fn case(&mut self) -> Option<()> {
        self.copy("case".len());
        self.blanks();
        self.word()?;
        self.lines();
        let closer = if self.keyword() == "{" { "}" } else { "esac" };
        if !self.replace_any(&[("in", "in"), ("{", "in")]) {
            return None;
        }
        self.lines();
        while self.keyword() != closer {
            self.replace_any(&[("(", "(")]);
            while !self.replace_any(&[(")", ")")]) {
                match self.rest().bytes().next()? {
                    // Bash has such alternatives with an `@` before them.
                    b'(' => {
                        self.replace(0, "@");
                        self.copy(bracketed(self.rest())?);
                    }
                    _ => self.copy(scan::skip(self.rest().as_bytes(), 0)),
                }
            }
            self.list()?;
            if !self.replace_any(&[(";;&", ";;&"), (";;", ";;"), (";&", ";&"), (";|", ";;&")]) {
                self.end_command();
                break;
            }
            self.lines();
        }
        self.expect(closer, "esac")
    }

    fn test(&mut self) -> Option<()> {
        while !(self.rest().starts_with("]]") && self.bash.ends_with([' ', '\t', '\n', ')'])) {
            match self.rest().as_bytes() {
                [] => return None,
                [b'(', b'#', ..] => self.replace(bracketed(self.rest())?, ""),
                bytes => self.copy(scan::skip(bytes, 0)),
            }
        }
        self.expect("]]", "]]")
    }

    fn function(&mut self) -> Option<()> {
        if self.rest()["function".len()..].trim_start().starts_with('{') {
            return self.anonymous_function("function".len());
        }
        self.copy("function".len());
        self.blanks();
        self.copy(self.keyword().len());
        self.blanks();
        self.replace_any(&[("()", "()")]);
        self.function_body()
    }

    /// In zsh it may be a simple command.
    fn function_body(&mut self) -> Option<()> {
        self.lines();
        if self.rest().starts_with(['{', '(']) {
            return self.nested(Self::command);
        }
        self.replace(0, "{ ");
        self.nested(Self::command)?;
        self.expect("", "; } ")
    }

    /// It gets a name, and is called at once with the words that follow it.
    fn anonymous_function(&mut self, opener: usize) -> Option<()> {
        self.replace(opener, &format!("{{ {ANONYMOUS}() "));
        self.lines();
        self.group("{", &format!("}}; {ANONYMOUS} "))?;
        self.arguments()?;
        self.expect("", "; } ")
    }
}
