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
    /// How many operands have followed the subcommand. `None` until that is seen.
    operands: Option<usize>,
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let commands = split(text);
    let mut found = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let piped_to = match commands.get(index + 1) {
            Some(next) if text[command.end..].starts_with('|') => &text[next.clone()],
            _ => "",
        };
        if let Some(part) = stored_text(&text[command.clone()], piped_to) {
            found.push(command.start + part.start..command.start + part.end);
        }
        find_in_words(text, command, &mut found);
    }
    found
}

/// The commands of `text`. Inside quotes, only an operator after a space ends one.
fn split(text: &str) -> Vec<Range<usize>> {
    let mut commands = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut previous = ' ';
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
        // A backslash before `\r\n` escapes both characters.
        if !(previous == '\\' && c == '\r') {
            previous = c;
        }
    }
    commands.push(start..text.len());
    commands
}

fn find_in_words(text: &str, command: &Range<usize>, found: &mut Vec<Range<usize>>) {
    let mut forms: Vec<Progress> = Vec::new();
    let mut previous = "";
    let mut before_previous = "";
    let mut masked_to = 0;
    let is_in_word = |c: char| !c.is_whitespace() && !matches!(c, '(' | '`');
    for range in scan::runs(&text[command.clone()], is_in_word) {
        let start = command.start + range.start;
        let word = Word { text: &text[start..start + range.len()], start, previous };
        if word.text == "\\" || start < masked_to {
            continue;
        }
        let first = found.len();
        if follows_secret_name(text, &word, before_previous) {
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
        before_previous = previous;
        previous = word.text;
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
                if let Some(offset) = option_value(word, options) {
                    found.push(from(offset));
                }
                // A second `-p` belongs to another program, as in `sshpass -p … ssh -p 22`.
                return options != [word.previous];
            }
            Place::Joined(option) if word.text.starts_with(option) => {
                found.push(from(option.len()));
            }
            Place::Login(options, separator) => {
                if let Some(offset) = option_value(word, options)
                    && let Some(secret) = secret_of_login(text, from(offset), separator)
                {
                    found.push(secret);
                }
            }
            Place::Within(lead) if is_operand || word.text.starts_with("--from-literal") => {
                let pair = word.text.trim_start_matches("--from-literal=");
                let skipped = word.text.len() - pair.len();
                if let Some(at) = pair.find(lead) {
                    found.push(from(skipped + at + lead.len()));
                }
            }
            Place::After(keyword) if is_among(word.previous, &[keyword]) => found.push(from(0)),
            Place::QuotedAfter(keyword)
                if is_among(word.previous, &[keyword]) && word.text.starts_with(QUOTES) =>
            {
                found.push(from(0));
            }
            Place::Operand(index) if is_operand => {
                if *operands == index {
                    found.push(from(0));
                }
                *operands += 1;
                return *operands <= index;
            }
            Place::Token if is_operand && may_be_token(name) => found.push(from(0)),
            _ => {}
        }
        true
    }
}

/// Whether an operand is no plain word or path.
fn may_be_token(operand: &str) -> bool {
    let is_word = operand.chars().all(|c| c.is_ascii_lowercase() || "-_.:".contains(c));
    (operand.len() >= 6 && !is_word && !operand.contains(['/', '=']))
        || random::may_hold_key(operand)
}

/// Where in `word` the value of one of `options` begins.
fn option_value(word: &Word, options: &[&str]) -> Option<usize> {
    if options.contains(&word.previous)
        || options.iter().any(|option| ends_group(word.previous, option))
    {
        return (!word.text.starts_with("--")).then_some(0);
    }
    options.iter().find_map(|option| match word.text.strip_prefix(option)? {
        rest if rest.starts_with('=') => Some(option.len() + 1),
        rest if option.len() == 2 && !rest.is_empty() => Some(option.len()),
        _ => None,
    })
}

/// Whether `word` is a group of short options that ends in `option`, as `-fsSu` ends in `-u`.
fn ends_group(word: &str, option: &str) -> bool {
    let Some(group) = word.strip_prefix('-') else { return false };
    option.len() == 2
        && group.len() <= 5
        && group.ends_with(&option[1..])
        && group.bytes().all(|byte| byte.is_ascii_alphabetic())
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
    if let Some((reader, input)) = command.split_once("<<<") {
        let start = command.len() - input.trim_start().len();
        return reads_secret(reader).then(|| scan::value_at(command, start));
    }
    let printer = arguments_start(command, "echo ").or_else(|| arguments_start(command, "printf "));
    let Some(start) = printer else { return edit_of_env_file(command) };
    let (printed, file) = command[start..].split_once('>').unwrap_or((&command[start..], ""));
    let file = file.trim_start_matches('>').split_whitespace().next().unwrap_or("");
    let is_teed = piped_to.trim_start().starts_with("tee ") && piped_to.contains(".env");
    let is_secret = file.contains(".env") || is_teed || reads_secret(piped_to);
    is_secret.then(|| start..start + printed.trim_end().len())
}

/// What follows the `s/` in `sed -i 's/…/…/' .env`.
fn edit_of_env_file(command: &str) -> Option<Range<usize>> {
    let start = arguments_start(command, "sed ")?;
    if !command.contains(" -i") && !command.contains(" --in-place") {
        return None;
    }
    let (script, _) = command[..command.rfind(".env")?].rsplit_once(' ')?;
    let script = script.trim_end_matches(QUOTES);
    let edit =
        ["s/", "s|", "s#", "s@"].iter().filter_map(|edit| script.get(start..)?.find(edit)).min()?;
    Some(start + edit + "s/".len()..script.len())
}

fn reads_secret(command: &str) -> bool {
    READS_SECRET.iter().any(|sign| command.contains(sign))
}

/// The offset after the first `program` that is not the end of a longer name.
fn arguments_start(command: &str, program: &str) -> Option<usize> {
    let mut starts = command.match_indices(program).map(|(at, _)| at);
    let start = starts.find(|at| !command[..*at].ends_with(scan::is_token_char))?;
    Some(start + program.len())
}
