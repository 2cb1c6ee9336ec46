//! Secrets that show by their place in a command. The command may be inside another one's quotes,
//! or be quoted in an error, so any word may be the program.

use std::ops::Range;

use super::forms::{FORMS, Form, Place, READS_SECRET};
use super::names::Naming;
use super::scan::{self, QUOTES, is_among};
use super::{random, urls};

/// A word of a command, with the one before it.
struct Word<'a> {
    text: &'a str,
    start: usize,
    previous: &'a str,
}

/// How far a command has followed a form whose program it names.
struct Progress {
    form: &'static Form,
    /// `None` until the subcommand is seen.
    operands: Option<usize>,
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let commands = split(text);
    let mut found = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let piped_to = commands.get(index + 1).filter(|_| text[command.end..].starts_with('|'));
        let inside = &text[command.clone()];
        let stored = stored_text(inside, piped_to.map_or("", |next| &text[next.clone()]));
        found.extend(stored.map(|part| command.start + part.start..command.start + part.end));
        find_in_words(text, command, &mut found);
    }
    found
}

/// The commands of `text`. Inside quotes, only an operator after a space ends one.
fn split(text: &str) -> Vec<Range<usize>> {
    let (mut commands, mut start, mut quote, mut previous) = (Vec::new(), 0, None, ' ');
    for (at, c) in text.char_indices() {
        match c {
            _ if previous == '\\' => {}
            '"' | '\'' if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            ';' | '|' | '&' | '\n' if quote.is_none() || previous == ' ' => {
                commands.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
        previous = if previous == '\\' && c == '\r' { previous } else { c };
    }
    commands.push(start..text.len());
    commands
}

fn find_in_words(text: &str, command: &Range<usize>, found: &mut Vec<Range<usize>>) {
    let (mut forms, mut earlier, mut masked_to) = (Vec::<Progress>::new(), ["", ""], 0);
    let is_in_word = |c: char| !c.is_whitespace() && !matches!(c, '(' | '`');
    for range in scan::runs(&text[command.clone()], is_in_word) {
        let start = command.start + range.start;
        let word = Word { text: &text[start..start + range.len()], start, previous: earlier[1] };
        if word.text == "\\" || start < masked_to {
            continue;
        }
        let first = found.len();
        if follows_secret_name(text, &word, earlier[0]) {
            found.push(scan::value_at(text, start));
        }
        let name = word.text.trim_matches(|c| QUOTES.contains(&c) || c == ',' || c == '[');
        forms.retain_mut(|progress| progress.advance(text, &word, name, found));
        masked_to = found[first..].iter().map(|secret| secret.end).max().unwrap_or(0);
        let program = name.rsplit(['/', '\\', '"', '\'']).next().unwrap_or(name);
        let program = program.trim_end_matches(".exe");
        for form in FORMS.iter().filter(|form| is_among(program, form.programs)) {
            if !forms.iter().any(|progress| std::ptr::eq(progress.form, form)) {
                forms.push(Progress { form, operands: form.subcommands.is_empty().then_some(0) });
            }
        }
        earlier = [earlier[1], word.text];
    }
}

/// As in `--api-key VALUE`, `-storepass VALUE` and `config set token VALUE`.
fn follows_secret_name(text: &str, word: &Word, before_name: &str) -> bool {
    let name = word.previous.trim_matches(|c| QUOTES.contains(&c) || c == ',');
    let is_option = name.starts_with('-') && !name.starts_with("--no-");
    let is_setting = is_among(before_name, &["set", "setx", "setenv", "env:set", "config"])
        || ["ENV", "-x", "-gx", "-Ux", "--global"].contains(&before_name);
    if !(is_option || is_setting) || name.contains('=') || word.text.starts_with(['-', '<', '>']) {
        return false;
    }
    let is_short_option = ["--key", "--pass", "--otp", "--auth", "--pwd", "-pw"].contains(&name);
    is_short_option || Naming::of(name).hides(scan::peek_value(text, word.start))
}

impl Progress {
    /// Takes in the next word, and says whether later ones can still hold a secret.
    fn advance(
        &mut self,
        text: &str,
        word: &Word,
        name: &str,
        found: &mut Vec<Range<usize>>,
    ) -> bool {
        let Some(operands) = &mut self.operands else {
            self.operands = is_among(name, self.form.subcommands).then_some(0);
            return true;
        };
        let is_operand = !word.text.starts_with(['-', '<', '>', '#'])
            && !word.text.starts_with("2>")
            && !["<", ">", ">>"].contains(&word.previous);
        let from = |offset: usize| scan::value_at(text, word.start + offset);
        match self.form.place {
            Place::Value(options) => {
                found.extend(option_value(word, options).map(from));
                // A second `-p` belongs to another program, as in `sshpass -p … ssh -p 22`.
                return options != [word.previous];
            }
            Place::Joined(option) => {
                found.extend(word.text.starts_with(option).then(|| from(option.len())));
            }
            Place::Login(options, separator) => {
                let login = option_value(word, options).map(from);
                found.extend(login.and_then(|login| secret_of_login(text, login, separator)));
            }
            Place::Within(lead) if is_operand || word.text.starts_with("--from-literal") => {
                let pair = word.text.trim_start_matches("--from-literal=");
                let skipped = word.text.len() - pair.len();
                found.extend(pair.find(lead).map(|at| from(skipped + at + lead.len())));
            }
            Place::After(keyword) if is_among(word.previous, &[keyword]) => found.push(from(0)),
            Place::QuotedAfter(keyword) if is_among(word.previous, &[keyword]) => {
                found.extend(word.text.starts_with(QUOTES).then(|| from(0)));
            }
            Place::Operand(index) if is_operand => {
                found.extend((*operands == index).then(|| from(0)));
                *operands += 1;
                return *operands <= index;
            }
            Place::Token if is_operand => {
                let is_word = name.chars().all(|c| c.is_ascii_lowercase() || "-_.:".contains(c));
                let is_token = name.len() >= 6 && !is_word && !name.contains(['/', '=']);
                found.extend((is_token || random::may_hold_key(name)).then(|| from(0)));
            }
            _ => {}
        }
        true
    }
}

/// Where in `word` the value of one of `options` begins.
fn option_value(word: &Word, options: &[&str]) -> Option<usize> {
    // `-fsSu` ends in `-u`.
    let ends_group = |option: &&str| {
        let group = word.previous.strip_prefix('-').unwrap_or_default();
        option.len() == 2
            && group.len() <= 5
            && group.ends_with(&option[1..])
            && group.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    if options.contains(&word.previous) || options.iter().any(ends_group) {
        return (!word.text.starts_with("--")).then_some(0);
    }
    options.iter().find_map(|option| match word.text.strip_prefix(option)? {
        rest if rest.starts_with('=') => Some(option.len() + 1),
        rest if option.len() == 2 && !rest.is_empty() => Some(option.len()),
        _ => None,
    })
}

/// The password of `user:password`, or all of `KEY:`.
fn secret_of_login(text: &str, login: Range<usize>, separator: char) -> Option<Range<usize>> {
    let pair = scan::unquoted(&text[login.clone()]);
    let start = login.end - text[login.clone()].trim_start_matches(QUOTES).len();
    let Some((user, password)) = pair.split_once(separator) else {
        return random::may_hold_key(pair).then_some(login);
    };
    Some(match password {
        // The password may have quotes of its own.
        "" if start == login.start && !scan::peek_value(text, login.end).is_empty() => {
            scan::value_at(text, login.end)
        }
        "" => start..start + user.len(),
        _ if urls::is_key_as_user(user, password) => start..start + pair.len(),
        _ => start + user.len() + 1..start + pair.len(),
    })
}

/// The part of `command` that goes into a `.env` file, or to a program that reads a secret.
fn stored_text(command: &str, piped_to: &str) -> Option<Range<usize>> {
    let reads_secret = |command: &str| READS_SECRET.iter().any(|sign| command.contains(sign));
    let after = |program: &str| {
        let mut starts = command.match_indices(program).map(|(at, _)| at);
        let start = starts.find(|at| !command[..*at].ends_with(scan::is_token_char))?;
        Some(start + program.len())
    };
    if let Some((reader, input)) = command.split_once("<<<") {
        let start = command.len() - input.trim_start().len();
        return reads_secret(reader).then(|| scan::value_at(command, start));
    }
    if let Some(start) = after("echo ").or_else(|| after("printf ")) {
        let (printed, file) = command[start..].split_once('>').unwrap_or((&command[start..], ""));
        let file = file.trim_start_matches('>').split_whitespace().next().unwrap_or_default();
        let is_teed = piped_to.trim_start().starts_with("tee ") && piped_to.contains(".env");
        let is_secret = file.contains(".env") || is_teed || reads_secret(piped_to);
        return is_secret.then(|| start..start + printed.trim_end().len());
    }
    let start =
        after("sed ").filter(|_| command.contains(" -i") || command.contains(" --in-place"))?;
    let (script, _) = command[..command.rfind(".env")?].rsplit_once(' ')?;
    let script = script.trim_end_matches(QUOTES);
    let edit =
        ["s/", "s|", "s#", "s@"].iter().filter_map(|edit| script.get(start..)?.find(edit)).min()?;
    Some(start + edit + 2..script.len())
}
