//! Finds the files that a commit leaves out although it needs them. The tests cannot, since they see the worktree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_project::{detect, progress};
use harnesskit_shell::{Args, Command, Script, Word, listed};

use super::tree::GIT_LIMIT;
use crate::after_edit::checker::extension;
use crate::source::text_or_empty;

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
pub(super) struct Need {
    /// It is untracked, or has changes that are not staged.
    pub(super) left_out: PathBuf,
    /// It is in the commit.
    pub(super) needed_by: PathBuf,
}

/// A file of code in the commit.
struct CommittedFile<'a> {
    path: &'a Path,
    /// Its text, [`without_asides`].
    code: String,
}

/// What the commit at this place among the line's commands lacks.
pub(super) fn of_commit(repo: &Repo, script: &Script, at: usize) -> Vec<Need> {
    let args = ["status", "--porcelain", "-z", "--no-renames", "-uall"];
    let Ok(status) = repo.exchange(&args, None, GIT_LIMIT) else { return Vec::new() };
    let mut status = StatusEntry::parse(status);
    status.retain(|entry| {
        progress::is_code(&entry.file) && entry.staged != b'D' && entry.unstaged != b'D'
    });
    if status.len() < 2 {
        return Vec::new();
    }
    let Some(committed) = committed(repo, &status, &script.commands[..=at]) else {
        return Vec::new();
    };
    let users: Vec<CommittedFile> = committed
        .iter()
        .filter(|path| progress::is_code(path))
        .take(MAX_FILES)
        .map(|path| CommittedFile {
            path,
            code: without_asides(&text_or_empty(&repo.top.join(path))),
        })
        .collect();
    let mut needs = Vec::new();
    for entry in status.iter().filter(|entry| !committed.contains(&entry.file)).take(MAX_FILES) {
        if let Some(user) = first_to_need(repo, entry, &users) {
            needs.push(Need { left_out: entry.file.clone(), needed_by: user.to_owned() });
        }
    }
    needs
}

/// The first of `users` that imports the file while git lacks it, or uses a name that is new in it.
fn first_to_need<'a>(
    repo: &Repo,
    left_out: &StatusEntry,
    users: &[CommittedFile<'a>],
) -> Option<&'a Path> {
    let file = left_out.file.as_path();
    let mut candidates = users
        .iter()
        .filter(|user| imports(user.path, &user.code, file) || shares_package(user.path, file))
        .peekable();
    // Most files have no candidate, and cost no call of git.
    candidates.peek()?;
    let old = repo.run(&["cat-file", "blob", &format!("HEAD:{}", left_out.path)], GIT_LIMIT).ok();
    let text = text_or_empty(&repo.top.join(file));
    let new_names = &definitions(&text) - &words(old.as_deref().unwrap_or("")).collect();
    for CommittedFile { path, code } in candidates {
        let is_missing =
            old.is_none() && imports(path, code, file) && !has_namesake(repo, file, path);
        let own = definitions(code);
        if is_missing || words(code).any(|word| new_names.contains(word) && !own.contains(word)) {
            return Some(path);
        }
    }
    None
}

/// Whether `user` sees `file` without an import.
fn shares_package(user: &Path, file: &Path) -> bool {
    BY_FOLDER.contains(&extension(file).as_str())
        && user.parent() == file.parent()
        && extension(user) == extension(file)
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
    if specs.is_empty() {
        args.push(":/");
    }
    Some(repo.run(&args, GIT_LIMIT).ok()?.split_terminator('\0').map(PathBuf::from).collect())
}

