//! Which rule decides a call. The end-to-end suite holds this against the real client.

use std::path::Path;

use harnesskit_base::Environment;
use harnesskit_base::files::spelling;
use harnesskit_shell::{split, without_redirects};

use crate::index::Index;
use crate::request::PermissionRequest;
use crate::rule::Pattern;
use crate::rule_lints;
use crate::settings::{Entry, List, Settings};

const READ_ONLY: &[&str] = &[
    "ls", "cat", "echo", "pwd", "head", "tail", "grep", "find", "wc", "which", "diff", "stat",
    "du", "cd", "true", "sort", "uniq", "cut", "tr", "printf",
];
const GIT_READ_ONLY: &[&str] = &["status", "diff", "log", "show", "blame", "ls-files", "rev-parse"];
/// The client looks past these for every rule, and past the second list for deny and ask.
const WRAPPERS: &[&str] =
    &["timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob"];
const DENY_WRAPPERS: &[&str] = &["env", "setsid", "xargs"];
const SAFE_VARIABLES: &[&str] = &["NODE_ENV"];
const EXACT_ONLY: &[&str] = &["watch", "setsid", "ionice", "flock"];
const KEYWORDS: &[&str] = &["if", "then", "elif", "else", "while", "until", "do", "!", "{"];
const MAX_DEPTH: usize = 16;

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

    /// The place of each entry that matches the call or a part of it, with that part.
    pub(crate) fn matching_entries(&self, request: &PermissionRequest) -> Vec<(usize, String)> {
        let mut forms = vec![request.subject.clone()];
        if request.tool == "Bash" {
            let parts = parts(&request.subject, 0);
            forms.retain(|_| parts.len() > 1);
            forms.extend(
                parts.into_iter().flat_map(|part| command_forms(&without_redirects(part).0, false)),
            );
        }
        let is_whole = |form: &String| {
            request.tool == "Bash" && *form == request.subject && split(form).len() > 1
        };
        let can_match = |at: &usize, form: &String| {
            !is_whole(form) || matches!(self.settings.entries[*at].rule.pattern, Pattern::Exact(_))
        };
        forms
            .iter()
            .flat_map(|form| {
                self.matching(&request.tool, form)
                    .filter(move |at| can_match(at, form))
                    .map(|at| (at, form.clone()))
            })
            .collect()
    }

    /// `deny`, `ask`, `allow` or `prompt`, and how each part of the call comes to that.
    pub fn decide(&self, request: &PermissionRequest) -> (&'static str, Vec<Part<'a>>) {
        let parts = if request.tool == "Bash" {
            self.shell(request.subject.trim())
        } else {
            vec![self.other(request)]
        };
        let strictest = parts
            .iter()
            .filter_map(|part| Some(part.entry?.list))
            .min()
            .filter(|list| *list != List::Allow);
        let is_allowed = parts.iter().all(|part| part.is_allowed);
        (strictest.map_or(if is_allowed { "allow" } else { "prompt" }, List::name), parts)
    }

    fn other(&self, request: &PermissionRequest) -> Part<'a> {
        let forms = [request.subject.clone()];
        let hidden = || {
            self.first("Read", &forms, |entry| entry.list == List::Deny)
                .filter(|_| request.tool == "Edit")
        };
        let is_free = request.tool == "Read" && Path::new(&request.subject).starts_with(self.root);
        match hidden().or_else(|| self.first(&request.tool, &forms, |_| true)) {
            Some(entry) => Part::by(&request.subject, entry),
            None if is_free => {
                Part::plain(&request.subject, true, "reading in the project needs no rule")
            }
            None => Part::plain(&request.subject, false, "no rule matches"),
        }
    }

    fn shell(&self, line: &str) -> Vec<Part<'a>> {
        let stops = |entry: &Entry| entry.list != List::Allow;
        let all = parts(line, 0);
        let decided: Vec<Part> = all.iter().map(|part| self.part(part)).collect();
        let spaced: Vec<String> =
            split(line).iter().map(|(part, operator)| format!("{part} {operator}")).collect();
        let whole = [line.to_owned(), spaced.join(" ").trim_end().to_owned()];
        let strictest = decided
            .iter()
            .filter_map(|part| part.entry)
            .filter(|entry| stops(entry))
            .map(|entry| entry.list)
            .min();
        let is_sure =
            |entry: &Entry| matches!(entry.rule.pattern, Pattern::Exact(_) | Pattern::Any);
        let for_all =
            self.first("Bash", &whole, stops).or_else(|| self.first("Bash", &whole[..1], is_sure));
        let is_hidden = |part: &str| part.starts_with(['(', '{']) || !nested(part).is_empty();
        match for_all {
            Some(entry) if strictest.is_none_or(|list| entry.list < list) => {
                vec![Part::by(line, entry)]
            }
            _ if strictest.is_none()
                && split(line).iter().any(|(part, after)| *after == "&" || is_hidden(part)) =>
            {
                vec![Part::plain(
                    line,
                    false,
                    "a substitution, a group or `&` is approved only by an exact rule",
                )]
            }
            _ => decided,
        }
    }

    fn part(&self, text: &str) -> Part<'a> {
        let (words, targets) = without_redirects(text);
        let program = words.first().copied().unwrap_or_default();
        let path = |file: &str| absolute(self.root, &file.replace(['"', '\''], ""));
        let read = words.iter().skip(1).filter(|word| {
            !word.starts_with('-') && ["cat", "head", "tail", "sed"].contains(&program)
        });
        let is_deny = |entry: &Entry| entry.list == List::Deny;
        let stopped =
            self.first("Bash", &command_forms(&words, true), |entry| entry.list != List::Allow);
        let hidden =
            || self.first("Read", &read.map(|file| path(file)).collect::<Vec<_>>(), is_deny);
        if let Some(entry) = stopped.or_else(hidden) {
            return Part::by(text, entry);
        }
        let mut writes = targets.iter().map(|file| {
            self.other(&PermissionRequest { tool: "Edit".into(), subject: path(file) })
        });
        if let Some(write) = writes.find(|write| !write.is_allowed) {
            return Part {
                text: text.into(),
                note: "it writes a file that no Edit rule allows",
                ..write
            };
        }
        let runs_more = EXACT_ONLY.contains(&program)
            || (program == "find"
                && words.iter().any(|word| ["-exec", "-execdir", "-ok", "-delete"].contains(word)));
        let is_read_only = !runs_more
            && (READ_ONLY.contains(&program)
                || matches!(words[..], ["git", verb, ..] if GIT_READ_ONLY.contains(&verb)));
        let can_allow = |entry: &Entry| match &entry.rule.pattern {
            // An exact rule counts every space.
            Pattern::Exact(exact) => text.contains(exact),
            Pattern::Any => true,
            _ => !runs_more,
        };
        match self.first("Bash", &command_forms(&words, false), can_allow) {
            Some(entry) => Part::by(text, entry),
            None if is_read_only => Part::plain(text, true, "it only reads, so it needs no rule"),
            None => Part::plain(text, false, "no rule matches"),
        }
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

    fn plain(text: &str, is_allowed: bool, note: &'static str) -> Self {
        Self { text: text.into(), entry: None, is_allowed, note }
    }
}

