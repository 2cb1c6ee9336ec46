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

use super::passes;
use super::tree::Tree;
use crate::after_edit::checker::extension;
use crate::running::result::{Cause, CheckKind, CheckResult, CheckRun};
use crate::running::timing::timed;
use crate::running::tools::{Invocation, ToolOutput, ToolRunner};
use crate::test_runs::{test_line, test_output, test_result};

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
) -> Vec<CheckRun> {
    let limit = config.timeout(CheckKind::Test.name()).unwrap_or(LIMIT);
    let suites =
        Suites { event, project, tree, may_reuse, limit, deadline: Instant::now() + limit };
    let chains = covering(project, config, &tree.changed);
    let mut runs = Vec::new();
    // By folder and command, for each suite that has run.
    let mut had_tests: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for chain in &chains {
        // The nearest folder that has any tests covers the file.
        let mut covered_in = None;
        for package in chain {
            let folder = package.path.as_str();
            if covered_in.is_some_and(|covered| covered != folder) {
                break;
            }
            let key = (folder, package.commands["test"].as_str());
            if let Entry::Vacant(slot) = had_tests.entry(key) {
                let result = suites.check(package);
                slot.insert(result.is_some());
                if let Some(result) = result {
                    let has_failed = matches!(result, CheckResult::Problems(_));
                    runs.push(described(package, result));
                    if has_failed {
                        return runs;
                    }
                }
            }
            if had_tests[&key] {
                covered_in = Some(folder);
            }
        }
    }
    runs
}

/// What the suites of one commit share.
struct Suites<'a> {
    event: &'a HookEvent,
    project: &'a Project,
    tree: &'a Tree,
    may_reuse: bool,
    limit: Duration,
    deadline: Instant,
}

impl Suites<'_> {
    /// `None` for a package that has no tests yet.
    fn check(&self, package: &Package) -> Option<CheckResult<String>> {
        let Self { event, project, tree, .. } = *self;
        if self.may_reuse && passes::has_passed(project, package, tree) {
            debug!("the tests of {} have passed on this tree", package.path);
            return Some(CheckResult::Clean);
        }
        let left = self.deadline.saturating_duration_since(Instant::now());
        let result =
            timed(event, project, passes::SWITCH, || test(event, project, package, tree, left))?;
        Some(result.with_shared_limit(self.limit))
    }
}

fn described(package: &Package, result: CheckResult<String>) -> CheckRun {
    let line = &package.commands["test"];
    let mut name = format!("`{}`", text::one_line(line, 80));
    if package.path != "." {
        name += &format!(" in {}", text::one_line(&package.path, 80));
    }
    CheckRun { name, line: from_root(&package.path, line), kind: CheckKind::Test, result }
}

/// The line that runs `line` in the folder `package`, from the project's root.
pub fn from_root(package: &str, line: &str) -> String {
    match shlex::try_quote(package) {
        Ok(folder) if package != "." => format!("cd {folder} && {line}"),
        _ => line.to_owned(),
    }
}

/// For each kind of file in each folder, the packages that may test it, the nearest first.
pub fn covering(project: &Project, config: &Config, files: &[PathBuf]) -> Vec<Vec<Package>> {
    let mut looked_up = BTreeSet::new();
    let mut chains = Vec::new();
    for file in files {
        if looked_up.insert((file.parent(), extension(file))) && project.trusts(file) {
            chains.push(detect::testers(project, config, file));
        }
    }
    chains.retain(|chain| !chain.is_empty());
    chains
}

/// `None` for a package that has no tests yet.
fn test(
    event: &HookEvent,
    project: &Project,
    package: &Package,
    tree: &Tree,
    limit: Duration,
) -> Option<CheckResult<String>> {
    let tools = ToolRunner::new(project, package);
    let invocation =
        Invocation::of(package, "test")?.with(&leaving_out(package, &tools.folder, tree));
    let result = match tools.run(&invocation, &[Path::new(".")], None, limit) {
        Ok(done) => {
            let result = read(&done)?;
            if !matches!(result, CheckResult::NotChecked(_)) {
                add_to_log(event, project, package, result == CheckResult::Clean, &done.output);
            }
            result
        }
        Err(cause) => CheckResult::NotChecked(cause),
    };
    if result == CheckResult::Clean {
        passes::note_own_pass(project, package, tree);
    } else {
        passes::note_own_failure(project, package);
    }
    Some(result)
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
    let passed = if test_output::has_run_none(output) { None } else { Some(has_passed) };
    let result = test_result::ended(TestResult { run, ..TestResult::default() }, passed, output);
    test_result::add_to_log(event, project, line, result);
}

/// `None` if the runner has failed only for want of tests.
fn read(done: &ToolOutput) -> Option<CheckResult<String>> {
    let output = &done.output;
    if done.code == Some(0) {
        return Some(CheckResult::Clean);
    }
    if done.lacks_tool() && !test_output::counts_failures(output) {
        return Some(CheckResult::NotChecked(Cause::Missing));
    }
    if test_output::lacks_only_tests(output) {
        if !test_output::stopped_early(output) {
            return None;
        }
        let reason =
            "stopped at a package that has no tests. Give that one's runner `--passWithNoTests`.";
        return Some(CheckResult::NotChecked(Cause::Unseen(reason.into())));
    }
    // Tests that fail in silence, or crash, have failed all the same.
    if output.trim().is_empty() {
        return Some(CheckResult::Problems(vec!["It printed nothing.".into()]));
    }
    Some(CheckResult::Problems(test_output::excerpt(output)))
}

/// The options that keep the runner out of other checkouts below the package's `folder`.
pub fn leaving_out(package: &Package, folder: &Path, tree: &Tree) -> Vec<String> {
    let inside =
        tree.checkouts.iter().filter_map(|checkout| checkout.strip_prefix(folder).ok()?.to_str());
    inside.take(MAX_LEFT_OUT).filter_map(|name| leave_out_option(package, name)).collect()
}

fn leave_out_option(package: &Package, folder: &str) -> Option<String> {
    let runner = test_line::sole_runner(package)?;
    let (_, option) = toolchains::rows(|toolchain| toolchain.leave_out_options)
        .find(|(name, _)| *name == runner)?;
    Some(option.replace("{folder}", &folder.replace(std::path::MAIN_SEPARATOR, "/")))
}
