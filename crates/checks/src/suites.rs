//! Runs the test suites that cover a repository's uncommitted changes.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_base::{debug, text};
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::log::{TestResult, TestRun};
use harnesskit_project::{Project, toolchains};

use crate::checker::extension;
use crate::outcome::{Cause, Outcome, Tested};
use crate::timing::timed;
use crate::tools::{Finished, Invocation, Toolbox};
use crate::tree::Tree;
use crate::{passes, test_line, test_output, test_result};

/// The time for all suites together, unless the config sets one.
const LIMIT: Duration = Duration::from_secs(180);
/// More checkouts than this would make the command line too long.
const MAX_LEFT_OUT: usize = 50;

/// Runs each suite that covers a change, until one fails. With `may_reuse`, one that has passed on
/// this tree is skipped.
pub fn run(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    tree: &Tree,
    may_reuse: bool,
) -> Vec<Tested> {
    let limit = config.timeout("test").unwrap_or(LIMIT);
    let deadline = Instant::now() + limit;
    let test = |package: &Package| {
        if may_reuse && passes::has_passed(project, package, tree) {
            debug!("the tests of {} have passed on this tree", package.path);
            return Some(Outcome::Clean);
        }
        let left = deadline.saturating_duration_since(Instant::now());
        match timed(event, project, "preCommitTest", || test(event, project, package, tree, left)) {
            Some(Outcome::NotChecked(Cause::TimedOut(_))) => {
                Some(Outcome::NotChecked(Cause::TimedOut(limit)))
            }
            outcome => outcome,
        }
    };
    let (chains, mut all) = (covering(project, config, &tree.changed), Vec::new());
    // By folder and command: whether it had any test.
    let mut ran: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for chain in &chains {
        let mut covered_in = None;
        for package in chain {
            let key @ (path, line) = (package.path.as_str(), package.commands["test"].as_str());
            if covered_in.is_some_and(|covered| covered != path) {
                break;
            }
            if let Entry::Vacant(slot) = ran.entry(key) {
                let outcome = test(package);
                slot.insert(outcome.is_some());
                let has_failed = matches!(outcome, Some(Outcome::Problems(_)));
                let place = if path == "." {
                    String::new()
                } else {
                    format!(" in {}", text::one_line(path, 80))
                };
                let name = format!("`{}`{place}", text::one_line(line, 80));
                if let Some(outcome) = outcome {
                    all.push(Tested { name, line: from_root(path, line), job: "test", outcome });
                }
                if has_failed {
                    return all;
                }
            }
            covered_in = covered_in.or(ran[&key].then_some(path));
        }
    }
    all
}

fn from_root(package: &str, line: &str) -> String {
    match shlex::try_quote(package) {
        Ok(folder) if package != "." => format!("cd {folder} && {line}"),
        _ => line.to_owned(),
    }
}

/// For each kind of file in each folder, the packages that may test it, the nearest first.
pub fn covering(project: &Project, config: &Config, files: &[PathBuf]) -> Vec<Vec<Package>> {
    let mut looked_up = BTreeSet::new();
    let is_new =
        |file: &&PathBuf| looked_up.insert((file.parent().map(Path::to_owned), extension(file)));
    let chains = files
        .iter()
        .filter(is_new)
        .filter(|file| project.trusts(file))
        .map(|file| detect::testers(project, config, file));
    chains.filter(|chain| !chain.is_empty()).collect()
}

/// `None` for a package that has no tests yet.
fn test(
    event: &HookEvent,
    project: &Project,
    package: &Package,
    tree: &Tree,
    limit: Duration,
) -> Option<Outcome<String>> {
    let tools = Toolbox::new(project, package);
    let invocation =
        Invocation::of(package, "test")?.with(&leaving_out(package, &tools.folder, tree));
    let outcome = match tools.run(&invocation, &[Path::new(".")], None, limit) {
        Ok(done) => {
            let outcome = read(&done)?;
            if !matches!(outcome, Outcome::NotChecked(_)) {
                add_to_log(event, project, package, outcome == Outcome::Clean, &done.output);
            }
            outcome
        }
        Err(cause) => Outcome::NotChecked(cause),
    };
    passes::note_own(project, package, tree, outcome == Outcome::Clean);
    Some(outcome)
}

fn add_to_log(
    event: &HookEvent,
    project: &Project,
    package: &Package,
    has_passed: bool,
    output: &str,
) {
    let line = &package.commands["test"];
    let run = TestRun {
        runner: test_line::sole_runner(package).unwrap_or_else(|| text::excerpt(line, 80)),
        folder: if package.path == "." { String::new() } else { package.path.clone() },
    };
    let passed = Some(has_passed).filter(|_| !test_output::has_run_none(output));
    let result = test_result::ended(TestResult { run, ..TestResult::default() }, passed, output);
    test_result::add_to_log(event, project, line, result);
}

fn read(done: &Finished) -> Option<Outcome<String>> {
    let output = &done.output;
    let has_failures = test_output::counts_failures(output);
    Some(match done.code {
        Some(0) => Outcome::Clean,
        _ if done.lacks_tool() && !has_failures => Outcome::NotChecked(Cause::Missing),
        _ if test_output::lacks_only_tests(output) => Outcome::NotChecked(Cause::Unseen(
            test_output::stopped_early(output)
                .then(|| "stopped at a package that has no tests. Give that one's runner `--passWithNoTests`.".into())?,
        )),
        // Tests that fail in silence, or crash, have failed all the same.
        _ if output.trim().is_empty() => Outcome::Problems(vec!["It printed nothing.".into()]),
        _ => Outcome::Problems(test_output::excerpt(output)),
    })
}

/// The options that keep the runner out of other checkouts below the package's `folder`.
pub fn leaving_out(package: &Package, folder: &Path, tree: &Tree) -> Vec<String> {
    let inside =
        tree.checkouts.iter().filter_map(|checkout| checkout.strip_prefix(folder).ok()?.to_str());
    let option = || {
        let runner = test_line::sole_runner(package)?;
        toolchains::rows(|toolchain| toolchain.leave_out_options).find(|(name, _)| *name == runner)
    };
    let spelled = |name: &str| {
        Some(option()?.1.replace("{folder}", &name.replace(std::path::MAIN_SEPARATOR, "/")))
    };
    inside.take(MAX_LEFT_OUT).filter_map(spelled).collect()
}
