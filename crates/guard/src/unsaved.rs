//! The work that git could not bring back, allowing for what the line has done so far.

use std::path::{Path, PathBuf};

use harnesskit_project::git::{Change, GitError, Repo};
use harnesskit_project::{Project, text};
use harnesskit_shell::listed;

use crate::git::{self, Git};
use crate::step::Step;
use crate::{Facts, FileKind, names};

/// A message names three files, so the search can stop early.
const ENOUGH: usize = 100;
/// How many entries of an ignored folder are looked at for keys and databases.
const MAX_IGNORED_ENTRIES: usize = 2000;

/// Stands for the edits that a `git stash pop` earlier in the line brings back.
const POPPED: &str = "(the edits from the stash)";

/// What is at risk, as the user would name it. An error means that git gave no answer.
pub(crate) type AtRisk = Result<Vec<String>, GitError>;

/// The phrase for what would be lost, or `None` if nothing would.
pub(crate) fn describe(at_risk: AtRisk, what: &str) -> Option<String> {
    match at_risk {
        Ok(names) if names.is_empty() => None,
        Ok(names) if names.len() >= ENOUGH => {
            Some(format!("{what}: {} and many more", text::few(&names[..3])))
        }
        Ok(names) => Some(format!("{what}: {}", text::few(&names))),
        Err(_) => Some(format!("{what}, if there are any: git gave no answer")),
    }
}

/// `git status` as it would be by the time `step` runs.
pub(crate) fn changes(step: Step, repo: &Repo) -> Result<Vec<Change>, GitError> {
    let mut changes = step.facts.status(repo)?.to_vec();
    let mut stashed = Vec::new();
    for git in git::earlier(step, repo).collect::<Vec<Git>>().iter().rev() {
        replay(git, repo, &mut changes, &mut stashed);
    }
    // A file that is gone, or is the same but for its place, has nothing to lose.
    changes.retain(|change| change.unstaged != b'D' && change.staged != b'D');
    // Edits first: they are what the user will want to hear about.
    changes.sort_by_key(|change| (change.is_ignored(), change.is_untracked()));
    Ok(changes)
}

fn replay(git: &Git, repo: &Repo, changes: &mut Vec<Change>, stashed: &mut Vec<Change>) {
    let args = &git.args;
    let action = if git.is("stash") && args.dashes != Some(0) { args.operand(0) } else { "" };
    let specs = match action {
        "save" => &[],
        "" if git.is("reset") && args.operand(0).starts_with("HEAD") => &args.operands[1..],
        "" => &args.operands[..],
        _ => &args.operands[1..],
    };
    if !git.is("stash add commit reset restore") || args.has("-p --patch --dry-run") {
        return;
    }
    let selects = git.selects(repo, specs);
    let picks = |change: &Change| selects(&repo.top.join(&change.file));
    let is_tracked = |change: &Change| !change.is_untracked() && !change.is_ignored();
    match (git.verb, action) {
        ("stash", "" | "push" | "save") => stashed.extend(changes.extract_if(.., |change| {
            let wide = args.has("-a --all")
                || (change.is_untracked() && args.has("-u --include-untracked"));
            picks(change) && (is_tracked(change) || wide)
        })),
        ("stash", "pop") if stashed.is_empty() => {
            changes.extend(Change::parse(format!(" M {POPPED}")))
        }
        ("stash", "pop") => changes.append(stashed),
        ("add", _) if !specs.is_empty() || args.has("-A --all -u --update") => {
            let takes_new = !args.has("-u --update");
            for change in changes
                .iter_mut()
                .filter(|it| picks(it) && (is_tracked(it) || (it.is_untracked() && takes_new)))
            {
                (change.staged, change.unstaged) =
                    (if change.is_untracked() { b'A' } else { b'M' }, b' ');
            }
        }
        ("commit", _) => changes.retain(|change| {
            let whole = args.has("-a --all") || !specs.is_empty() || change.unstaged == b' ';
            !(is_tracked(change) && picks(change) && whole)
        }),
        ("reset" | "restore", _)
            if args.has("--staged -S") || (git.is("reset") && !args.has("--soft")) =>
        {
            for change in changes.iter_mut().filter(|it| picks(it) && is_tracked(it)) {
                (change.staged, change.unstaged) =
                    if change.staged == b'A' { (b'?', b'?') } else { (b' ', b'M') };
            }
        }
        _ => {}
    }
}

