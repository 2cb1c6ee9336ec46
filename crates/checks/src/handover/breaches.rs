//! Applies the project's own rules to what has happened: to a call's step, or to a range of commits.

use harnesskit_base::files::spelling;
use harnesskit_base::git::{GitError, Repo};
use harnesskit_base::{files, patterns, text};
use harnesskit_project::Project;
use harnesskit_project::config::{Action, ChangedFile, Config, CustomRule, Known, Requirement};
use harnesskit_timeline::{Access, CallRef, Edited, Id, PATIENCE, ProjectLocation, Timeline};

use super::tree::GIT_LIMIT;

/// How many of one call's files are read.
const MAX_FILES: usize = 2000;
/// Where a CI service names the branch of a pull request, whose checkout has a detached HEAD.
const BRANCH_VARIABLES: &[&str] = &["GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"];

/// One place at which a rule is broken.
pub struct Breach<'a> {
    /// The rule.
    pub rule: &'a CustomRule,
    /// Its commit, cut short, if it is in one.
    pub commit: Option<String>,
    /// Its file, from the project's root.
    pub path: Option<String>,
    /// A clause that says what is wrong.
    pub what: String,
}

/// The rules that are in force on this branch.
fn rules_on<'a>(config: &'a Config, branch: Option<&str>) -> Vec<&'a CustomRule> {
    let is_on = |rule: &&CustomRule| {
        config.action(&rule.id).0 != Action::Pass && rule.holds_on(|| branch.map(str::to_owned))
    };
    config.custom_rules().filter(is_on).collect()
}

fn in_file<'a>(rules: &[&'a CustomRule], file: &ChangedFile) -> Vec<Breach<'a>> {
    let mut breaches = Vec::new();
    for rule in rules.iter().filter(|rule| rule.is_broken_by(file)) {
        let how = if rule.content.is_some() {
            "has got text that the rule forbids"
        } else {
            "was committed, and has been changed"
        };
        let what = format!("{} {how}", text::one_line(file.path, 200));
        breaches.push(Breach { rule, commit: None, path: Some(file.path.to_owned()), what });
    }
    breaches
}

/// Judges a file that a call has edited.
fn in_edited<'a>(project: &Project, rules: &[&'a CustomRule], file: &Edited) -> Vec<Breach<'a>> {
    // Without the earlier text, there is nothing to compare the present one with.
    let after = if file.before.is_some() { files::read(&file.path).ok().flatten() } else { None };
    let changed = ChangedFile {
        path: &spelling::for_shell(project.short(&file.path)),
        texts: file.before.as_deref().zip(after.as_deref()),
        was_committed: &|| file.was_tracked && is_in_history(project, file),
    };
    in_file(rules, &changed)
}

fn is_in_history(project: &Project, file: &Edited) -> bool {
    let Some(repo) = &project.repo else { return false };
    let path = file.path.to_string_lossy();
    let args = ["--literal-pathspecs", "log", "-1", "--format=%h", "--", &path];
    repo.run(&args, GIT_LIMIT).is_ok_and(|commit| !commit.is_empty())
}

fn first_breach(requirements: &[Requirement], text: &str) -> Option<String> {
    requirements.iter().find_map(|requirement| requirement.breach_by(text.trim(), Known::Whole))
}

/// `revisions` choose the commits, as for `git log`.
fn in_messages<'a>(
    repo: &Repo,
    rules: &[&'a CustomRule],
    revisions: &[&str],
) -> Result<Vec<Breach<'a>>, GitError> {
    let start = ["log", "-z", "--no-merges", "--reverse", "--no-show-signature", "--format=%h %B"];
    let log = repo.run(&[&start, revisions, &["--"]].concat(), GIT_LIMIT)?;
    let mut breaches = Vec::new();
    for (commit, message) in log.split('\0').filter_map(|entry| entry.split_once(' ')) {
        if CustomRule::is_gits_own(message) {
            continue;
        }
        for rule in rules {
            let Some(breach) = first_breach(&rule.commit_message, message) else { continue };
            let subject = text::code(message.lines().next().unwrap_or_default(), 60);
            let what = format!("the message {subject} {breach}");
            breaches.push(Breach { rule, commit: Some(commit.to_owned()), path: None, what });
        }
    }
    Ok(breaches)
}

/// What a call that has just ended has done against the rules, with the id of its step.
pub fn of_call<'a>(
    project: &Project,
    config: &'a Config,
    call: &CallRef,
) -> Option<(Id, Vec<Breach<'a>>)> {
    if !config.custom_rules().any(|rule| rule.is_about_diffs() || !rule.commit_message.is_empty()) {
        return None;
    }
    let repo = project.repo.as_ref();
    let rules = rules_on(config, repo.and_then(Repo::branch).as_deref());
    let mut timeline =
        Timeline::of(&ProjectLocation::of(project).home(), Access::Write, PATIENCE).ok()??;
    let found = timeline.edits_of_call(call, MAX_FILES);
    timeline.commit().ok()?;
    let (step, edited) = found.ok()??;
    let commits = timeline.work_of([&step]).commits;
    drop(timeline);

    let mut breaches = Vec::new();
    for file in &edited {
        breaches.extend(in_edited(project, &rules, file));
    }
    let replays_commits =
        ["cherry-pick", "rebase", "am"].iter().any(|verb| step.says(verb)) && !step.says("commit");
    // Replayed commits have other people's messages.
    if !replays_commits
        && let Some(repo) = repo
        && let Some(last) = commits.last()
    {
        let count = commits.iter().filter(|commit| !commit.is_amend).count().max(1);
        if let Ok(found) = in_messages(repo, &rules, &[&format!("-{count}"), &last.id]) {
            breaches.extend(found);
        }
    }
    Some((step.id, breaches))
}

