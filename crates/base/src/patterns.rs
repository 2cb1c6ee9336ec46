//! Glob matching, in the three flavours that users write: `find`'s, the shell's and `.gitignore`'s.
//!
//! The `ignore` crate would compile a regex, which costs more than the rest of a read-only call.

use glob::{MatchOptions, Pattern};

/// The shell's spellings inside brackets, each with the one that the `glob` crate knows.
const CLASSES: [(&str, &str); 6] = [
    ("[^", "[!"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:alnum:]", "a-zA-Z0-9"),
];

/// How far a `*` reaches.
#[derive(PartialEq)]
enum Star {
    CrossesSlash,
    StopsAtSlash,
}

fn matches_with(pattern: &str, text: &str, star: Star) -> bool {
    if pattern == text || !pattern.contains(['*', '?', '[']) {
        return pattern == text;
    }
    let options = MatchOptions {
        require_literal_separator: star == Star::StopsAtSlash,
        ..MatchOptions::new()
    };
    let mut pattern = pattern.to_owned();
    for (class, range) in CLASSES {
        pattern = pattern.replace(class, range);
    }
    // `**` inside a name is two plain stars.
    let compiled = Pattern::new(&pattern).or_else(|_| Pattern::new(&pattern.replace("**", "*")));
    compiled.is_ok_and(|pattern| pattern.matches_with(text, options))
}

/// As `find -path` and branch patterns match: `*` crosses `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    matches_with(pattern, text, Star::CrossesSlash)
}

/// As the shell matches one name: a leading dot has to be spelt out.
pub fn matches_name(pattern: &str, name: &str) -> bool {
    if name.starts_with('.') && !pattern.starts_with('.') {
        return false;
    }
    if let Some(choices) = extglob(pattern, "!(") {
        !choices.split('|').any(|choice| matches(choice, name))
    } else if let Some(choices) = extglob(pattern, "@(") {
        choices.split('|').any(|choice| matches(choice, name))
    } else {
        matches(pattern, name)
    }
}

/// The `a|b` of a pattern such as `!(a|b)`.
fn extglob<'a>(pattern: &'a str, opening: &str) -> Option<&'a str> {
    pattern.strip_prefix(opening)?.strip_suffix(')')
}

/// As one line of a `.gitignore` matches `path`, or a folder above it.
pub fn covers(pattern: &str, path: &str) -> bool {
    folders_and_self(path).any(|part| line_matches(pattern, part, part != path))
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
    for glob in globs.iter().rev() {
        if alternatives(glob.trim_start_matches('!')).iter().any(|choice| fits(choice)) {
            return !glob.starts_with('!');
        }
    }
    globs.first().is_some_and(|first| first.starts_with('!'))
}

/// Whether each glob in the list is taken back by a later one.
pub fn selects_nothing(globs: &[String]) -> bool {
    let starts_from_all = globs.first().is_none_or(|first| first.starts_with('!'));
    if starts_from_all && !is_negated_in("*", globs) {
        return false;
    }
    globs
        .iter()
        .enumerate()
        .all(|(at, glob)| glob.starts_with('!') || is_negated_in(glob, &globs[at..]))
}

fn is_negated_in(glob: &str, list: &[String]) -> bool {
    let mut negated = list.iter().filter_map(|other| other.strip_prefix('!'));
    negated.any(|other| other == glob || is_everything(other))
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
    // As in git, nothing comes back from an excluded folder.
    folders_and_self(path).any(|part| excludes(lines, part, part != path))
}

/// The last line to match decides.
fn excludes(lines: &str, path: &str, is_folder: bool) -> bool {
    for line in lines.rsplit(['\n', '\r']).map(str::trim_end) {
        let pattern = line.trim_start_matches(['!', '\\']);
        if !line.starts_with('#') && line_matches(pattern, path, is_folder) {
            return !line.starts_with('!');
        }
    }
    false
}

fn folders_and_self(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// Whether a line of a `.gitignore` matches this very path. One that ends in `/` is for folders.
fn line_matches(pattern: &str, path: &str, is_folder: bool) -> bool {
    let bare = pattern.trim_end_matches('/');
    let subject = if bare.contains('/') { path } else { path.rsplit('/').next().unwrap_or(path) };
    let from_root = bare.strip_prefix("./").unwrap_or(bare).trim_start_matches('/');
    !bare.is_empty()
        && (is_folder || bare == pattern)
        && matches_with(from_root, subject, Star::StopsAtSlash)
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
