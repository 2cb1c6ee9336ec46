//! The ways in which content goes during ordinary work, which are no news.

use std::path::Path;

use harnesskit_guard::unsaved::{self, Standing, Value};
use harnesskit_project::detect;
use harnesskit_project::files::spelling;

use super::fate::Changed;
use crate::checkpoint::database::database_of;
use crate::checkpoint::store::{CLOCK_LAG, OpenCall, Saved, State};
use crate::checkpoint::take::is_document;

/// What builds, package managers and editors write, by the end of the name.
const ARTIFACTS: &[&str] = &[
    ".a",
    ".dll",
    ".dylib",
    ".exe",
    ".jar",
    ".so",
    ".wasm",
    ".whl",
    ".min.js",
    ".min.css",
    ".lock",
    ".lockb",
    "-lock.json",
    "-lock.yaml",
    "go.sum",
    ".bak",
    "nohup.out",
];
/// What a compiler writes beside its source or its output, and people write too.
const BY_PRODUCTS: &[&str] = &[".d.ts", ".d", ".map", ".obj"];
const COMPILED: &[&str] = &["", ".ts", ".tsx", ".js", ".c", ".cc", ".cpp", ".o"];
/// What people write into a folder called `tmp` or `build`, unless it lies among `PRODUCTS`.
const NOTES_AND_SCRIPTS: &[&str] =
    &[".txt", ".rst", ".org", ".tex", ".odt", ".pptx", ".sh", ".bash", ".ps1", "dockerfile"];
const PRODUCTS: &[&str] =
    &[".js", ".html", ".o", ".class", ".cmake", ".make", ".ninja", "pkg-info"];
/// How many of a file's neighbours are looked at.
const MAX_NEIGHBOURS: usize = 100;

pub(super) fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether this change, by one of these calls, is no news whatever has become of the content.
pub(crate) fn is_ordinary(change: &Changed, calls: &[&OpenCall], before: &State) -> bool {
    let Changed { path, before: saved, .. } = change;
    let mut suspects = calls.iter().filter(|call| call.may_change(path)).peekable();
    suspects.peek().is_none()
        || !is_work(path, saved, before)
        || suspects.any(|call| {
            (call.is_exact_edit && change.after.is_some())
                || is_own_business(change, call)
                || is_part_of_merge(change, call, before)
        })
}

/// Git can write again what a merge or the like has written. A session may also resolve a conflict, and
/// call off its own attempt at that.
fn is_part_of_merge(change: &Changed, call: &OpenCall, before: &State) -> bool {
    let saved = &change.before;
    let Some((_, repo)) = before.repo_of(&change.path).filter(|(_, repo)| repo.is_mid_operation)
    else {
        return false;
    };
    let written = saved.stamp.map_or(saved.time - CLOCK_LAG, |stamp| stamp.modified);
    let is_gits = repo
        .operation_wrote
        .is_none_or(|(start, end)| (start - CLOCK_LAG..=end + CLOCK_LAG).contains(&written));
    let is_own =
        saved.author.as_ref().is_some_and(|author| author.session == call.author(false).session);
    saved.standing == Standing::Edited
        && (is_gits
            || call.is_file_tool
            || (is_own && (call.says("--abort") || call.says("--skip"))))
}

/// Whether a compiler has made the file, going by its name and by its namesakes.
fn is_by_product(path: &Path, saved: &Saved, before: &State) -> bool {
    let name = spelling::for_shell(path);
    let Some(stem) = BY_PRODUCTS.iter().find_map(|ending| name.strip_suffix(ending)) else {
        return false;
    };
    let has_namesake = |ending: &&str| {
        let other = format!("{stem}{ending}");
        before.files.contains_key(Path::new(&other)) || Path::new(&other).is_file()
    };
    saved.value != Value::Work
        || saved.author.as_ref().is_some_and(|author| author.is_output)
        || COMPILED.iter().any(has_namesake)
}

fn is_among_products(path: &Path, before: &State) -> bool {
    let folder = path.parent().unwrap_or(path);
    let from_folder = before.files.range(folder.to_owned()..).map(|(other, _)| other);
    from_folder
        .take_while(|other| other.starts_with(folder))
        .take(MAX_NEIGHBOURS)
        .any(|other| ends_in(other, PRODUCTS))
}

fn is_work(path: &Path, saved: &Saved, before: &State) -> bool {
    let is_output = saved.author.as_ref().is_some_and(|author| author.is_output);
    let is_written = saved.author.as_ref().is_some_and(|author| !author.is_output);
    let is_program = saved.mode & 0o100 != 0
        && path.extension().is_none_or(|it| it == "out")
        && saved.stored().is_some();
    // Compilers write JavaScript, but no other source.
    let is_source = || {
        saved.standing == Standing::Untracked && detect::is_source(path) && !ends_in(path, &["js"])
    };
    if database_of(path).is_some() || ends_in(path, ARTIFACTS) || is_by_product(path, saved, before)
    {
        return false;
    }
    match (saved.value, saved.standing) {
        (Value::Work, _) => !(is_output && is_program),
        (Value::Possible, _) | (Value::Doubtful, Standing::NoRepository) => {
            let is_note = || {
                saved.standing != Standing::Ignored
                    && ends_in(path, NOTES_AND_SCRIPTS)
                    && !is_among_products(path, before)
            };
            is_written || (!is_output && (is_document(path) || is_source() || is_note()))
        }
        (Value::Doubtful, Standing::Ignored) => !is_output && !is_program,
        (Value::Doubtful, _) => false,
    }
}

/// A session may remove its own scratch files by name, rewrite a file that it wrote, and run a
/// command again over that command's output.
fn is_own_business(change: &Changed, call: &OpenCall) -> bool {
    let own = call.author(false);
    let Some(author) = change.before.author.as_ref().filter(|author| author.session == own.session)
    else {
        return false;
    };
    // It may edit its own edits away. That git discards them, or the file goes, is the usual accident.
    if author.is_edit {
        let has_content =
            change.after.as_ref().and_then(Saved::stored).is_some_and(|stored| stored.size > 0);
        return has_content
            && call.names(&change.path)
            && author.agent == own.agent
            && (call.is_file_tool || !call.says("git"));
    }
    let is_scratch = |swept: &Path| {
        let name = swept.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        author.is_output
            || unsaved::is_scratch(swept)
            || name.split(|c: char| !c.is_alphabetic()).any(|word| word == "test")
    };
    match &change.after {
        None => {
            call.names(&change.path)
                || call.sweep_of(&change.path).is_some_and(is_scratch)
                || (author.is_output && author.command == own.command)
        }
        // Another agent may not know what it writes over.
        Some(_) => {
            (call.names(&change.path) && author.agent == own.agent) || author.command == own.command
        }
    }
}
