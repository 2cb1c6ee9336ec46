//! Parses cmd's syntax. Like cmd, it ends an open quote at the end of the line.

use super::tree::{Loop, Node, Redirection, Stream, Test};
use crate::limits::{MAX_NESTING, Stack};
use crate::windows::ChainOperator;
use crate::{Gap, listed};

/// This many levels fit on any thread's stack.
const SHALLOW: usize = 16;

pub(super) struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    /// How many brackets are open.
    open: usize,
    /// How many more levels of brackets, `if` and `for` may follow.
    room: usize,
}

impl<'t> Parser<'t> {
    /// One node for each line, or block of lines.
    pub(super) fn lines(text: &'t str, stack: Stack) -> Result<Vec<Node>, Gap> {
        let room = match stack {
            Stack::Large => MAX_NESTING,
            Stack::Small => SHALLOW,
        };
        Parser { text, rest: text, open: 0, room }.block()
    }

    fn error(&self) -> Gap {
        let line = 1 + self.text[..self.text.len() - self.rest.len()].matches('\n').count();
        Gap::DialectSyntax { shell: "cmd", line }
    }

    fn skip(&mut self, letters: &str) {
        self.rest = self.rest.trim_start_matches(|letter| letters.contains(letter));
    }

    fn eat(&mut self, start: &str) -> bool {
        self.skip(" \t\r");
        let Some(rest) = self.rest.strip_prefix(start) else { return false };
        self.rest = rest;
        true
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip(" \t\r");
        let is_next = self.rest.split_at_checked(word.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(word)
                && rest.chars().next().is_none_or(|next| " \t\r\n(".contains(next))
        });
        if is_next {
            self.rest = &self.rest[word.len()..];
        }
        is_next
    }

    fn rest_of_line(&mut self) -> &'t str {
        let (line, rest) = self.rest.split_at(self.rest.find('\n').unwrap_or(self.rest.len()));
        self.rest = rest;
        line
    }

    fn is_at_end(&mut self) -> bool {
        self.skip(" \t\r");
        self.rest.is_empty()
            || self.rest.starts_with('\n')
            || (self.open > 0 && self.rest.starts_with(')'))
    }

    fn block(&mut self) -> Result<Vec<Node>, Gap> {
        let mut nodes = Vec::new();
        loop {
            self.skip(" \t\r\n");
            if self.is_at_end() {
                return Ok(nodes);
            }
            nodes.push(self.sequence()?);
            if !self.is_at_end() {
                return Err(self.error());
            }
        }
    }

    fn sequence(&mut self) -> Result<Node, Gap> {
        let mut nodes = vec![self.chain()?];
        while self.eat("&") && !self.is_at_end() {
            nodes.push(self.chain()?);
        }
        Ok(if nodes.len() == 1 { nodes.remove(0) } else { Node::Group(nodes, Vec::new()) })
    }

    fn chain(&mut self) -> Result<Node, Gap> {
        let mut links = vec![self.pipeline()?];
        let mut operators = Vec::new();
        loop {
            if self.eat("&&") {
                operators.push(ChainOperator::And);
            } else if self.eat("||") {
                operators.push(ChainOperator::Or);
            } else {
                break;
            }
            links.push(self.pipeline()?);
        }
        Ok(if operators.is_empty() { links.remove(0) } else { Node::Chain(links, operators) })
    }

    fn pipeline(&mut self) -> Result<Node, Gap> {
        let mut stages = vec![self.command()?];
        while !self.rest.trim_start_matches([' ', '\t']).starts_with("||") && self.eat("|") {
            stages.push(self.command()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) })
    }

    fn command(&mut self) -> Result<Node, Gap> {
        self.skip(" \t\r@,;");
        if self.is_at_end() || self.rest.starts_with(['&', '|']) {
            return Err(self.error());
        }
        self.room = self.room.checked_sub(1).ok_or(Gap::TooDeep)?;
        let node = if self.eat(":") {
            Node::Label(
                self.rest_of_line().split_whitespace().next().unwrap_or_default().to_lowercase(),
            )
        } else if self.keyword("rem") || self.eat(")") {
            self.rest_of_line();
            Node::Group(Vec::new(), Vec::new())
        } else if self.eat("(") {
            self.group()?
        } else if self.keyword("if") {
            self.choice()?
        } else if self.keyword("for") {
            self.repetition()?
        } else {
            let (text, redirects) = self.simple()?;
            Node::Simple(text, redirects)
        };
        self.room += 1;
        Ok(node)
    }

    fn group(&mut self) -> Result<Node, Gap> {
        self.open += 1;
        let body = self.block()?;
        self.open -= 1;
        if !self.eat(")") {
            return Err(self.error());
        }
        let mut redirects = Vec::new();
        loop {
            self.skip(" \t\r");
            let descriptor = self.rest.chars().next().filter(char::is_ascii_digit);
            let rest = if descriptor.is_some() { &self.rest[1..] } else { self.rest };
            if !rest.starts_with(['<', '>']) {
                break;
            }
            self.rest = rest;
            self.redirect(descriptor, &mut redirects)?;
        }
        Ok(Node::Group(body, redirects))
    }

    fn choice(&mut self) -> Result<Node, Gap> {
        self.keyword("/i");
        let is_negated = self.keyword("not");
        let test = if self.keyword("exist") {
            Test::Exists(self.word("")?)
        } else {
            let left = self.word("=")?;
            let is_unary = listed("defined errorlevel cmdextversion", &left.to_lowercase());
            if !is_unary
                && !self.eat("==")
                && !listed("equ neq lss leq gtr geq", &self.word("")?.to_lowercase())
            {
                return Err(self.error());
            }
            Test::Other(vec![left, self.word("")?])
        };
        let then = Box::new(self.sequence()?);
        let otherwise = if self.keyword("else") { Some(Box::new(self.sequence()?)) } else { None };
        Ok(Node::If { test, is_negated, then, otherwise })
    }

    fn repetition(&mut self) -> Result<Node, Gap> {
        let mut options = Vec::new();
        while !self.keyword("in") {
            options.push(self.word("")?);
        }
        let variable =
            options.pop().filter(|word| word.starts_with('%')).and_then(|word| word.chars().last());
        let Some(variable) = variable else { return Err(self.error()) };
        if !self.eat("(") {
            return Err(self.error());
        }
        let mut set = self.text_until(")");
        while self.eat("\n") {
            set += " ";
            set += &self.text_until(")");
        }
        if !self.eat(")") || !self.keyword("do") {
            return Err(self.error());
        }
        Ok(Node::For(Box::new(Loop { options, variable, set, body: self.sequence()? })))
    }

    fn simple(&mut self) -> Result<(String, Vec<Redirection>), Gap> {
        let mut text = String::new();
        let mut redirects = Vec::new();
        loop {
            text += &self.text_until(if self.open > 0 { "&|<>)" } else { "&|<>" });
            if !self.rest.starts_with(['<', '>']) {
                return Ok((text, redirects));
            }
            // A lone digit before the arrow is the stream's number.
            let before = text.strip_suffix(|last: char| last.is_ascii_digit());
            let has_number =
                before.is_some_and(|text| text.is_empty() || text.ends_with([' ', '\t', '"']));
            let descriptor = if has_number { text.pop() } else { None };
            self.redirect(descriptor, &mut redirects)?;
        }
    }

    /// Adds the redirect that comes next, unless it is one such as `2>&1`, which names no file.
    fn redirect(
        &mut self,
        descriptor: Option<char>,
        redirects: &mut Vec<Redirection>,
    ) -> Result<(), Gap> {
        let append = self.eat(">>");
        let kind = if append || self.eat(">") {
            if matches!(descriptor, None | Some('1')) { Stream::Output } else { Stream::Errors }
        } else {
            self.eat("<");
            Stream::Input
        };
        let is_copy = self.eat("&");
        let target = self.word("")?;
        if !is_copy {
            redirects.push(Redirection { kind, append, target });
        }
        Ok(())
    }

    /// A word that has to be there. It also ends at any of `stops`.
    fn word(&mut self, stops: &str) -> Result<String, Gap> {
        self.skip(" \t\r");
        let word =
            self.text_until(&format!(" \t&|<>{stops}{}", if self.open > 0 { ")" } else { "" }));
        if word.is_empty() { Err(self.error()) } else { Ok(word) }
    }

    /// The text up to the line's end, or to one of `stops` that no quote or `^` hides.
    fn text_until(&mut self, stops: &str) -> String {
        let mut text = String::new();
        let mut in_quotes = false;
        let mut letters = self.rest.chars();
        loop {
            self.rest = letters.as_str();
            match letters.next() {
                None | Some('\n') => return text,
                Some(letter) if !in_quotes && stops.contains(letter) => return text,
                Some('\r') => {}
                // It escapes the next letter, or joins the next line to this one.
                Some('^') if !in_quotes => {
                    if let Some(next) = letters.find(|next| *next != '\r')
                        && next != '\n'
                    {
                        text.push(next);
                    }
                }
                Some(letter) => {
                    in_quotes ^= letter == '"';
                    text.push(letter);
                }
            }
        }
    }
}