/// The commits `base..tip`.
#[derive(Clone, Copy)]
pub struct Revisions<'a> {
    /// `None` for the one commit `tip`.
    pub base: Option<&'a str>,
    /// The last commit.
    pub tip: &'a str,
}

/// What a range of commits has done against the rules. Files are judged by what it comes to in the end.
pub fn of_range<'a>(
    project: &Project,
    config: &'a Config,
    repo: &Repo,
    revisions: Revisions,
) -> Result<Vec<Breach<'a>>, GitError> {
    let Revisions { base, tip } = revisions;
    let branch = branch_at(project, repo, tip);
    let rules = rules_on(config, branch.as_deref());
    let mut breaches = Vec::new();
    if let Some(name) = branch.filter(|name| !is_shared(config, repo, name)) {
        for rule in &rules {
            let Some(breach) = first_breach(&rule.branch_name, &name) else { continue };
            let what = format!("the branch's name {} {breach}", text::code(&name, 80));
            breaches.push(Breach { rule, commit: None, path: None, what });
        }
    }
    let range = base.map_or(format!("{tip}^!"), |base| format!("{base}..{tip}"));
    breaches.append(&mut in_messages(repo, &rules, &[&range])?);
    if rules.iter().any(|rule| rule.is_about_diffs()) {
        let commits = CommitRange { project, repo, base, tip, revisions: &range };
        breaches.extend(commits.in_files(&rules)?);
    }
    Ok(breaches)
}

struct CommitRange<'a> {
    project: &'a Project,
    repo: &'a Repo,
    base: Option<&'a str>,
    tip: &'a str,
    /// The range as `git log` takes it.
    revisions: &'a str,
}

impl CommitRange<'_> {
    fn in_files<'a>(&self, rules: &[&'a CustomRule]) -> Result<Vec<Breach<'a>>, GitError> {
        let Self { repo, base, tip, .. } = *self;
        let start = match base {
            Some(base) => repo.run(&["merge-base", base, tip], GIT_LIMIT)?.trim().to_owned(),
            None => format!("{tip}^"),
        };
        let sides: &[&str] =
            if base.is_some() { &[&start, tip] } else { &["--root", "--no-commit-id", tip] };
        let args = [&["diff-tree", "-r", "-z", "-M", "--name-status"], sides].concat();
        let changes = repo.run(&args, GIT_LIMIT)?;

        let mut breaches = Vec::new();
        let mut fields = changes.split_terminator('\0');
        while let Some((status, old)) = fields.next().zip(fields.next()) {
            let new = if status.starts_with('R') { fields.next().unwrap_or(old) } else { old };
            let name = self.name(new);
            let needs_text = rules.iter().any(|rule| reads_content(rule, &name));
            let texts = needs_text.then(|| (self.text_at(&start, old), self.text_at(tip, new)));
            let texts = texts.as_ref().map(|(before, after)| (before.as_str(), after.as_str()));
            let was_there = status != "A" && old == new;
            let mut found =
                in_file(rules, &ChangedFile { path: &name, texts, was_committed: &|| was_there });
            if old != new {
                let path = &self.name(old);
                found.extend(in_file(
                    rules,
                    &ChangedFile { path, texts: None, was_committed: &|| true },
                ));
            }
            for breach in found {
                breaches.push(Breach { commit: self.last_commit_of(new), ..breach });
            }
        }
        Ok(breaches)
    }

    /// Git's path, from the project's root.
    fn name(&self, path: &str) -> String {
        spelling::for_shell(self.project.short(&self.repo.top.join(path)))
    }

    /// Empty if the commit has no such file.
    fn text_at(&self, commit: &str, path: &str) -> String {
        let object = format!("{commit}:{path}");
        self.repo.run(&["cat-file", "blob", &object], GIT_LIMIT).unwrap_or_default()
    }

    fn last_commit_of(&self, path: &str) -> Option<String> {
        let args = ["--literal-pathspecs", "log", "-1", "--format=%h", self.revisions, "--", path];
        let commit = self.repo.run(&args, GIT_LIMIT).ok()?.trim().to_owned();
        (!commit.is_empty()).then_some(commit)
    }
}

fn reads_content(rule: &CustomRule, name: &str) -> bool {
    rule.content.is_some() && (rule.path.is_empty() || patterns::selects(&rule.path, name))
}

fn branch_at(project: &Project, repo: &Repo, tip: &str) -> Option<String> {
    let full = repo.run(&["rev-parse", "--symbolic-full-name", tip], GIT_LIMIT).unwrap_or_default();
    let full = full.trim();
    if let Some(branch) = full.strip_prefix("refs/heads/") {
        return Some(branch.to_owned());
    }
    if let Some(tracking) = full.strip_prefix("refs/remotes/")
        && let Some((_remote, branch)) = tracking.split_once('/')
    {
        return Some(branch.to_owned());
    }
    let mut from_ci = BRANCH_VARIABLES.iter().filter_map(|name| project.environment().text(name));
    from_ci.find(|branch| !branch.is_empty())
}

/// Such a branch is older than any rule on new names.
fn is_shared(config: &Config, repo: &Repo, branch: &str) -> bool {
    ["main", "master"].contains(&branch)
        || repo.default_branch("origin").as_deref() == Some(branch)
        || config.protected_branches().any(|glob| patterns::matches(glob, branch))
}
