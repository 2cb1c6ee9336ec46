//! The files that nobody misses: build output and the like, going by name and place, and what git
//! can write again.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_effects::Purpose;
use harnesskit_guard::unsaved::{GitState, WorkLikelihood};
use harnesskit_project::detect;

use super::{Evidence, LossKind};
use crate::change::{Change, Diff};
use crate::database::{database_of, is_database};
use crate::owner::{Aim, Author, is_for_tests};
use crate::scan::{is_document, is_unlisted};
use crate::steps::call::Call;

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
/// SQLite's shared memory comes in blocks of this size.
const SHARED_MEMORY_BYTES: u64 = 32_768;
/// How many of a file's neighbours are looked at.
const MAX_NEIGHBOURS: usize = 100;

pub(super) fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether the name alone shows that the file is nobody's work, or that its database stands for it.
pub(super) fn is_disposable_by_name(change: &Change, diff: &Diff) -> bool {
    let path = change.path.as_path();
    let is_journal = |database: &Path| is_database(database) || diff.get(database).is_some();
    let size = change.old_file().map_or(0, |file| file.stat.size);
    database_of(path).is_some_and(is_journal)
        || (ends_in(path, &["-shm"]) && size.is_multiple_of(SHARED_MEMORY_BYTES))
        || ends_in(path, ARTIFACTS)
        || path.ends_with(".git")
        || path.ends_with(".harnesskit/.gitignore")
        || is_unlisted(path)
}

/// Whether the change is no news, although content of `owner` has left its path.
pub(super) fn is_disposable(
    change: &Change,
    kind: LossKind,
    owner: Author,
    call: &Call,
    evidence: &dyn Evidence,
) -> bool {
    ends_in(&change.path, &[".bak"])
        || !is_work(change, kind, owner, evidence)
        || is_part_of_merge(change, call, owner, evidence)
        || (kind == LossKind::Wiped && is_cleared_by_its_tests(&change.path, call))
}

/// Tests fill and clear their own database all the time.
fn is_cleared_by_its_tests(path: &Path, call: &Call) -> bool {
    (call.step.purpose == Purpose::Tests || call.step.says("test")) && is_for_tests(path)
}

fn is_work(change: &Change, kind: LossKind, owner: Author, evidence: &dyn Evidence) -> bool {
    let path = change.path.as_path();
    let status = evidence.status(path);
    let is_output = status.git_state != GitState::Edited && owner.is_program();
    let is_written = matches!(owner, Author::Turn | Author::EarlierTurn);
    let value = match status.value {
        Some(value) => value,
        None if is_written => WorkLikelihood::Possible,
        // People keep their own documents in a folder for output too.
        None if owner == Author::User
            && is_document(path)
            && !is_among_products(path, evidence) =>
        {
            WorkLikelihood::Doubtful
        }
        None => return false,
    };
    let Some(file) = change.old_file() else {
        // Tools clear out their own folders all the time.
        return value == WorkLikelihood::Work || kind == LossKind::Deleted;
    };
    if is_by_product(path, value != WorkLikelihood::Work || is_output, evidence) {
        return false;
    }
    let is_program =
        file.stat.is_executable() && path.extension().is_none_or(|extension| extension == "out");
    match (value, status.git_state) {
        (WorkLikelihood::Work, _) => !(is_output && is_program),
        (WorkLikelihood::Possible, _) | (WorkLikelihood::Doubtful, GitState::NoRepository) => {
            is_written || (!is_output && looks_written(path, status.git_state, evidence))
        }
        (WorkLikelihood::Doubtful, GitState::Ignored) => !is_program,
        (WorkLikelihood::Doubtful, _) => false,
    }
}

/// For a file in a folder such as `tmp` or `build`: whether its name says that a person wrote it.
fn looks_written(path: &Path, git_state: GitState, evidence: &dyn Evidence) -> bool {
    // Compilers write JavaScript, but no other source.
    let is_source =
        git_state == GitState::Untracked && detect::is_source(path) && !ends_in(path, &["js"]);
    is_document(path)
        || is_source
        || (git_state != GitState::Ignored
            && ends_in(path, NOTES_AND_SCRIPTS)
            && !is_among_products(path, evidence))
}

fn is_among_products(path: &Path, evidence: &dyn Evidence) -> bool {
    evidence.neighbours(path).iter().take(MAX_NEIGHBOURS).any(|other| ends_in(other, PRODUCTS))
}

/// Whether a compiler has made the file, going by its name and by its namesakes.
fn is_by_product(path: &Path, looks_like_output: bool, evidence: &dyn Evidence) -> bool {
    let name = spelling::for_shell(path);
    let Some(stem) = BY_PRODUCTS.iter().find_map(|ending| name.strip_suffix(ending)) else {
        return false;
    };
    looks_like_output || evidence.neighbours(path).iter().any(|other| is_compiled_from(other, stem))
}

/// Whether `path` is `stem` with the ending of a compiler's source or output.
fn is_compiled_from(path: &Path, stem: &str) -> bool {
    spelling::for_shell(path).strip_prefix(stem).is_some_and(|ending| COMPILED.contains(&ending))
}

/// Git can write again what a merge or the like has written. A turn may also resolve a conflict, and
/// call off its own attempt at that.
fn is_part_of_merge(change: &Change, call: &Call, owner: Author, evidence: &dyn Evidence) -> bool {
    let Some((file, merge)) = change.old_file().zip(evidence.merge_time(&change.path)) else {
        return false;
    };
    evidence.status(&change.path).git_state == GitState::Edited
        && (merge.contains(&file.stat.modified)
            || call.is_file_tool
            || (!owner.is_users(Aim::Sweep)
                && (call.step.says("--abort") || call.step.says("--skip"))))
}
