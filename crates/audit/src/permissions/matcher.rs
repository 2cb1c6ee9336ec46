//! Which rule decides a call. The end-to-end suite holds this against the real client.

use std::path::Path;

use harnesskit_base::Environment;
use harnesskit_base::files::spelling;
use harnesskit_shell::{split, without_redirects};

use super::index::Index;
use super::request::PermissionRequest;
use super::rule::{Effect, Pattern};
use super::rule_lints;
use crate::settings::{Entry, List, Settings};

/// The client runs these with no rule.
const READ_ONLY: &[&str] = &[
    "ls", "cat", "echo", "pwd", "head", "tail", "grep", "find", "wc", "which", "diff", "stat",
    "du", "cd", "true", "sort", "uniq", "cut", "tr", "printf",
];
const GIT_READ_ONLY: &[&str] = &["status", "diff", "log", "show", "blame", "ls-files", "rev-parse"];
/// The client looks past these for every rule, and past the second list for deny and ask.
const WRAPPERS: &[&str] =
    &["timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob"];
const DENY_WRAPPERS: &[&str] = &["env", "setsid", "xargs"];
/// An allow rule still applies with one of these set in front of the command.
const SAFE_VARIABLES: &[&str] = &["NODE_ENV"];
/// They run another command, so no wildcard approves them.
const EXACT_ONLY: &[&str] = &["watch", "setsid", "ionice", "flock"];
/// Rules that deny reading a file hold for the operands of these.
const FILE_READERS: &[&str] = &["cat", "head", "tail", "sed"];
/// A command follows these.
const KEYWORDS: &[&str] = &["if", "then", "elif", "else", "while", "until", "do", "!", "{"];
/// A part of a line that starts with one of these is no command.
const NON_COMMANDS: &[&str] = &["for", "done", "fi", "esac", "}"];
const MAX_DEPTH: usize = 16;
const MAX_FORMS: usize = 4 * MAX_DEPTH;

/// What the client does with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A deny rule refuses it.
    Deny,
    /// An ask rule makes it prompt.
    Ask,
    /// It runs without a prompt.
    Allow,
    /// It prompts, since nothing allows it.
    Prompt,
}

impl Verdict {
    /// The name in JSON and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Allow => "allow",
            Self::Prompt => "prompt",
        }
    }
}

/// What the rules make of one call.
pub struct Evaluation<'a> {
    /// For the whole call.
    pub verdict: Verdict,
    /// How each part of the call comes to that.
    pub parts: Vec<Part<'a>>,
}

/// What happens to one simple command of a call.
pub struct Part<'a> {
    /// The simple command, or the subject of a call to another tool.
    pub text: String,
    /// The rule that decides it, if one does.
    pub entry: Option<&'a Entry>,
    /// Whether it runs without a prompt.
    pub is_allowed: bool,
    /// Why, where no rule decides.
    pub note: &'static str,
}

/// Decides calls by the permission rules, as the client would.
pub struct Matcher<'a> {
    settings: &'a Settings,
    index: Index<'a>,
    root: &'a Path,
}

