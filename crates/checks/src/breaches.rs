//! Applies the project's own rules to what has happened: to a call's step, or to a range of commits.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::git::{GitError, Repo};
use harnesskit_base::{files, patterns, text};
use harnesskit_project::Project;
use harnesskit_project::config::{Action, ChangedFile, Config, CustomRule, Requirement};
use harnesskit_timeline::{Access, CallRef, Id, PATIENCE, Timeline, Whereabouts};

use crate::tree::GIT_LIMIT;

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
    let breach = |rule: &&'a CustomRule| {
        let how = if rule.content.is_some() {
            "has got text that the rule forbids"
        } else {
            "was committed, and has been changed"
        };
        let what = format!("{} {how}", text::one_line(file.path, 200));
        Breach { rule, commit: None, path: Some(file.path.to_owned()), what }
    };
    rules.iter().filter(|rule| rule.is_broken_by(file)).map(breach).collect()
}

fn first_breach(requirements: &[Requirement], text: &str) -> Option<String> {
    requirements.iter().find_map(|it| it.breach_by(text.trim(), true))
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
        for rule in rules.iter().filter(|_| !CustomRule::is_gits_own(message)) {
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
    config.custom_rules().find(|rule| rule.is_about_diffs() || !rule.commit_message.is_empty())?;
    let repo = project.repo.as_ref();
    let rules = rules_on(config, repo.and_then(Repo::branch).as_deref());
    let mut timeline =
        Timeline::of(&Whereabouts::of(project).home(), Access::Write, PATIENCE).ok()??;
    let found = timeline.edits_of_call(call, MAX_FILES);
    timeline.commit().ok()?;
    let (step, edited) = found.ok()??;
    let commits = timeline.work_of([&step]).commits;
    drop(timeline);

    let mut breaches = Vec::new();
    for file in edited {
        let after = file.before.as_ref().and_then(|_| files::read(&file.path).ok()?);
        let is_in_history = |repo: &Repo| {
            let args = [
                "--literal-pathspecs",
                "log",
                "-1",
                "--format=%h",
                "--",
                &file.path.to_string_lossy(),
            ];
            repo.run(&args, GIT_LIMIT).is_ok_and(|commit| !commit.is_empty())
        };
        breaches.append(&mut in_file(
            &rules,
            &ChangedFile {
                path: &spelling::for_shell(project.short(&file.path)),
                texts: file.before.as_deref().zip(after.as_deref()),
                was_committed: &|| file.was_tracked && repo.is_some_and(is_in_history),
            },
        ));
    }
    // These bring other people's messages.
    let brings =
        ["cherry-pick", "rebase", "am"].iter().any(|verb| step.says(verb) && !step.says("commit"));
    if let Some((repo, last)) = repo.zip(commits.last()).filter(|_| !brings) {
        let count = format!("-{}", commits.iter().filter(|it| !it.is_amend).count().max(1));
        breaches.append(&mut in_messages(repo, &rules, &[&count, &last.id]).unwrap_or_default());
    }
    Some((step.id, breaches))
}

/// What a range of commits has done against the rules. Files are judged by what it comes to in the end.
/// `base` is `None` for the one commit `tip`.
pub fn of_range<'a>(
    project: &Project,
    config: &'a Config,
    repo: &Repo,
    (base, tip): (Option<&str>, &str),
) -> Result<Vec<Breach<'a>>, GitError> {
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
    if !rules.iter().any(|rule| rule.is_about_diffs()) {
        return Ok(breaches);
    }
    let start = match base {
        Some(base) => repo.run(&["merge-base", base, tip], GIT_LIMIT)?.trim().to_owned(),
        None => format!("{tip}^"),
    };
    let sides: &[&str] =
        if base.is_some() { &[&start, tip] } else { &["--root", "--no-commit-id", tip] };
    let changes =
        repo.run(&[&["diff-tree", "-r", "-z", "-M", "--name-status"], sides].concat(), GIT_LIMIT)?;
    let mut fields = changes.split_terminator('\0');
    while let Some((status, old)) = fields.next().zip(fields.next()) {
        let new = if status.starts_with('R') { fields.next().unwrap_or(old) } else { old };
        let name = |path: &str| spelling::for_shell(project.short(&repo.top.join(Path::new(path))));
        let text = |commit: &str, path: &str| {
            repo.run(&["cat-file", "blob", &format!("{commit}:{path}")], GIT_LIMIT)
                .unwrap_or_default()
        };
        let is_read = |rule: &&CustomRule| {
            rule.content.is_some()
                && (rule.path.is_empty() || patterns::selects(&rule.path, &name(new)))
        };
        let texts = rules.iter().any(is_read).then(|| (text(&start, old), text(tip, new)));
        let texts = texts.as_ref().map(|(before, after)| (before.as_str(), after.as_str()));
        let was_there = status != "A" && old == new;
        let mut found =
            in_file(&rules, &ChangedFile { path: &name(new), texts, was_committed: &|| was_there });
        if old != new {
            found.append(&mut in_file(
                &rules,
                &ChangedFile { path: &name(old), texts: None, was_committed: &|| true },
            ));
        }
        for mut breach in found {
            let args = ["--literal-pathspecs", "log", "-1", "--format=%h", &range, "--", new];
            breach.commit = repo
                .run(&args, GIT_LIMIT)
                .ok()
                .map(|it| it.trim().to_owned())
                .filter(|it| !it.is_empty());
            breaches.push(breach);
        }
    }
    Ok(breaches)
}

fn branch_at(project: &Project, repo: &Repo, tip: &str) -> Option<String> {
    let full = repo.run(&["rev-parse", "--symbolic-full-name", tip], GIT_LIMIT).unwrap_or_default();
    let full = full.trim();
    let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    let from_ci = || {
        BRANCH_VARIABLES
            .iter()
            .find_map(|name| project.environment().text(name).filter(|it| !it.is_empty()))
    };
    full.strip_prefix("refs/heads/").or_else(remote).map(str::to_owned).or_else(from_ci)
}

/// Such a branch is older than any rule on new names.
fn is_shared(config: &Config, repo: &Repo, branch: &str) -> bool {
    ["main", "master"].contains(&branch)
        || repo.default_branch("origin").as_deref() == Some(branch)
        || config.protected_branches().any(|glob| patterns::matches(glob, branch))
}