/// Collects the files at risk among those that `reaches` accepts.
pub(crate) struct Finder<'a> {
    step: Step<'a>,
    reaches: &'a dyn Fn(&Path) -> bool,
    found: Vec<String>,
    ignored_entries: usize,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(step: Step<'a>, reaches: &'a dyn Fn(&Path) -> bool) -> Self {
        Self { step, reaches, found: Vec::new(), ignored_entries: 0 }
    }

    /// All that would be lost with these paths. Outside git, that is every file but build output.
    pub(crate) fn under(mut self, paths: &[&Path]) -> AtRisk {
        let step = self.step;
        let mut groups: Vec<(Option<Repo>, Vec<&Path>)> = Vec::new();
        for path in paths.iter().copied().filter(|path| !is_generated(step, path)) {
            let Some(kind) = self.step.facts.kind(path) else { continue };
            // Asked from above, a nested repository shows as a folder, with its commits at stake too.
            let repo = path.parent().and_then(|folder| self.step.facts.repo(folder));
            let repo =
                repo.or_else(|| self.step.facts.repo(path).filter(|_| kind == FileKind::Folder));
            let repo =
                self.step.facts.project().repo.clone().filter(|own| own.top == path).or(repo);
            match groups.last_mut().filter(|(last, _)| *last == repo) {
                Some((_, paths)) => paths.push(path),
                None => groups.push((repo, vec![path])),
            }
        }
        for (repo, paths) in groups {
            match repo {
                Some(repo) => self.in_repo(&repo, &paths, &|_| true)?,
                None => paths.iter().try_for_each(|path| self.untracked(path, &[]))?,
            }
        }
        Ok(self.found)
    }

    /// What would be lost with those of the repository's changes that `counts` accepts.
    pub(crate) fn among(mut self, repo: &Repo, counts: &dyn Fn(&Change) -> bool) -> AtRisk {
        self.in_repo(repo, &[&repo.top], counts)?;
        Ok(self.found)
    }

    fn in_repo(
        &mut self,
        repo: &Repo,
        paths: &[&Path],
        counts: &dyn Fn(&Change) -> bool,
    ) -> Result<(), GitError> {
        let changes = changes(self.step, repo)?;
        let targets: std::collections::BTreeSet<&Path> = paths.iter().copied().collect();
        let mut ignored: Vec<PathBuf> =
            changes.iter().filter(|it| it.is_ignored()).map(|it| repo.top.join(&it.file)).collect();
        ignored.sort();
        for change in changes.iter().filter(|it| counts(it)) {
            let path = repo.top.join(&change.file);
            // A whole untracked or ignored folder is one entry, and the targets may lie inside it.
            let affected: Vec<&Path> = match path.ancestors().any(|above| targets.contains(above)) {
                true => vec![&path],
                false => targets
                    .range::<&Path, _>(path.as_path()..)
                    .copied()
                    .take_while(|it| it.starts_with(&path))
                    .collect(),
            };
            let name = names::file_name(&path);
            let is_output = change.path.ends_with('/') && names::is_build_output(&name);
            for target in affected.into_iter().filter(|_| !is_output && !is_ours(&change.path)) {
                match change.staged {
                    b'!' if names::is_worth_keeping(&path) => self.untracked(target, &[])?,
                    b'!' => self.ignored(target)?,
                    b'?' => self.untracked(target, &ignored)?,
                    _ if self.step.facts.kind(target) == Some(FileKind::Folder) => {
                        self.untracked(target, &[])?
                    }
                    _ => self.add(target),
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &Path) {
        if self.found.len() < ENOUGH && (self.reaches)(path) {
            self.found.push(self.step.show(path));
        }
    }

    fn untracked(&mut self, path: &Path, ignored: &[PathBuf]) -> Result<(), GitError> {
        let (facts, name) = (self.step.facts, names::file_name(path));
        if self.found.len() >= ENOUGH
            || ignored.binary_search_by(|it| it.as_path().cmp(path)).is_ok()
        {
            return Ok(());
        }
        if facts.is_late() {
            return Err(GitError::Silent);
        }
        match facts.kind(path) {
            Some(FileKind::File)
                if !names::is_litter(&name) && !is_ours(&path.to_string_lossy()) =>
            {
                self.add(path)
            }
            Some(FileKind::Folder)
                if !names::is_build_output(&name) && !self.nested_repo(path)? =>
            {
                for (child, _) in facts.list(path) {
                    self.untracked(&path.join(child), ignored)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Ignored files are build output, unless their names say otherwise.
    fn ignored(&mut self, path: &Path) -> Result<(), GitError> {
        let (facts, name) = (self.step.facts, names::file_name(path));
        self.ignored_entries += 1;
        if self.ignored_entries > MAX_IGNORED_ENTRIES
            || names::is_build_output(&name)
            || listed("vendor deps", &name)
        {
            return Ok(());
        }
        match facts.kind(path) {
            Some(FileKind::File)
                if names::is_worth_keeping(path) && !is_ours(&path.to_string_lossy()) =>
            {
                self.add(path)
            }
            Some(FileKind::Folder) if !self.nested_repo(path)? => {
                facts
                    .list(path)
                    .iter()
                    .try_for_each(|(child, _)| self.ignored(&path.join(child)))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Looks into `folder` if it is a repository of its own, and says whether it is.
    fn nested_repo(&mut self, folder: &Path) -> Result<bool, GitError> {
        let facts = self.step.facts;
        let Some(repo) = repo_at(facts, folder) else { return Ok(false) };
        self.in_repo(&repo, &[folder], &|_| true)?;
        if (self.reaches)(&folder.join(".git/HEAD")) && has_own_commits(facts, &repo)? {
            self.found.push(format!("unpushed commits in {}", self.step.show(folder)));
        }
        Ok(true)
    }
}

/// The repository whose top is exactly `folder`.
pub(crate) fn repo_at(facts: &dyn Facts, folder: &Path) -> Option<Repo> {
    facts.kind(&folder.join(".git")).and_then(|_| facts.repo(folder)).filter(|it| it.top == folder)
}

/// Whether commits or stashes that no remote has would go with the repository's folder.
pub(crate) fn has_own_commits(facts: &dyn Facts, repo: &Repo) -> Result<bool, GitError> {
    // As a glob, the stash may be missing.
    let args = ["rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes"];
    Ok(repo.common_dir.starts_with(&repo.top) && !facts.git(repo, &args)?.is_empty())
}

pub(crate) fn is_submodule(facts: &dyn Facts, repo: &Repo, change: &Change) -> bool {
    let is_tracked = !change.is_untracked() && !change.is_ignored();
    is_tracked && facts.kind(&repo.top.join(&change.file).join(".git")).is_some()
}

/// Whether `path` lies in a folder that only tools fill.
pub(crate) fn is_generated(step: Step, path: &Path) -> bool {
    let inside = step.facts.project().short(path);
    let parts = inside.iter().rev().take(if inside.is_absolute() { 1 } else { usize::MAX });
    parts.into_iter().any(|part| names::is_generated(&part.to_string_lossy().to_lowercase()))
}

/// What the hooks write by themselves is never the user's work.
pub(crate) fn is_ours(path: &str) -> bool {
    let inside = path.rsplit_once(".harnesskit/").map(|(_, inside)| inside);
    let first = inside.and_then(|inside| inside.split('/').next());
    let mut own = Project::OWN_FILES.lines().filter(|it| !it.starts_with("config"));
    first.is_some_and(|name| name == ".gitignore" || own.any(|it| it.trim_end_matches('/') == name))
}
