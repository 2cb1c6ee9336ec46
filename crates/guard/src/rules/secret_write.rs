//! Putting a credential where git would take it.

use std::path::{Path, PathBuf};

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_base::{mask_for, masked_names, secrets_in_file};
use harnesskit_effects::facts::FileKind;
use harnesskit_effects::git::Git;
use harnesskit_effects::line::Step;
use harnesskit_effects::mcp::Meaning;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{FileEffect, Site};
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};
use crate::secrets::settings;

pub(super) const RULE: Rule = Rule {
    id: "secret_write",
    actions: [Action::Block, Action::Ask, Action::Warn],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "Putting a recognisable credential, such as a vendor's API key or a private key, into \
        a file that git would take; staging or committing a new file of secrets; writing a \
        [mask](leaving.md#secrets-are-masked-by-value) where its secret belongs.",
    passes: "Placeholders, vendors' test keys, files that git ignores, and a credential that the \
        file already held.",
    instead: "Read it from an environment variable, and keep its value in a file that git ignores.",
    catches: &["git add -f .env", "git add --force certs", r"PS> git add -f .\certs\server.key"],
    ignores: &[
        "git add -A && git commit -m notes",
        "git add .env.example",
        "git add --dry-run -f .env",
        "Write config/keys.php <<< define('MAPS_API_KEY', 'your-key-here');",
        "Write src/aws.ts <<< const id = 'AKIAIOSFODNN7EXAMPLE';",
    ],
    check,
};

/// How many files one `git add` is searched for.
const MAX_FILES: usize = 2000;
/// How much of one write, or of the files of one `git add`, is searched. More is generated data.
const MAX_BYTES: u64 = 512 << 10;

fn check(step: Step) -> Option<Hit<'static>> {
    if let Some(git) = Git::of(step).filter(|git| git.is("add stage commit")) {
        let file = staged_secret(&git)?;
        let loss = format!("would put the secrets in {} into git", step.show(&file));
        return hit_with_advice(
            loss,
            "Add the file to `.gitignore`, and unstage it with `git rm --cached` if it is staged.",
        );
    }
    if let (Some(call), Some(Meaning::Call)) = (step.line.mcp, step.line.meaning) {
        let kind =
            call.committed_texts().into_iter().find_map(|text| added_credential("", text))?;
        return hit(format!("would commit {kind} to a repository"));
    }
    if let Some(mask) = written_mask(step) {
        let loss = format!(
            "would write the mask {mask} into a file, in place of the secret that it hides"
        );
        return hit_with_advice(
            loss,
            "Edit only the lines that have to change, and leave that one as it is.",
        );
    }
    step.effects().iter().find_map(|effect| {
        let kind = written_credential(step, effect)?;
        hit(format!("would write {kind} into {}, which git would take", step.show(&effect.named)))
    })
}

/// A mask from some output that the step would put into a file.
fn written_mask(step: Step) -> Option<String> {
    const MAX_MASKS: usize = 20;
    let mut changed = step.effects().iter().filter(|effect| effect.changes_content()).peekable();
    // Only the words of a command that changes some file can end up in one.
    changed.peek()?;
    let words = step.command.args.iter().map(|word| word.as_str());
    let texts = changed.filter_map(|effect| Some(effect.edit.as_deref()?.new_text())).chain(words);
    let name =
        texts.flat_map(masked_names).take(MAX_MASKS).find(|name| step.facts.is_masked(name))?;
    Some(mask_for(name))
}

/// The kind of a credential that `after` has and `before` lacks.
fn added_credential(before: &str, after: &str) -> Option<&'static str> {
    /// Each is searched for in the old text.
    const MAX_CREDENTIALS: usize = 100;
    let after = &after[..after.floor_char_boundary(MAX_BYTES as usize)];
    let mut found = secrets_in_file(after).into_iter().take(MAX_CREDENTIALS);
    found.find(|found| !before.contains(&after[found.range.clone()])).map(|found| found.kind)
}

fn written_credential(step: Step, effect: &FileEffect) -> Option<&'static str> {
    if effect.site != Site::Here || effect.is_pattern {
        return None;
    }
    let edit = effect.edit.as_deref()?;
    // Nearly every edit ends here, before the disk is touched.
    added_credential("", edit.new_text())?;
    let kind =
        added_credential(&step.facts.read(&effect.path).unwrap_or_default(), edit.new_text())?;
    let repo = step
        .facts
        .repo(&effect.path)
        .filter(|repo| !effect.path.starts_with(repo.top.join(".git")))?;
    let answer =
        step.facts.git(&repo, &["check-ignore", "-q", "--", &effect.path.to_string_lossy()]);
    // Git exits with 1 for a file that it does not ignore.
    matches!(answer, Err(GitError::Refused)).then_some(kind)
}

