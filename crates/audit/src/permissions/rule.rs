//! One permission rule, read as Claude Code reads it.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;

/// Tools whose rules hold a path, though the client consults only those of Read and Edit.
pub(crate) const PATH_TOOLS: &[&str] =
    &["Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Glob"];
/// This stands for "anything": only a wildcard can match it.
const ANY: &str = "\0";

/// How a glob spells a `[` that is part of a name.
pub(crate) const BRACKET: &str = "[[]";

/// Two rules that are equal here match the same calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub(crate) tool: String,
    pub(crate) pattern: Pattern,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pattern {
    Any,
    Exact(String),
    /// This text, alone or before a space.
    Prefix(String),
    /// These pieces, with anything between them.
    Wild(Vec<String>),
    /// An absolute glob.
    Path(String),
    /// The client cannot read it.
    Broken,
}

/// What a rule does to the calls that it matches. The client reads a rule that restricts more widely.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Allow,
    /// Deny or ask.
    Restrict,
}

/// What the paths in one file's rules start from.
pub(crate) struct PathBases<'a> {
    /// For a path that starts with one `/`.
    pub(crate) slash: &'a Path,
    /// For a relative path.
    pub(crate) cwd: &'a Path,
}

/// The tool and what is in the brackets, with the client's escapes undone.
pub(crate) fn tool_and_specifier(text: &str) -> Option<(&str, Option<String>)> {
    let Some((tool, rest)) = text.split_once('(') else {
        return (!text.contains([')', ' '])).then_some((text, None));
    };
    let body =
        rest.strip_suffix(')')?.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\");
    Some((tool, Some(body)))
}

/// What is in a rule's brackets, if it has any.
pub(crate) fn specifier(text: &str) -> Option<String> {
    tool_and_specifier(text)?.1
}

impl Rule {
    pub(crate) fn parse(text: &str, bases: &PathBases, effect: Effect) -> Self {
        let Some((tool, body)) = tool_and_specifier(text) else {
            return Self { tool: String::new(), pattern: Pattern::Broken };
        };
        let pattern = match body.as_deref() {
            None | Some("" | "*") => Pattern::Any,
            Some("domain:*") if tool == "WebFetch" => Pattern::Any,
            Some(path) if PATH_TOOLS.contains(&tool) => Pattern::Path(glob(path, bases, effect)),
            Some(host) if tool == "WebFetch" => {
                text_pattern(host.trim_end_matches('.').to_lowercase().as_str())
            }
            Some(body) => text_pattern(body),
        };
        let is_server =
            tool.starts_with("mcp__") && tool.matches("__").count() == 1 && !tool.contains('*');
        let tool = match tool {
            "Task" => "Agent".into(),
            _ if is_server => format!("{tool}__*"),
            _ => tool.into(),
        };
        Self { tool, pattern }
    }

    pub(crate) fn is_shell(&self) -> bool {
        ["Bash", "PowerShell"].contains(&self.tool.as_str())
    }

    /// What every subject that it matches starts with.
    pub(crate) fn start(&self) -> &str {
        match &self.pattern {
            Pattern::Any | Pattern::Broken => "",
            Pattern::Exact(text) | Pattern::Prefix(text) => text,
            Pattern::Wild(pieces) => &pieces[0],
            Pattern::Path(glob) => {
                glob.split(['*', '?', '[']).next().unwrap_or_default().trim_end_matches('/')
            }
        }
    }

    /// What every subject that it matches has after a wildcard, at its end.
    pub(crate) fn end(&self) -> &str {
        match &self.pattern {
            Pattern::Wild(pieces) => &pieces[pieces.len() - 1],
            _ => "",
        }
    }

    /// A subject with the edges that any rule which covers this one must accept.
    pub(crate) fn sample(&self) -> String {
        match &self.pattern {
            Pattern::Path(glob) => glob.clone(),
            Pattern::Wild(pieces) => pieces.join(ANY),
            _ => self.start().to_owned(),
        }
    }