impl<'a> Matcher<'a> {
    /// Indexes the rules that the client consults. `root` is the project's top.
    pub fn new(settings: &'a Settings, root: &'a Path) -> Self {
        let working = settings
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| rule_lints::why_dead(entry).is_none());
        Self { settings, index: Index::new(working.map(|(at, entry)| (at, &entry.rule))), root }
    }

    fn matching<'s>(&'s self, tool: &'s str, subject: &'s str) -> impl Iterator<Item = usize> + 's {
        self.index
            .candidates(tool, subject)
            .filter(move |at| self.settings.entries[*at].rule.matches(tool, subject))
    }

    /// The first entry in the client's order that matches one of `forms`.
    fn first(
        &self,
        tool: &str,
        forms: &[String],
        wanted: impl Fn(&Entry) -> bool,
    ) -> Option<&'a Entry> {
        let all = forms.iter().flat_map(|form| self.matching(tool, form));
        all.filter(|at| wanted(&self.settings.entries[*at]))
            .min()
            .map(|at| &self.settings.entries[at])
    }

    /// The index of each entry that matches the call or a part of it, with that part.
    pub(crate) fn matching_entries(&self, request: &PermissionRequest) -> Vec<(usize, String)> {
        let is_shell = request.tool == "Bash";
        let forms =
            if is_shell { line_forms(&request.subject) } else { vec![request.subject.clone()] };
        let mut found = Vec::new();
        for form in &forms {
            for at in self.matching(&request.tool, form) {
                // Only an exact rule matches a compound line as a whole.
                let is_exact = matches!(self.settings.entries[at].rule.pattern, Pattern::Exact(_));
                let is_compound = is_shell && *form == request.subject && split(form).len() > 1;
                if is_exact || !is_compound {
                    found.push((at, form.clone()));
                }
            }
        }
        found
    }

    /// Decides a call. The strictest rule that matches any part of it wins.
    pub fn evaluate(&self, request: &PermissionRequest) -> Evaluation<'a> {
        let parts = if request.tool == "Bash" {
            self.shell_line(request.subject.trim())
        } else {
            vec![self.other_tool(request)]
        };
        let verdict = match strictest_restriction(&parts) {
            Some(List::Deny) => Verdict::Deny,
            Some(_) => Verdict::Ask,
            None if parts.iter().all(|part| part.is_allowed) => Verdict::Allow,
            None => Verdict::Prompt,
        };
        Evaluation { verdict, parts }
    }

    fn other_tool(&self, request: &PermissionRequest) -> Part<'a> {
        let PermissionRequest { tool, subject } = request;
        let forms = std::slice::from_ref(subject);
        // What may not be read may not be edited either.
        if tool == "Edit"
            && let Some(entry) = self.first("Read", forms, denies)
        {
            return Part::by(subject, entry);
        }
        match self.first(tool, forms, |_| true) {
            Some(entry) => Part::by(subject, entry),
            None if tool == "Read" && Path::new(subject).starts_with(self.root) => {
                Part::allowed(subject, "reading in the project needs no rule")
            }
            None => Part::prompted(subject, "no rule matches"),
        }
    }

    fn shell_line(&self, line: &str) -> Vec<Part<'a>> {
        let parts: Vec<Part> = simple_commands(line, 0)
            .into_iter()
            .map(|command| self.simple_command(command))
            .collect();
        let strictest = strictest_restriction(&parts);
        if let Some(entry) = self.rule_for_whole_line(line)
            && strictest.is_none_or(|list| entry.list < list)
        {
            return vec![Part::by(line, entry)];
        }
        if strictest.is_none() && hides_commands(line) {
            let note = "a substitution, a group or `&` is approved only by an exact rule";
            return vec![Part::prompted(line, note)];
        }
        parts
    }

    /// Any rule can restrict a whole line, however its operators are spaced. Only an exact one, or
    /// one for the whole tool, can allow it.
    fn rule_for_whole_line(&self, line: &str) -> Option<&'a Entry> {
        let spaced: Vec<String> =
            split(line).iter().map(|(part, operator)| format!("{part} {operator}")).collect();
        let forms = [line.to_owned(), spaced.join(" ").trim_end().to_owned()];
        self.first("Bash", &forms, restricts).or_else(|| {
            self.first("Bash", &forms[..1], |entry| {
                matches!(entry.rule.pattern, Pattern::Exact(_) | Pattern::Any)
            })
        })
    }

    fn simple_command(&self, text: &str) -> Part<'a> {
        let (words, targets) = without_redirects(text);
        let restriction = self
            .first("Bash", &command_forms(&words, Effect::Restrict), restricts)
            .or_else(|| self.rule_against_reading(&words));
        if let Some(entry) = restriction {
            return Part::by(text, entry);
        }
        for file in &targets {
            let write = self.other_tool(&PermissionRequest {
                tool: "Edit".into(),
                subject: self.path_of(file),
            });
            if !write.is_allowed {
                return Part {
                    text: text.into(),
                    note: "it writes a file that no Edit rule allows",
                    ..write
                };
            }
        }
        let runs_more = runs_other_commands(&words);
        let allowing = self.first("Bash", &command_forms(&words, Effect::Allow), |entry| {
            match &entry.rule.pattern {
                // An exact rule counts every space.
                Pattern::Exact(exact) => text.contains(exact),
                Pattern::Any => true,
                _ => !runs_more,
            }
        });
        match allowing {
            Some(entry) => Part::by(text, entry),
            None if !runs_more && is_read_only(&words) => {
                Part::allowed(text, "it only reads, so it needs no rule")
            }
            None => Part::prompted(text, "no rule matches"),
        }
    }

    /// The deny rule for a file that the command would print.
    fn rule_against_reading(&self, words: &[&str]) -> Option<&'a Entry> {
        let (program, arguments) = words.split_first()?;
        if !FILE_READERS.contains(program) {
            return None;
        }
        let operands = arguments.iter().filter(|word| !word.starts_with('-'));
        let paths: Vec<String> = operands.map(|file| self.path_of(file)).collect();
        self.first("Read", &paths, denies)
    }

    fn path_of(&self, word: &str) -> String {
        absolute(self.root, &without_quotes(word))
    }
}

impl<'a> Part<'a> {
    fn by(text: &str, entry: &'a Entry) -> Self {
        Self {
            text: text.into(),
            entry: Some(entry),
            is_allowed: entry.list == List::Allow,
            note: "",
        }
    }

