//! The ways in which content goes during ordinary work, which are no news.

use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::{self, Standing, Value};
use harnesskit_project::detect;
use harnesskit_project::files::spelling;

use super::{Evidence, Fate, Gone};
use crate::change::{Blame, Change};
use crate::database::database_of;
use crate::scan::{is_document, is_unlisted};
use crate::steps::authors::Author;
use crate::steps::call::Call;
use crate::steps::step::Step;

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

/// Whether the name alone shows that the file is nobody's work.
pub(super) fn is_no_work_by_name(path: &Path) -> bool {
    database_of(path).is_some()
        || ends_in(path, ARTIFACTS)
        || path.ends_with(".git")
        || is_unlisted(path)
}

/// Whether the change is no news, although content has left its path.
pub(super) fn is_ordinary(
    gone: Gone,
    call: &Call,
    overlapping: &[Step],
    evidence: &dyn Evidence,
) -> bool {
    let change = gone.change;
    let author = evidence.author(change);
    if !is_work(gone, author.as_ref(), evidence)
        || is_part_of_merge(change, call, author.as_ref(), evidence)
    {
        return true;
    }
    let Some(author) = author else { return false };
    let is_shared = change.blame >= Blame::Likely;
    is_own_business(change, call, &author, evidence)
        || (is_shared && overlapping.iter().any(|other| is_run_again(change, other, &author)))
}

fn is_work(gone: Gone, author: Option<&Author>, evidence: &dyn Evidence) -> bool {
    let path = gone.change.path.as_path();
    let worth = evidence.worth(path);
    let is_edited = worth.standing == Standing::Edited;
    let is_output = !is_edited && author.is_some_and(|author| author.is_output);
    let is_written = author.is_some_and(|author| !author.is_output);
    let Some(value) = worth.value.or(is_written.then_some(Value::Possible)) else { return false };
    let Some(file) = gone.change.old_file() else {
        // Tools clear out their own folders all the time.
        return value == Value::Work || gone.fate == Fate::Deleted;
    };
    // Tests fill and clear their own databases all the time.
    let is_for_tests = || path.file_name().is_some_and(|it| it.to_string_lossy().contains("test"));
    if is_by_product(path, value != Value::Work || is_output, evidence)
        || (gone.fate == Fate::Wiped && (is_output || is_for_tests()))
    {
        return false;
    }
    let is_program = file.stat.mode & 0o100 != 0 && path.extension().is_none_or(|it| it == "out");
    match (value, worth.standing) {
        (Value::Work, _) => !(is_output && is_program),
        (Value::Possible, _) | (Value::Doubtful, Standing::NoRepository) => {
            is_written || (!is_output && looks_written(path, worth.standing, evidence))
        }
        (Value::Doubtful, Standing::Ignored) => !is_output && !is_program,
        (Value::Doubtful, _) => false,
    }
}

/// For a file in a folder such as `tmp` or `build`: whether its name says that a person wrote it.
fn looks_written(path: &Path, standing: Standing, evidence: &dyn Evidence) -> bool {
    // Compilers write JavaScript, but no other source.
    let is_source =
        standing == Standing::Untracked && detect::is_source(path) && !ends_in(path, &["js"]);
    let is_among_products = || {
        evidence.neighbours(path).iter().take(MAX_NEIGHBOURS).any(|other| ends_in(other, PRODUCTS))
    };
    is_document(path)
        || is_source
        || (standing != Standing::Ignored
            && ends_in(path, NOTES_AND_SCRIPTS)
            && !is_among_products())
}

/// Whether a compiler has made the file, going by its name and by its namesakes.
fn is_by_product(path: &Path, looks_like_output: bool, evidence: &dyn Evidence) -> bool {
    let name = spelling::for_shell(path);
    let Some(stem) = BY_PRODUCTS.iter().find_map(|ending| name.strip_suffix(ending)) else {
        return false;
    };
    let is_namesake = |other: &PathBuf| {
        spelling::for_shell(other)
            .strip_prefix(stem)
            .is_some_and(|ending| COMPILED.contains(&ending))
    };
    looks_like_output || evidence.neighbours(path).iter().any(is_namesake)
}

/// Git can write again what a merge or the like has written. A session may also resolve a conflict, and
/// call off its own attempt at that.
fn is_part_of_merge(
    change: &Change,
    call: &Call,
    author: Option<&Author>,
    evidence: &dyn Evidence,
) -> bool {
    let Some((file, merge)) = change.old_file().zip(evidence.merge_time(&change.path)) else {
        return false;
    };
    let is_own = author.is_some_and(|author| author.step.session == call.step.session);
    evidence.worth(&change.path).standing == Standing::Edited
        && (merge.contains(&file.stat.modified)
            || call.is_file_tool
            || (is_own && (call.step.says("--abort") || call.step.says("--skip"))))
}

/// A session may remove its own scratch files by name, rewrite a file that it wrote, and run a
/// command again over that command's output.
fn is_own_business(change: &Change, call: &Call, author: &Author, evidence: &dyn Evidence) -> bool {
    if author.step.session != call.step.session {
        return false;
    }
    // Another agent may not know what it writes over.
    let rewrites_own = call.names(&change.path) && author.step.has_same_agent(&call.step);
    // It may edit its own edits away. That git discards them, or the file goes, is the usual accident.
    if evidence.worth(&change.path).standing == Standing::Edited {
        let has_content = change.new_file().is_some_and(|file| file.stat.size > 0);
        return has_content && rewrites_own && (call.is_file_tool || !call.step.says("git"));
    }
    if is_run_again(change, &call.step, author) {
        return true;
    }
    if change.after.is_some() {
        return rewrites_own;
    }
    let is_scratch = |swept: &Path| {
        let name = swept.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        author.is_output
            || unsaved::is_scratch(swept)
            || name.split(|c: char| !c.is_alphabetic()).any(|word| word == "test")
    };
    call.names(&change.path) || call.sweep_of(&change.path).is_some_and(is_scratch)
}

/// Whether the command that wrote the file has written it anew, or cleared away its own output.
fn is_run_again(change: &Change, step: &Step, author: &Author) -> bool {
    author.is_creator
        && author.step.session == step.session
        && author.step.command == step.command
        && (change.after.is_some() || author.is_output)
}
