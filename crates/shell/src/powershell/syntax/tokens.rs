//! Corrects the parser crate's tokens before it builds a tree from them.
//!
//! PowerShell cuts a command's arguments by other rules than an expression: in `rm $a -f .\b`,
//! neither `-f` nor `.` is an operator. The crate's lexer knows only expressions. So this pass
//! tracks which of the two it is in, and turns the operators among arguments into plain words.

use poshtree::v2::{Token, TokenKind as Kind, TriviaKind, lex};

use super::frame::{Contents, Frame, Mode};
use super::lexing::{
    closer, filler, is_name_letter, is_value, split_members, without_inner_hashes,
};
use crate::limits::{MAX_COMMANDS, MAX_NESTING};
use crate::listed;

/// They start a statement that ends with a block.
const BLOCK_KEYWORDS: &str = "if elseif else while do until for foreach switch function filter \
    workflow try catch finally trap class enum begin process end dynamicparam data";
const UNARY_OPERATORS: &str = "- + ! ++ -- -not -bnot -split -join";

pub(super) enum Fault {
    /// At this byte.
    Syntax(usize),
    TooDeep,
}

pub(super) struct Tokens {
    pub(super) done: Vec<Token>,
    /// The most tokens in one expression.
    pub(super) longest: usize,
    /// In reverse order.
    pending: Vec<Token>,
    frame: Frame,
    outer: Vec<Frame>,
    /// Whether a member, an index or a method's arguments may follow the last token.
    after_value: bool,
}

impl Tokens {
    pub(super) fn of(text: &str) -> Result<Self, Fault> {
        let lexed = lex(&without_inner_hashes(text));
        // Its other complaints, such as a lone `@`, are about words that are fine as arguments.
        if let Some(error) =
            lexed.errors.iter().find(|error| error.message.starts_with("unterminated"))
        {
            return Err(Fault::Syntax(error.span.start));
        }
        let mut tokens = Self {
            done: Vec::with_capacity(lexed.tokens.len()),
            longest: 0,
            pending: lexed.tokens.into_iter().rev().collect(),
            frame: Frame::new(Kind::Eof, Contents::Statements, 0),
            outer: Vec::new(),
            after_value: false,
        };
        while let Some(token) = tokens.pending.pop() {
            tokens.correct(token)?;
            tokens.longest = tokens.longest.max(tokens.frame.links);
            if tokens.outer.len() > MAX_NESTING || tokens.longest > MAX_COMMANDS {
                return Err(Fault::TooDeep);
            }
        }
        Ok(tokens)
    }

    /// Passes on one token, as what it means where it stands.
    fn correct(&mut self, mut token: Token) -> Result<(), Fault> {
        self.end_line(&mut token);
        // No space stands before it.
        let touches = self.done.last().is_some_and(|last| last.span.end == token.span.start);
        // It may start a member, an index or the arguments of the value before it.
        let extends = std::mem::take(&mut self.after_value) && touches;
        let in_command = matches!(self.frame.mode, Mode::Command | Mode::Word);
        let at = token.span.start;
        let is_link = token.kind == Kind::Pipe || listed("&& ||", &token.value);
        let awaits_command = matches!(self.frame.mode, Mode::Start | Mode::Stage);
        match token.kind {
            _ if is_link && awaits_command => return Err(Fault::Syntax(at)),
            _ if is_link => self.push_as(token, Mode::Stage),
            Kind::Unknown if token.value == "@" && !touches => return Err(Fault::Syntax(at)),
            Kind::RBracket if in_command => self.argument(token, touches, extends),
            Kind::RParen | Kind::RBrace | Kind::RBracket | Kind::Eof => return self.close(token),
            Kind::Redirect if token.value == "<" => return Err(Fault::Syntax(at)),
            // The lexer takes the pipe and all after it for more of the verbatim text.
            Kind::VerbatimArgs if token.value.contains('|') => return Err(Fault::Syntax(at)),
            Kind::Semicolon => self.separate(token),
            Kind::Amp if in_command => self.separate(Token { kind: Kind::Semicolon, ..token }),
            _ if in_command => self.argument(token, touches, extends),
            _ if awaits_command => self.begin(token),
            _ => self.expression(token, extends),
        }
        Ok(())
    }