    fn allowed(text: &str, note: &'static str) -> Self {
        Self { text: text.into(), entry: None, is_allowed: true, note }
    }

    fn prompted(text: &str, note: &'static str) -> Self {
        Self { text: text.into(), entry: None, is_allowed: false, note }
    }
}

fn denies(entry: &Entry) -> bool {
    entry.list == List::Deny
}

fn restricts(entry: &Entry) -> bool {
    entry.list.effect() == Effect::Restrict
}

/// Deny or ask, if such a rule decides one of the parts.
fn strictest_restriction(parts: &[Part]) -> Option<List> {
    let entries = parts.iter().filter_map(|part| part.entry);
    entries.filter(|entry| restricts(entry)).map(|entry| entry.list).min()
}

/// A path as rules are matched against it. A relative one starts at `folder`.
pub fn absolute(folder: &Path, path: &str) -> String {
    let path = match (path.strip_prefix("~/"), Environment::Process.home()) {
        (Some(inside), Some(home)) => home.join(inside),
        _ => folder.join(path),
    };
    spelling::for_shell(&spelling::without_dots(&path))
}

fn without_quotes(text: &str) -> String {
    text.replace(['"', '\''], "")
}

fn runs_other_commands(words: &[&str]) -> bool {
    match words {
        ["find", arguments @ ..] => {
            arguments.iter().any(|word| ["-exec", "-execdir", "-ok", "-delete"].contains(word))
        }
        [program, ..] => EXACT_ONLY.contains(program),
        [] => false,
    }
}

fn is_read_only(words: &[&str]) -> bool {
    match words {
        ["git", verb, ..] => GIT_READ_ONLY.contains(verb),
        [program, ..] => READ_ONLY.contains(program),
        [] => false,
    }
}

/// Whether the line has a command in the background, in a group or in a substitution.
fn hides_commands(line: &str) -> bool {
    split(line).iter().any(|(part, operator)| {
        *operator == "&" || part.starts_with(['(', '{']) || !nested(part).is_empty()
    })
}

/// The simple commands of a line, without the keywords around them.
fn simple_commands(line: &str, depth: usize) -> Vec<&str> {
    let mut all = Vec::new();
    for (mut part, _) in split(line) {
        while let Some((first, rest)) = part.split_once(' ')
            && KEYWORDS.contains(&first)
        {
            part = rest.trim_start();
        }
        if depth < MAX_DEPTH {
            for inner in nested(part) {
                all.extend(simple_commands(inner, depth + 1));
            }
        }
        let first = part.split_once(' ').map_or(part, |(first, _)| first);
        if !part.starts_with('(') && !NON_COMMANDS.contains(&first) {
            all.push(part);
        }
    }
    all
}

/// The text of a subshell, or of the substitutions in a command.
fn nested(part: &str) -> Vec<&str> {
    let group = part.strip_prefix('(').and_then(|rest| Some(rest.rsplit_once(')')?.0));
    group.map_or_else(|| harnesskit_shell::substitutions(part), |inner| vec![inner])
}

/// All that an allow rule may be matched against: each form of each command, and a compound line
/// as a whole.
fn line_forms(line: &str) -> Vec<String> {
    let commands = simple_commands(line, 0);
    let mut forms = Vec::new();
    if commands.len() > 1 {
        forms.push(line.to_owned());
    }
    for command in commands {
        let (words, _) = without_redirects(command);
        forms.extend(command_forms(&words, Effect::Allow));
    }
    forms
}

/// The command, and what is left of it behind each variable and wrapper. Rules that restrict also
/// see through quotes and a program's folder.
fn command_forms(mut words: &[&str], effect: Effect) -> Vec<String> {
    let sees_more = effect == Effect::Restrict;
    let mut forms = Vec::new();
    while let [first, rest @ ..] = words
        && forms.len() < MAX_FORMS
    {
        forms.push(words.join(" "));
        if sees_more {
            let folder_length = without_quotes(first).rfind('/').map_or(0, |at| at + 1);
            forms.push(without_quotes(&words.join(" "))[folder_length..].to_owned());
        }
        let options = rest
            .iter()
            .take_while(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            .count();
        words = match first.split_once('=') {
            Some((name, _)) if sees_more || SAFE_VARIABLES.contains(&name) => rest,
            // `command -v` only looks a program up.
            _ if *first == "command" && options > 0 => break,
            _ if WRAPPERS.contains(first)
                || (sees_more && DENY_WRAPPERS.contains(first))
                || (*first == "xargs" && options == 0) =>
            {
                &rest[options..]
            }
            _ => break,
        };
    }
    forms
}