    fn names(&self, tool: &str) -> bool {
        self.tool == tool || (self.tool.contains('*') && patterns::matches(&self.tool, tool))
    }

    pub(crate) fn matches(&self, tool: &str, subject: &str) -> bool {
        if !self.names(tool) {
            return false;
        }
        match &self.pattern {
            Pattern::Any => true,
            Pattern::Broken => false,
            Pattern::Exact(text) => text == subject,
            Pattern::Prefix(text) => subject
                .strip_prefix(text)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
            Pattern::Wild(pieces) => {
                fits(pieces, subject) && (tool != "WebFetch" || fits_host_labels(pieces, subject))
            }
            Pattern::Path(glob) => patterns::covers(glob, subject.trim_start_matches('/')),
        }
    }

    /// Whether it is sure to match all that `other` matches.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let matches = |subject: &str| self.matches(&other.tool, subject);
        match (&self.pattern, &other.pattern) {
            (Pattern::Broken, _) | (_, Pattern::Broken) => false,
            (Pattern::Any, _) => self.names(&other.tool),
            (_, Pattern::Any) => false,
            (Pattern::Path(own), Pattern::Path(glob)) => {
                let folder = own.strip_suffix("**").filter(|folder| {
                    folder.ends_with('/') && !folder.replace(BRACKET, "").contains(['*', '?', '['])
                });
                self.tool == other.tool
                    && (own == glob || folder.is_some_and(|folder| glob.starts_with(folder)))
            }
            (_, Pattern::Path(_)) => false,
            (_, Pattern::Exact(text)) => matches(text),
            (_, Pattern::Prefix(text)) => matches(text) && matches(&format!("{text} {ANY}")),
            (_, Pattern::Wild(_)) => matches(&other.sample()),
        }
    }
}

fn text_pattern(body: &str) -> Pattern {
    if let Some(prefix) = body.strip_suffix(":*").filter(|prefix| !prefix.is_empty()) {
        return Pattern::Prefix(prefix.into());
    }
    let pieces: Vec<String> =
        body.replace("\\*", "\0").split('*').map(|piece| piece.replace('\0', "*")).collect();
    match &pieces[..] {
        [_] => Pattern::Exact(body.into()),
        [start, end] if end.is_empty() && start.ends_with(' ') => {
            Pattern::Prefix(start.trim_end().into())
        }
        _ => Pattern::Wild(pieces),
    }
}

/// Whether `text` is these pieces with anything between them.
fn fits(pieces: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return false };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let Some(mut rest) = inner else { return false };
    for piece in middle {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    true
}

/// In a host, only a leading `*.` crosses a dot.
fn fits_host_labels(pieces: &[String], host: &str) -> bool {
    (pieces[0] == "domain:" && pieces[1].starts_with('.'))
        || pieces.concat().matches('.').count() == host.matches('.').count()
}

fn under(base: &Path, rest: &str) -> String {
    // A bracket in the project's own path is no wildcard.
    format!("{}/{rest}", spelling::for_shell(base).trim_end_matches('/').replace('[', BRACKET))
}

/// The absolute glob for a rule's path.
fn glob(path: &str, bases: &PathBases, effect: Effect) -> String {
    let bare = path.strip_prefix("./").unwrap_or(path);
    // A lone name matches at any depth. In a rule that restricts, so does `name/**`.
    let name = match effect {
        Effect::Allow => bare.trim_end_matches('/'),
        Effect::Restrict => bare.trim_end_matches("/**"),
    };
    let glob = match path.as_bytes() {
        [b'/', b'/', ..] => path[1..].into(),
        [b'/', ..] => under(bases.slash, &path[1..]),
        [b'~', b'/', ..] => {
            // With no home folder, it starts at the root of the file system.
            under(&harnesskit_base::Environment::Process.home().unwrap_or_default(), &path[2..])
        }
        _ if !name.contains('/') && bare != "**" => under(bases.cwd, &format!("**/{bare}")),
        _ => under(bases.cwd, bare),
    };
    if glob.ends_with('/') { glob + "**" } else { glob }
}