/// A file of secrets that is new to git, and that the command stages or commits.
fn staged_secret(git: &Git) -> Option<PathBuf> {
    let args = &git.args;
    let facts = git.step.facts;
    if !takes_new_files(git) {
        return None;
    }
    let repo = git.repo().filter(|repo| location::of(facts, &repo.top) != Location::Scratch)?;
    let selects = git.selects(&repo, &args.operands);
    let status = facts.status(&repo).ok()?;
    let mut pending: Vec<PathBuf> = status
        .iter()
        .filter(|entry| takes_as_new(git, entry))
        .map(|entry| repo.top.join(&entry.file))
        .collect();
    let named: Vec<PathBuf> =
        args.operands.iter().filter_map(|word| git.step.path(&git.cwd().join(word))).collect();
    let takes_ignored = git.is("commit") || args.has("-f --force");
    let mut bytes_read = 0;
    for _ in 0..MAX_FILES {
        let path = pending.pop()?;
        if facts.is_late() {
            return None;
        }
        match facts.kind(&path) {
            Some(FileKind::Folder) => {
                let is_wanted = selects(&path) || named.iter().any(|name| name.starts_with(&path));
                if is_wanted
                    && !names::is_generated(&names::file_name(&path))
                    && !path.ends_with(".git")
                {
                    pending.extend(facts.list(&path).into_iter().map(|(name, _)| path.join(name)));
                }
            }
            Some(FileKind::File) if selects(&path) => {
                let size = facts.size(&path).unwrap_or(0);
                // A file with the name of a secret is read even after the budget is spent.
                if size > MAX_BYTES || (bytes_read + size > MAX_BYTES && !names::is_secret(&path)) {
                    continue;
                }
                bytes_read += size;
                if facts.read(&path).is_some_and(|text| holds_secret(&path, &text))
                    && (takes_ignored || !is_ignored(&repo, &status, &path))
                    && !is_set_aside(git.step, &path)
                {
                    return Some(path);
                }
            }
            _ => {}
        }
    }
    None
}

fn takes_new_files(git: &Git) -> bool {
    let args = &git.args;
    if args.has("--dry-run") {
        return false;
    }
    git.is("commit")
        || (!args.has("-n -u --update -p --patch")
            && (args.has("-A --all") || !args.operands.is_empty()))
}

/// Whether the entry is new to git, and of a kind that the command takes.
fn takes_as_new(git: &Git, entry: &StatusEntry) -> bool {
    if git.is("commit") {
        entry.staged == b'A'
    } else {
        entry.is_untracked() || (entry.is_ignored() && git.args.has("-f --force"))
    }
}

fn is_ignored(repo: &Repo, status: &[StatusEntry], path: &Path) -> bool {
    status.iter().any(|entry| entry.is_ignored() && path.starts_with(repo.top.join(&entry.file)))
}

fn holds_secret(path: &Path, text: &str) -> bool {
    // Projects commit these on purpose, with defaults or made-up values in them.
    const SHARED: &[&str] = &["test", "testing", "ci", "development", "dev", "e2e"];
    let is_shared = SHARED.contains(&names::extension(&names::file_name(path)));
    let is_encrypted =
        ["ENC[", "$ANSIBLE_VAULT", "encrypted:", "SealedSecret", "ExternalSecret", "{{"]
            .iter()
            .any(|sign| text.contains(sign));
    let by_name = names::is_secret(path)
        && !is_shared
        && !is_encrypted
        && !text.trim().is_empty()
        && !settings::are_all_plain(text);
    by_name || added_credential("", text).is_some()
}

/// Whether the line has just ignored, unstaged or removed the file.
fn is_set_aside(step: Step, path: &Path) -> bool {
    step.earlier().any(|earlier| {
        Git::of(earlier).is_some_and(|git| git.is("rm reset restore"))
            || earlier.effects().iter().any(|effect| {
                effect.path.ends_with(".gitignore")
                    || (effect.edit.is_none() && effect.changes_content() && effect.reaches(path))
            })
    })
}
