//! Glob matching, in the three flavours that users write. None of them compiles a regex.

use glob::{MatchOptions, Pattern};

fn matches_with(pattern: &str, text: &str, within_folder: bool) -> bool {
    if pattern == text || !pattern.contains(['*', '?', '[']) {
        return pattern == text;
    }
    let options = MatchOptions { require_literal_separator: within_folder, ..MatchOptions::new() };
    let classes = [
        ("[^", "[!"),
        ("[:digit:]", "0-9"),
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:alpha:]", "a-zA-Z"),
        ("[:alnum:]", "a-zA-Z0-9"),
    ];
    let pattern = classes
        .iter()
        .fold(pattern.to_owned(), |pattern, (name, range)| pattern.replace(name, range));
    // `**` inside a name is two plain stars.
    let compiled = Pattern::new(&pattern).or_else(|_| Pattern::new(&pattern.replace("**", "*")));
    compiled.is_ok_and(|pattern| pattern.matches_with(text, options))
}

/// As `find -path` and branch patterns match: `*` crosses `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    matches_with(pattern, text, false)
}

/// As the shell matches one name: a leading dot has to be spelt out.
pub fn matches_name(pattern: &str, name: &str) -> bool {
    let any_of = |start: &str| {
        let choices = pattern.strip_prefix(start)?.strip_suffix(')')?;
        Some(choices.split('|').any(|choice| matches(choice, name)))
    };
    let extended = any_of("!(").map(|is_named| !is_named).or_else(|| any_of("@("));
    (pattern.starts_with('.') || !name.starts_with('.'))
        && extended.unwrap_or_else(|| matches(pattern, name))
}

/// As one line of a `.gitignore` matches `path`, or a folder above it.
pub fn covers(pattern: &str, path: &str) -> bool {
    folders_and_self(path).any(|part| names(pattern, part, part != path))
}

/// Whether a list of `.gitignore` globs takes in `path`. A glob may have `{a,b}` in it.
pub fn selects(globs: &[String], path: &str) -> bool {
    selects_by(globs, |glob| covers(glob, path))
}

/// The same for globs of branches.
pub fn selects_name(globs: &[String], name: &str) -> bool {
    selects_by(globs, |glob| matches(glob, name))
}

/// The last glob that `fits` decides, and one with a `!` says no. A list that starts so takes in all else.
pub fn selects_by(globs: &[String], fits: impl Fn(&str) -> bool) -> bool {
    let decides =
        |glob: &&String| alternatives(glob.trim_start_matches('!')).iter().any(|it| fits(it));
    match globs.iter().rfind(decides) {
        Some(glob) => !glob.starts_with('!'),
        None => globs.first().is_some_and(|first| first.starts_with('!')),
    }
}

/// Whether each glob in the list is taken back by a later one.
pub fn selects_nothing(globs: &[String]) -> bool {
    let is_taken_back = |at: usize, glob: &str| {
        let mut later = globs[at..].iter().filter_map(|it| it.strip_prefix('!'));
        later.any(|other| other == glob || is_everything(other))
    };
    let takes_in_all = globs.first().is_none_or(|first| first.starts_with('!'));
    (!takes_in_all || is_taken_back(0, "*"))
        && globs
            .iter()
            .enumerate()
            .all(|(at, glob)| glob.starts_with('!') || is_taken_back(at, glob))
}

/// Whether the glob matches every path.
pub fn is_everything(glob: &str) -> bool {
    matches!(glob, "*" | "**" | "**/*")
}

/// The globs that one with `{a,b}` stands for.
fn alternatives(glob: &str) -> Vec<String> {
    /// More are never meant, and each pair of braces would multiply them.
    const MOST: usize = 100;
    let split = glob.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    let Some((start, (choices, end))) = split.filter(|(_, (choices, _))| choices.contains(','))
    else {
        return vec![glob.to_owned()];
    };
    let mut all = Vec::new();
    for end in alternatives(end) {
        all.extend(choices.split(',').map(|choice| format!("{start}{choice}{end}")));
    }
    all.truncate(MOST);
    all
}

/// Whether the lines of an ignore file exclude the file at `path`.
pub fn is_ignored(lines: &str, path: &str) -> bool {
    let rules =
        || lines.rsplit(['\n', '\r']).map(str::trim_end).filter(|line| !line.starts_with('#'));
    // As in git, the last line to match wins, and nothing comes back from an excluded folder.
    folders_and_self(path).any(|part| {
        let decides = |line: &&str| names(line.trim_start_matches(['!', '\\']), part, part != path);
        rules().find(decides).is_some_and(|line| !line.starts_with('!'))
    })
}

fn folders_and_self(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

fn names(pattern: &str, path: &str, is_folder: bool) -> bool {
    let bare = pattern.trim_end_matches('/');
    let subject = if bare.contains('/') { path } else { path.rsplit('/').next().unwrap_or(path) };
    let from_root = bare.strip_prefix("./").unwrap_or(bare).trim_start_matches('/');
    !bare.is_empty() && (is_folder || bare == pattern) && matches_with(from_root, subject, true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ignore_files_read_as_in_git() {
        let lines =
            "# built\r\ndist/\r\n*.log\r\n!keep.log\r\n/top.txt\r\ndocs/**/gen\r\n!dist/a.js\r\n";
        for (path, ignored) in [
            ("web/dist/a.js", true),
            ("dist/a.js", true),
            ("dist", false),
            ("a/b.log", true),
            ("a/keep.log", false),
            ("top.txt", true),
            ("a/top.txt", false),
            ("docs/a/b/gen/x.md", true),
        ] {
            assert_eq!(super::is_ignored(lines, path), ignored, "{path}");
        }
    }
}