/// The code without block comments, docstrings, and imports that may fail.
fn without_asides(text: &str) -> String {
    const BLOCKS: [(&str, &str); 3] = [("/*", "*/"), ("\"\"\"", "\"\"\""), ("'''", "'''")];
    let mut code = String::new();
    let mut awaited_end: Option<&str> = None;
    let mut follows_try = false;
    for line in text.lines() {
        let trimmed = line.trim_start();
        if let Some(end) = awaited_end {
            if line.contains(end) {
                awaited_end = None;
            }
        } else if let Some((start, end)) =
            BLOCKS.iter().find(|(start, _)| trimmed.starts_with(start))
        {
            if !trimmed[start.len()..].contains(end) {
                awaited_end = Some(end);
            }
        } else if !follows_try {
            code.push_str(line.split(" // ").next().unwrap_or(line));
            code.push('\n');
        }
        follows_try = trimmed == "try:" && text.contains("ImportError");
    }
    code
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names that a text defines at its top level.
fn definitions(text: &str) -> BTreeSet<&str> {
    text.lines()
        .filter(|line| line.starts_with(char::is_alphabetic))
        .filter_map(defined_name)
        .collect()
}

fn defined_name(line: &str) -> Option<&str> {
    let mut from_keyword = words(line).take(5).skip_while(|word| !DEFINING.contains(word));
    from_keyword.nth(1).filter(|name| name.len() > 2)
}

/// The name by which other files refer to this one.
fn module_name(file: &Path) -> &str {
    let stem = file.file_stem().and_then(OsStr::to_str).unwrap_or("");
    if ENTRY_FILES.contains(&stem)
        && let Some(folder) = file.parent().and_then(Path::file_name).and_then(OsStr::to_str)
    {
        return folder;
    }
    stem
}

/// Whether `text`, which is that of `user`, has a line that imports `file`.
fn imports(user: &Path, text: &str, file: &Path) -> bool {
    let is_alike = extension(user) == extension(file) || (has_script(user) && has_script(file));
    let name = if is_alike && detect::is_source(file) {
        module_name(file)
    } else {
        // A file of another kind is named with its ending.
        file.file_name().and_then(OsStr::to_str).unwrap_or("")
    };
    if name.is_empty() {
        return false;
    }
    for line in text.lines().filter(|line| line.contains(name) && is_import(line)) {
        for (at, _) in line.match_indices(name) {
            let lead = &line[..at];
            if is_boundary(lead.chars().next_back())
                && is_boundary(line[at + name.len()..].chars().next())
                && !names_a_package(user, file, lead, name)
            {
                return true;
            }
        }
    }
    false
}

fn is_import(line: &str) -> bool {
    let is_comment = ["# ", "//", "* "].iter().any(|start| line.trim_start().starts_with(start));
    !is_comment && words(line).any(|word| IMPORTING.contains(&word))
}

/// Whether a file's name ends at this character.
fn is_boundary(neighbour: Option<char>) -> bool {
    neighbour.is_none_or(|c| !c.is_alphanumeric() && !"_-".contains(c))
}

fn is_js_or_ts(file: &Path) -> bool {
    let extension = extension(file);
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"].contains(&extension.as_str())
}

/// Whether it is JavaScript or TypeScript, or a component that holds some.
fn has_script(file: &Path) -> bool {
    is_js_or_ts(file) || matches!(extension(file).as_str(), "vue" | "svelte" | "astro")
}

/// Whether an import of `name`, which follows `lead` on its line, is of a library and not of `file`.
fn names_a_package(user: &Path, file: &Path, lead: &str, name: &str) -> bool {
    /// Those of Python's own modules whose names people also give to their files.
    const STANDARD: &str = "json logging types typing time datetime email random string os sys re csv math \
        io queue http test secrets token uuid enum copy code select signal platform calendar parser";
    if extension(user) == "py" {
        let is_top_level = matches!(lead.trim(), "import" | "from");
        let folder = file
            .parent()
            .filter(|folder| !folder.ends_with(name))
            .or(file.parent().and_then(Path::parent));
        let is_on_path =
            folder.is_some_and(|folder| user.starts_with(folder) || folder.ends_with("src"));
        return is_top_level && (listed(STANDARD, name) || !is_on_path);
    }
    // A file is named by a path, and a package by its name alone.
    is_js_or_ts(user) && detect::is_source(file) && lead.ends_with(['"', '\''])
}

/// Whether the import may mean a committed file of the same name, which is no further away.
fn has_namesake(repo: &Repo, file: &Path, user: &Path) -> bool {
    let nearness = |other: &Path| other.iter().zip(user).take_while(|(a, b)| a == b).count();
    let pattern = format!("*{}*", module_name(file));
    let Ok(all) = repo.run(&["ls-files", "-z", &pattern], GIT_LIMIT) else { return false };
    all.split('\0').map(Path::new).any(|other| {
        let is_same_name =
            module_name(other) == module_name(file) && extension(other) == extension(file);
        other != user && other != file && is_same_name && nearness(other) >= nearness(file)
    })
}
