//! Finds the files that a commit leaves out although it needs them. The tests cannot, since they see the worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_project::{detect, progress};
use harnesskit_shell::{Args, Command, Script, Word, listed};

use crate::checker::extension;
use crate::tree::GIT_LIMIT;

/// How many files on each side are read.
const MAX_FILES: usize = 100;
/// A line that names another file has one of these words.
const IMPORTING: &[&str] = &[
    "import",
    "from",
    "require",
    "require_relative",
    "include",
    "mod",
    "use",
    "src",
    "href",
    "source",
];
/// The word after one of these is a name that other files can use.
const DEFINING: &[&str] = &[
    "def",
    "class",
    "function",
    "fn",
    "func",
    "struct",
    "enum",
    "interface",
    "trait",
    "type",
    "const",
];
/// In these languages, the files of one folder see each other without an import.
const BY_FOLDER: &[&str] = &["go", "java", "kt", "swift", "cs"];
/// Such a file is named by its folder.
const ENTRY_FILES: &[&str] = &["__init__", "index", "mod"];

/// A file that is left out, and one in the commit that needs it. Both are named from the worktree's top.
pub struct Need {
    /// It is untracked, or has changes that are not staged.
    pub left_out: PathBuf,
    /// It is in the commit.
    pub needed_by: PathBuf,
}

/// What the commit at this place among the line's commands lacks.
pub fn of_commit(repo: &Repo, script: &Script, at: usize) -> Vec<Need> {
    let args = ["status", "--porcelain", "-z", "--no-renames", "-uall"];
    let mut status = StatusEntry::parse(repo.exchange(&args, None, GIT_LIMIT).unwrap_or_default());
    status.retain(|entry| {
        progress::is_code(&entry.file) && entry.staged != b'D' && entry.unstaged != b'D'
    });
    if status.len() < 2 {
        return Vec::new();
    }
    let Some(committed) = committed(repo, &status, &script.commands[..=at]) else {
        return Vec::new();
    };
    let read = |file: &Path| files::read(&repo.top.join(file)).ok().flatten().unwrap_or_default();
    let users: Vec<(&PathBuf, String)> = committed
        .iter()
        .filter(|it| progress::is_code(it))
        .take(MAX_FILES)
        .map(|it| (it, without_asides(&read(it))))
        .collect();
    let mut needs = Vec::new();
    for entry in status.iter().filter(|entry| !committed.contains(&entry.file)).take(MAX_FILES) {
        let file = entry.file.as_path();
        let is_near = |user: &Path| {
            BY_FOLDER.contains(&extension(file).as_str())
                && user.parent() == file.parent()
                && extension(user) == extension(file)
        };
        let mut candidates = users
            .iter()
            .filter(|(user, text)| imports(user, text, file) || is_near(user))
            .peekable();
        if candidates.peek().is_none() {
            continue;
        }
        let old = repo.run(&["cat-file", "blob", &format!("HEAD:{}", entry.path)], GIT_LIMIT).ok();
        let text = read(file);
        let new_names = &definitions(&text) - &words(old.as_deref().unwrap_or_default()).collect();
        let needs_it = |(user, text): &&(&PathBuf, String)| {
            let is_missing =
                old.is_none() && imports(user, text, file) && !has_namesake(repo, file, user);
            let own = definitions(text);
            is_missing || words(text).any(|word| new_names.contains(word) && !own.contains(word))
        };
        if let Some((user, _)) = candidates.find(needs_it) {
            needs.push(Need { left_out: file.to_owned(), needed_by: (*user).clone() });
        }
    }
    needs
}

/// The files that the last of these commands commits. `None` if the line does not show that.
fn committed(
    repo: &Repo,
    status: &[StatusEntry],
    commands: &[Command],
) -> Option<BTreeSet<PathBuf>> {
    let staged = status.iter().filter(|entry| entry.is_tracked() && entry.staged != b' ');
    let mut all: BTreeSet<PathBuf> = staged.map(|entry| entry.file.clone()).collect();
    for command in commands.iter().filter(|command| command.program == "git") {
        let (global, rest) = Args::leading(&command.args, "-C -c");
        let folder =
            global.values("-C").fold(command.cwd.clone(), |folder, next| folder.join(next));
        let (verb, rest) = rest.split_first()?;
        let args = Args::parse(
            rest,
            "-m --message -F --file --author --date --trailer -C -c --fixup --squash",
        );
        let matching = |option: &str| listed_by_git(repo, &folder, option, &args.operands);
        match verb.as_str() {
            "add" | "stage" if args.has("-u --update") => all.append(&mut matching("--modified")?),
            "add" | "stage" if args.has("-A --all") || !args.operands.is_empty() => {
                all.append(&mut matching("--modified")?);
                all.append(&mut matching("--others")?);
            }
            "commit" if args.has("-a --all") => all.append(&mut matching("--modified")?),
            "commit" if !args.operands.is_empty() && !args.has("-i --include") => {
                all.append(&mut matching("--modified")?);
                all = &all & &matching("--cached")?;
            }
            "commit" | "status" | "diff" | "log" => {}
            _ => return None,
        }
    }
    Some(all)
}