/// A path as rules are matched against it. A relative one starts at `folder`.
pub fn absolute(folder: &Path, path: &str) -> String {
    let in_home = path.strip_prefix("~/").zip(Environment::Process.home());
    let path = in_home.map_or_else(|| folder.join(path), |(inside, home)| home.join(inside));
    spelling::for_shell(&spelling::without_dots(&path))
}

/// The simple commands of a line, without the keywords around them.
fn parts(line: &str, depth: usize) -> Vec<&str> {
    let mut all = Vec::new();
    for (mut part, _) in split(line) {
        while let Some((_, rest)) =
            part.split_once(' ').filter(|(first, _)| KEYWORDS.contains(first))
        {
            part = rest.trim_start();
        }
        all.extend(
            nested(part)
                .into_iter()
                .filter(|_| depth < MAX_DEPTH)
                .flat_map(|inner| parts(inner, depth + 1)),
        );
        if !part.starts_with('(')
            && !["for", "done", "fi", "esac", "}"]
                .contains(&part.split(' ').next().unwrap_or_default())
        {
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

/// The command, and what is left of it behind each variable and wrapper. `for_deny` is for deny and
/// ask, which also see through quotes and a program's folder.
fn command_forms(mut words: &[&str], for_deny: bool) -> Vec<String> {
    let mut forms = Vec::new();
    while let [first, rest @ ..] = words
        && forms.len() < 4 * MAX_DEPTH
    {
        forms.push(words.join(" "));
        if for_deny {
            let plain = words.join(" ").replace(['\'', '"'], "");
            forms.push(
                plain[first.replace(['\'', '"'], "").rfind('/').map_or(0, |at| at + 1)..]
                    .to_owned(),
            );
        }
        let options = rest
            .iter()
            .take_while(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            .count();
        words = match first.split_once('=') {
            Some((name, _)) if for_deny || SAFE_VARIABLES.contains(&name) => rest,
            _ if *first == "command" && options > 0 => break,
            _ if WRAPPERS.contains(first)
                || (for_deny && DENY_WRAPPERS.contains(first))
                || (*first == "xargs" && options == 0) =>
            {
                &rest[options..]
            }
            _ => break,
        };
    }
    forms
}