    /// Ends the statement if `token` starts a new line and the last line is complete.
    fn end_line(&mut self, token: &mut Token) {
        let Some(last) = self.done.last_mut() else { return };
        if !last
            .trailing
            .iter()
            .chain(&token.leading)
            .any(|trivia| trivia.kind == TriviaKind::Newline)
        {
            return;
        }
        let is_open = match self.frame.mode {
            Mode::Command | Mode::Word => last.value == ",",
            Mode::Expression => {
                matches!(last.kind, Kind::Comma | Kind::Dot)
                    || (last.kind == Kind::Operator && !listed("++ --", &last.value))
            }
            _ => true,
        };
        if last.value == "," || (last.kind == Kind::Dot && is_open) {
            last.trailing.clear();
            token.leading.clear();
        } else if !is_open
            && token.kind != Kind::Pipe
            && matches!(self.frame.contents, Contents::Statements | Contents::Entries)
        {
            self.separate(filler(Kind::Semicolon, token.span.start));
        }
    }

    fn separate(&mut self, token: Token) {
        self.frame.links = 0;
        self.push_as(token, self.frame.contents.first_mode());
    }

    fn push_as(&mut self, token: Token, mode: Mode) {
        self.frame.mode = mode;
        self.done.push(token);
    }

    /// The first token decides between a keyword's statement, an expression and a command.
    fn begin(&mut self, token: Token) {
        let word = token.value.to_ascii_lowercase();
        let next = self.pending.last().filter(|next| next.span.start == token.span.end);
        let starts_path =
            next.is_some_and(|next| matches!(next.kind, Kind::Generic | Kind::Operator));
        let is_keyword = token.kind == Kind::Keyword && self.frame.mode == Mode::Start;
        let mode = match token.kind {
            _ if is_keyword && listed("class enum", &word) => Mode::Declaration,
            _ if is_keyword && listed(BLOCK_KEYWORDS, &word) => Mode::Header,
            _ if is_keyword && listed("return throw exit", &word) => Mode::Start,
            _ if is_keyword && listed("break continue using param", &word) => Mode::Expression,
            Kind::Amp => Mode::Command,
            Kind::Dot if !starts_path => Mode::Command,
            Kind::Operator if word == ":" => Mode::Header,
            Kind::Operator if listed(UNARY_OPERATORS, &word) => Mode::Expression,
            Kind::Generic | Kind::Keyword | Kind::Dot | Kind::Operator | Kind::Parameter => {
                self.push_as(Token { kind: Kind::Generic, ..token }, Mode::Word);
                return;
            }
            _ => {
                self.frame.mode = Mode::Expression;
                let extends = false;
                self.expression(token, extends);
                return;
            }
        };
        // The parser only finds `param` at the very start, not after `[CmdletBinding()]`.
        if word == "param" {
            self.drop_attributes();
        }
        self.push_as(token, mode);
    }

    fn drop_attributes(&mut self) {
        let mut before = self.done[self.frame.first..].iter();
        let opens = before.next().is_some_and(|first| first.kind == Kind::LBracket);
        if opens
            && before
                .rfind(|token| token.kind != Kind::Semicolon)
                .is_some_and(|last| last.kind == Kind::RBracket)
        {
            self.done.truncate(self.frame.first);
        }
    }

    fn expression(&mut self, token: Token, extends: bool) {
        self.frame.links += 1;
        let at = token.span.start;
        let takes_commands = !matches!(self.frame.contents, Contents::Other | Contents::Arguments);
        match token.kind {
            Kind::Operator if takes_commands && listed("= += -= *= /= %= ??=", &token.value) => {
                self.push_as(token, Mode::Start);
            }
            Kind::Keyword if token.value.eq_ignore_ascii_case("in") && takes_commands => {
                self.push_as(token, Mode::Start);
            }
            Kind::Keyword if token.value.eq_ignore_ascii_case("param") => {
                self.drop_attributes();
                self.done.push(token);
            }
            // The parser has no redirect after an expression, so a nameless command takes it.
            Kind::Redirect => {
                self.done.extend([filler(Kind::Pipe, at), filler(Kind::Generic, at)]);
                self.push_as(Token { kind: Kind::Generic, ..token }, Mode::Command);
            }
            // Else it would read `f($a + 1, 2)` as `f($a + (1, 2))`.
            Kind::Comma if self.frame.contents == Contents::Arguments => {
                self.done.extend([filler(Kind::RParen, at), token, filler(Kind::LParen, at)]);
            }
            _ => self.operand(token, extends),
        }
    }