/// The files of one kind that these pathspecs take in, or all if there are none.
fn listed_by_git(
    repo: &Repo,
    folder: &Word,
    kind: &str,
    specs: &[&Word],
) -> Option<BTreeSet<PathBuf>> {
    let mut args = vec![
        "-C",
        folder.literal()?,
        "ls-files",
        "-z",
        "--full-name",
        "--exclude-standard",
        kind,
        "--",
    ];
    for spec in specs {
        args.push(spec.literal()?);
    }
    args.extend(specs.is_empty().then_some(":/"));
    Some(repo.run(&args, GIT_LIMIT).ok()?.split_terminator('\0').map(PathBuf::from).collect())
}

/// The code without block comments, docstrings, and imports that may fail.
fn without_asides(text: &str) -> String {
    let (mut code, mut closer, mut is_tried) = (String::new(), None, false);
    for line in text.lines() {
        let start = line.trim_start();
        let opened = [("/*", "*/"), ("\"\"\"", "\"\"\""), ("'''", "'''")]
            .into_iter()
            .find(|it| start.starts_with(it.0));
        match (closer, opened) {
            (Some(end), _) => closer = Some(end).filter(|end| !line.contains(end)),
            (None, Some((open, end))) => {
                closer = Some(end).filter(|end| !start[open.len()..].contains(end))
            }
            (None, None) if is_tried => {}
            (None, None) => code.extend([line.split(" // ").next().unwrap_or(line), "\n"]),
        }
        is_tried = start == "try:" && text.contains("ImportError");
    }
    code
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names that a text defines at its top level.
fn definitions(text: &str) -> BTreeSet<&str> {
    let name = |line| {
        let mut words = words(line).take(5).skip_while(|word| !DEFINING.contains(word));
        words.nth(1).filter(|name| name.len() > 2)
    };
    text.lines().filter(|line| line.starts_with(char::is_alphabetic)).filter_map(name).collect()
}

/// The name by which other files refer to this one.
fn module_name(file: &Path) -> &str {
    let stem = file.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
    let folder = file.parent().and_then(Path::file_name).and_then(|it| it.to_str());
    folder.filter(|_| ENTRY_FILES.contains(&stem)).unwrap_or(stem)
}

/// Whether `text`, which is that of `user`, has a line that imports `file`.
fn imports(user: &Path, text: &str, file: &Path) -> bool {
    let is_script = |path: &Path| {
        matches!(extension(path).as_str(), "vue" | "svelte" | "astro")
            || extension(path).contains("js")
            || extension(path).contains("ts")
    };
    let is_alike = extension(user) == extension(file) || (is_script(user) && is_script(file));
    // A file of another kind is named with its ending.
    let full_name = file.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    let name = if is_alike && detect::is_source(file) { module_name(file) } else { full_name };
    let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && !"_-".contains(c));
    let has_name = |line: &str| {
        let mut places = line.match_indices(name).map(|(at, _)| at);
        places.any(|at| {
            is_edge(line[..at].chars().next_back())
                && is_edge(line[at + name.len()..].chars().next())
                && !names_a_package(user, file, &line[..at], name)
        })
    };
    let is_import = |line: &&str| {
        let is_comment =
            ["# ", "//", "* "].iter().any(|start| line.trim_start().starts_with(start));
        !is_comment && words(line).any(|word| IMPORTING.contains(&word))
    };
    !name.is_empty()
        && text.lines().filter(|line| line.contains(name)).filter(is_import).any(has_name)
}

/// Whether an import of `name`, which follows `lead` on its line, is of a library and not of `file`.
fn names_a_package(user: &Path, file: &Path, lead: &str, name: &str) -> bool {
    /// Those of Python's own modules whose names people also give to their files.
    const STANDARD: &str = "json logging types typing time datetime email random string os sys re csv math \
        io queue http test secrets token uuid enum copy code select signal platform calendar parser";
    if extension(user) == "py" {
        let is_top_level = matches!(lead.trim(), "import" | "from");
        let folder =
            file.parent().filter(|it| !it.ends_with(name)).or(file.parent().and_then(Path::parent));
        let is_on_path = folder.is_some_and(|it| user.starts_with(it) || it.ends_with("src"));
        return is_top_level && (listed(STANDARD, name) || !is_on_path);
    }
    // A file is named by a path, and a package by its name alone.
    let is_script = ["js", "ts"].iter().any(|it| extension(user).contains(it));
    is_script && detect::is_source(file) && lead.ends_with(['"', '\''])
}

/// Whether the import may mean a committed file of the same name, which is no further away.
fn has_namesake(repo: &Repo, file: &Path, user: &Path) -> bool {
    let nearness = |other: &Path| other.iter().zip(user).take_while(|(a, b)| a == b).count();
    let all = repo
        .run(&["ls-files", "-z", &format!("*{}*", module_name(file))], GIT_LIMIT)
        .unwrap_or_default();
    all.split('\0').map(Path::new).any(|other| {
        let is_same_name =
            module_name(other) == module_name(file) && extension(other) == extension(file);
        other != user && other != file && is_same_name && nearness(other) >= nearness(file)
    })
}
