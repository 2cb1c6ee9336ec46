//! Stops a commit whose tests fail.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use harnesskit_hook::{Event, Hook, Reply, Tool};
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::git::{Change, Repo};
use harnesskit_project::{Project, files, records, text};
use harnesskit_shell::Place;

use super::Answer;
use crate::checks::problem::MAX_LINES;
use crate::checks::state;
use crate::checks::tools::{Finished, Toolbox};
use crate::{disk, record};

const LIMIT: Duration = Duration::from_secs(180);
const GIT_LIMIT: Duration = Duration::from_secs(20);

/// How the common runners start or end the line that names a failed test.
const FAILURE_STARTS: &[&str] = &[
    "FAILED ", "FAIL ", "FAIL: ", "ERROR ", "ERROR: ", "--- FAIL", "● ", "✖ ", "× ", "not ok ",
    "(fail) ", "rspec ./",
];
const FAILURE_ENDS: &[&str] = &[" FAILED", "<<< FAILURE!", "<<< ERROR!"];

pub fn main() -> ExitCode {
    let hook = Hook::new(
        "pre-commit-test",
        "PreToolUse",
        "Runs the changed packages' tests before a commit.",
    );
    super::run(hook, |event, project| match event.tool()? {
        Tool::Shell { command, .. }
            if command.contains("commit") && event.name().is_none_or(|it| it == "PreToolUse") =>
        {
            before_commit(event, project, &command)
        }
        _ => Ok(Reply::default()),
    })
}

fn before_commit(event: &Event, project: &Project, command: &str) -> Answer {
    let script = harnesskit_shell::read(command, &disk::shell_start(project));
    let here = script.commands.iter().filter(|command| command.place == Place::Local);
    let mut folders: Vec<PathBuf> = here
        .filter_map(harnesskit_guard::commits)
        .filter_map(|it| Path::new(it.literal()?).canonicalize().ok())
        .collect();
    folders.dedup();
    let mut reply = Reply::default();
    for folder in folders {
        // The commit may land in another worktree, which has its own files to test.
        let project = Project::find(&folder);
        let config = project.config();
        let Some(repo) = project
            .repo
            .as_ref()
            .filter(|repo| config.runs("preCommitTest") && project.root.starts_with(&repo.top))
        else {
            continue;
        };
        let (packages, tree) = changed(&project, &config, repo)?;
        let (start, limit) = (Instant::now(), config.timeout("test").unwrap_or(LIMIT));
        for package in packages {
            let Some(line) = package.commands.get("test") else { continue };
            let passed = state::shared(&project, &format!("passed {} {line}", package.path));
            if state::read::<u64>(&passed) == tree {
                continue;
            }
            let name =
                format!("`{}` in {}", text::one_line(line, 80), text::one_line(&package.path, 80));
            let left =
                Duration::from_secs(limit.as_secs().saturating_sub(start.elapsed().as_secs()));
            let run = || Toolbox::new(&project, &package).run(line, None, left);
            match record::timed(event, &project, "preCommitTest", run) {
                Ok(done) if has_passed(&done) => {
                    state::update(&passed, |known: &mut u64| *known = tree)?
                }
                Ok(done) => return Ok(Reply::block(failure(&name, &done.output))),
                Err(trouble) => {
                    let notice =
                        state::once(&project, &record::session_id(event), &name, "test", &trouble);
                    reply = notice
                        .iter()
                        .fold(reply, |reply, text| reply.tell_model(text).tell_user(text));
                }
            }
        }
    }
    Ok(reply)
}

/// The packages with uncommitted changes, and a digest of the tree that their tests would see.
fn changed(
    project: &Project,
    config: &Config,
    repo: &Repo,
) -> Result<(Vec<Package>, u64), &'static str> {
    let status = repo
        .run(&["status", "--porcelain", "-z", "--no-renames", "-uall"], GIT_LIMIT)
        .map_err(|_| "git status gave no answer")?;
    let mut tree = repo.run(&["rev-parse", "HEAD"], GIT_LIMIT).unwrap_or_default();
    let mut changes = Change::parse(&status);
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    let mut packages = BTreeMap::new();
    let mut looked_up = std::collections::BTreeSet::new();
    for change in changes {
        let file = repo.top.join(&change.file);
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        // An untracked file that is not source is most often what the last test run left behind.
        if !records::is_code(&change.file) || (change.is_untracked() && !detect::is_source(&file)) {
            continue;
        }
        let content = files::read_bytes(&file).ok().flatten().unwrap_or_default();
        tree += &format!("{}\0{}\0", change.path, files::digest(&content));
        if looked_up.insert((file.parent().map(Path::to_owned), extension)) {
            packages.extend(
                detect::owner(project, config, &file)
                    .map(|it| ((it.path.clone(), it.commands.get("test").cloned()), it)),
            );
        }
    }
    Ok((packages.into_values().collect(), files::digest(tree.as_bytes())))
}

/// A package that has no tests yet has none that fail.
fn has_passed(done: &Finished) -> bool {
    let found_none =
        ["No test files found", "No tests found"].iter().any(|sign| done.output.contains(sign));
    done.code == Some(0)
        || found_none
        || (done.code == Some(5) && done.output.to_lowercase().contains("no tests ran"))
}

fn failure(name: &str, output: &str) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let names_test = |line: &&str| {
        FAILURE_STARTS.iter().any(|it| line.starts_with(it))
            || FAILURE_ENDS.iter().any(|it| line.ends_with(it))
    };
    let mut shown: Vec<&str> =
        lines.iter().copied().filter(names_test).take(MAX_LINES / 2).collect();
    let tail = lines.iter().rev().filter(|line| !names_test(line)).take(if shown.is_empty() {
        MAX_LINES - 2
    } else {
        6
    });
    shown.extend(tail.collect::<Vec<_>>().into_iter().rev());
    let shown: String = shown.iter().map(|line| text::one_line(line, 200) + "\n").collect();
    format!(
        "HarnessKit blocked this commit (pre-commit-test): {name} fails.\n{shown}Mend the code or the test, then commit again."
    )
}