    fn argument(&mut self, token: Token, touches: bool, extends: bool) {
        let in_word = self.frame.mode == Mode::Word && touches;
        let next = self.pending.last().filter(|next| next.span.start == token.span.end);
        let names_member = next.is_some_and(|next| {
            next.kind == Kind::Variable || next.value.starts_with(is_name_letter)
        });
        let is_operand = match token.kind {
            Kind::Dot | Kind::DoubleColon => extends && !in_word && names_member,
            Kind::LBracket => extends && !in_word,
            kind => is_value(kind) || closer(kind).is_some(),
        };
        if !is_operand {
            let is_name = token.kind == Kind::Parameter && token.value.ends_with(':');
            let ends_word = is_name || matches!(token.kind, Kind::Comma | Kind::Redirect);
            let mode = if ends_word { Mode::Command } else { Mode::Word };
            self.push_as(Token { kind: Kind::Generic, ..token }, mode);
            return;
        }
        // Keeps `$a.b (1)` from being read as a method call.
        if token.kind == Kind::LParen && !touches && !self.starts_group() {
            self.done.push(filler(Kind::Generic, token.span.start));
        }
        self.frame.links = if extends { self.frame.links + 1 } else { 0 };
        self.frame.mode = if in_word { Mode::Word } else { Mode::Command };
        self.operand(token, extends);
    }

    fn operand(&mut self, mut token: Token, extends: bool) {
        if let Some(closer) = closer(token.kind) {
            self.open(token, closer, extends);
            return;
        }
        let is_dot = matches!(token.kind, Kind::Dot | Kind::DoubleColon) || token.value == "?.";
        self.after_value = is_value(token.kind);
        // We find what a string holds ourselves. The parser would do so without a limit on depth.
        if matches!(token.kind, Kind::StringDq | Kind::HereStringDq) {
            token.kind = Kind::StringSq;
        }
        self.done.push(token);
        if is_dot {
            self.member();
        }
    }

    /// Takes the name after a dot.
    fn member(&mut self) {
        let Some(token) = self.pending.pop_if(|next| may_name_member(next.kind)) else { return };
        let (names, mut rest) = split_members(&token);
        // The `+` of `$a.b+=1` belongs to the next token.
        if let Some(equals) = self.pending.last_mut().filter(|next| next.value == "=")
            && let Some(sign) = rest.pop_if(|last| listed("+ -", &last.value))
        {
            equals.value.insert_str(0, &sign.value);
        }
        self.frame.links += names.len();
        self.done.extend(names);
        self.pending.extend(rest.into_iter().rev());
        self.after_value = true;
    }

    fn open(&mut self, token: Token, closer: Kind, extends: bool) {
        let follows_name =
            extends && self.done.last().is_some_and(|last| last.kind == Kind::Generic);
        let is_empty = self.pending.last().is_some_and(|next| next.kind == closer);
        let contents = match token.kind {
            Kind::LBracket => Contents::Other,
            Kind::LBrace if self.frame.mode == Mode::Declaration => Contents::Other,
            Kind::LParen if follows_name && !is_empty => Contents::Arguments,
            Kind::LParen if self.frame.closer == Kind::RBracket && !self.starts_group() => {
                Contents::Other
            }
            Kind::LParen => Contents::Pipeline,
            Kind::AtBrace => Contents::Entries,
            _ => Contents::Statements,
        };
        let end = token.span.end;
        self.done.push(token);
        if contents == Contents::Arguments {
            self.done.push(filler(Kind::LParen, end));
        }
        let inner = Frame::new(closer, contents, self.done.len());
        self.outer.push(std::mem::replace(&mut self.frame, inner));
    }

    /// Whether a `(` here can only group, as in `$a[(f)]`, because it follows no name.
    fn starts_group(&self) -> bool {
        self.done.last().is_none_or(|last| last.kind != Kind::Generic)
    }

    fn close(&mut self, token: Token) -> Result<(), Fault> {
        if token.kind != self.frame.closer || self.frame.mode == Mode::Stage {
            return Err(Fault::Syntax(token.span.start));
        }
        if self.frame.contents == Contents::Arguments {
            self.done.push(filler(Kind::RParen, token.span.start));
        }
        if let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
        self.after_value = true;
        // `do { … } while (…)` is the one header that ends without a block.
        let ends_header =
            token.kind == Kind::RBrace || (token.kind == Kind::RParen && !self.continues_header());
        if matches!(self.frame.mode, Mode::Header | Mode::Declaration) && ends_header {
            self.frame.mode = Mode::Start;
            self.frame.links = 0;
        }
        self.done.push(token);
        Ok(())
    }

    fn continues_header(&self) -> bool {
        self.pending.last().is_some_and(|next| next.kind == Kind::LBrace)
    }
}

fn may_name_member(kind: Kind) -> bool {
    matches!(kind, Kind::Generic | Kind::Keyword | Kind::StringSq | Kind::StringDq)
}
