//! Runs the gates that the config puts before a commit, a push, a pull request or the end of a turn.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::{debug, text};
use harnesskit_effects::git::{self, Parsed};
use harnesskit_guard::unsaved;
use harnesskit_hook::HookEvent;
use harnesskit_project::config::{Config, Gate, Handover};
use harnesskit_project::{Project, log, progress};
use harnesskit_shell::{Command, Script, listed};
use harnesskit_timeline::{Blame, ProjectLocation};

use super::passes::RunKeys;
use super::tree::{GIT_LIMIT, Tree, read_timeline};
use crate::running::result::{Cause, CheckKind, CheckResult, CheckRun};
use crate::running::timing::timed;
use crate::running::tools::{Invocation, ToolOutput, ToolRunner};
use crate::test_runs::test_result::{self, FinishedLine};
use crate::test_runs::{test_line, test_output};

/// The time for all gates of one handover, unless the config sets one. With that of the tests, it is
/// less than the client gives the hook.
const LIMIT: Duration = Duration::from_secs(300);

/// Work that is about to leave the session.
pub struct HandoverContext<'a> {
    /// The call, or the end of the turn.
    pub event: &'a HookEvent,
    /// The project in which it happens.
    pub project: &'a Project,
    /// That project's config.
    pub config: &'a Config,
    /// How the work leaves.
    pub handover: Handover,
    /// The line that does it. It is empty for the end of a turn, or for an MCP tool.
    pub script: &'a Script,
    /// How many of the line's commands come before.
    pub earlier: usize,
    /// The files that those are known to write.
    pub written: &'a [PathBuf],
}

/// Runs each gate that is due, until one fails.
pub fn run(context: &HandoverContext) -> Vec<CheckRun> {
    let HandoverContext { config, handover, .. } = *context;
    let limit = config.timeout(CheckKind::Gate.name()).unwrap_or(LIMIT);
    let deadline = Instant::now() + limit;
    let mut runs = Vec::new();
    for gate in config.gates().filter(|gate| gate.before.contains(&handover)) {
        let mut result = context.check(gate, deadline).with_shared_limit(limit);
        if let CheckResult::Problems(lines) = &mut result
            && let Some(why) = &gate.why
        {
            lines.push(text::one_line(why, 200));
        }
        let has_failed = matches!(result, CheckResult::Problems(_));
        runs.push(CheckRun {
            name: format!("the gate {}", text::code(&gate.run, 80)),
            line: gate.run.clone(),
            kind: CheckKind::Gate,
            result,
        });
        if has_failed {
            break;
        }
    }
    runs
}

impl HandoverContext<'_> {
    fn concerns(&self, gate: &Gate, path: &Path) -> bool {
        let name = spelling::for_shell(self.project.short(path));
        let is_note = [progress::PROGRESS, progress::FEATURES].contains(&name.as_str());
        gate.covers(&name) && !unsaved::is_ours(&name) && !(is_note && gate.paths.is_empty())
    }

    /// Runs the gate, unless it is not due or has passed on these files.
    fn check(&self, gate: &Gate, deadline: Instant) -> CheckResult<String> {
        let project = self.project;
        // An earlier gate may have changed files, so each looks at the tree anew.
        let tree = match Tree::of(project) {
            Some(tree) => tree,
            None if project.repo.is_none() => Tree::without_git(project),
            None => {
                let reason = "did not run, since `git status` gave no answer.";
                return CheckResult::NotChecked(Cause::Unseen(reason.into()));
            }
        };
        let keys = RunKeys::of_line(&gate.run, &project.root);
        // In `make check && git push`, the push waits for the line's own run.
        let waits = self.script.commands.get(self.earlier).is_some_and(|own| own.decides_status);
        if waits && keys.is_among(&test_line::units_in(self.script, self.earlier)) {
            return CheckResult::Clean;
        }
        let result = if !self.is_due(gate, &tree)
            || keys.has_passed(project, &tree, &|path| self.concerns(gate, path))
        {
            debug!("the gate has passed on this tree, or is about other files");
            CheckResult::Clean
        } else {
            timed(self.event, project, "gate", || self.start(gate, &keys, &tree, deadline))
        };
        result.unless(self.doubt(gate, &tree))
    }

    fn is_due(&self, gate: &Gate, tree: &Tree) -> bool {
        if gate.paths.is_empty() && self.handover != Handover::Stop {
            return true;
        }
        self.changed(tree)
            .is_none_or(|changed| changed.iter().any(|path| self.concerns(gate, path)))
    }

    fn start(
        &self,
        gate: &Gate,
        keys: &RunKeys,
        before: &Tree,
        deadline: Instant,
    ) -> CheckResult<String> {
        let project = self.project;
        let left = deadline.saturating_duration_since(Instant::now());
        let invocation = Invocation::Line(gate.run.clone());
        let done =
            match ToolRunner::at(project, ".").run(&invocation, &[Path::new(".")], None, left) {
                Ok(done) => done,
                Err(cause) => return CheckResult::NotChecked(cause),
            };
        if done.lacks_tool() && !test_output::counts_failures(&done.output) {
            return CheckResult::NotChecked(Cause::Missing);
        }
        if done.code.is_none() {
            return CheckResult::NotChecked(done.failure());
        }
        self.log_tests(gate, &done);
        if done.code != Some(0) {
            keys.note_own(project, None);
            let mut lines = test_output::excerpt(&done.output);
            if lines.is_empty() {
                lines.push("It printed nothing.".to_owned());
            }
            return CheckResult::Problems(lines);
        }
        let after = Tree::of(project).unwrap_or_else(|| Tree::without_git(project));
        keys.note_own(project, after.place);
        let rewritten = self.rewritten(before, &after);
        if rewritten.is_empty() || self.handover == Handover::Stop {
            return CheckResult::Clean;
        }
        let files = text::few(&rewritten);
        CheckResult::Problems(vec![format!(
            "It has changed {files}. That has to be committed too."
        )])
    }

    fn log_tests(&self, gate: &Gate, done: &ToolOutput) {
        let script = test_line::read_in(&gate.run, &self.project.root);
        let ran = FinishedLine {
            line: &gate.run,
            script: &script,
            has_failed: done.code != Some(0),
            output: &done.output,
        };
        if let Some(result) = test_result::of_line(self.project, self.config, &ran) {
            test_result::add_to_log(self.event, self.project, &gate.run, result);
        }
    }

    /// The files for git that a gate has written, as a formatter or a generator does.
    fn rewritten(&self, before: &Tree, after: &Tree) -> Vec<String> {
        let here = ProjectLocation::of(self.project);
        let changes =
            before.place.and_then(|place| read_timeline(&here)?.changes_since(&here.top, place));
        let paths = changes.iter().flatten().map(|change| &change.path);
        let is_listed =
            |path: &Path| after.status.iter().any(|entry| here.top.join(&entry.file) == path);
        paths
            .filter(|path| is_listed(path) && !after.is_loose(path))
            .map(|path| self.project.name(path))
            .collect()
    }

    /// Why a pass says nothing about what leaves, if it does not.
    fn doubt(&self, gate: &Gate, tree: &Tree) -> Option<Cause> {
        if self.handover == Handover::Stop {
            return None;
        }
        let earlier = &self.script.commands[..self.earlier];
        if self.written.iter().any(|path| self.concerns(gate, path))
            || earlier.iter().any(brings_files)
        {
            return Some(Cause::Unseen(
                "has run before the edits that this line makes. Make those in a call of their own."
                    .into(),
            ));
        }
        let top = &self.project.repo.as_ref()?.top;
        if self.handover == Handover::Commit {
            self.older_version_staged(gate, tree, top)
        } else if earlier.iter().any(is_commit) {
            None
        } else {
            self.uncommitted_changes(gate, tree, top)
        }
    }

    fn older_version_staged(&self, gate: &Gate, tree: &Tree, top: &Path) -> Option<Cause> {
        let partly_staged = tree
            .status
            .iter()
            .filter(|entry| entry.is_tracked() && entry.staged != b' ' && entry.unstaged != b' ');
        let names = self.names_for(gate, partly_staged.map(|entry| top.join(&entry.file)));
        if names.is_empty() || self.script.commands.iter().any(stages_files) {
            return None;
        }
        Some(Cause::Unseen(format!(
            "has passed on {}, but an older version is staged, and this commit takes that.",
            text::few(&names)
        )))
    }

    fn uncommitted_changes(&self, gate: &Gate, tree: &Tree, top: &Path) -> Option<Cause> {
        let listed = tree.status.iter().map(|entry| top.join(&entry.file));
        let names = self.names_for(gate, listed.filter(|path| tree.changed.contains(path)));
        if names.is_empty() {
            return None;
        }
        Some(Cause::Unseen(format!(
            "has passed with uncommitted changes to {}, which are no part of this {}.",
            text::few(&names),
            self.handover.noun()
        )))
    }

    /// The names of those `files` that the gate is about.
    fn names_for(&self, gate: &Gate, files: impl Iterator<Item = PathBuf>) -> Vec<String> {
        files
            .filter(|path| self.concerns(gate, path))
            .map(|path| self.project.name(&path))
            .collect()
    }

    /// The files that this handover is about. `None` if that is not known.
    fn changed(&self, tree: &Tree) -> Option<Vec<PathBuf>> {
        if self.handover == Handover::Stop && tree.place.is_some() {
            return Some(self.changed_in_turn(tree));
        }
        let repo = self.project.repo.as_ref()?;
        let mut changed: Vec<PathBuf> =
            tree.status.iter().map(|entry| repo.top.join(&entry.file)).collect();
        let known = match self.handover {
            Handover::Commit | Handover::Stop => return Some(changed),
            Handover::Push => "--remotes".to_owned(),
            Handover::Pr => base_of_pull_request(repo)?,
        };
        let args = [
            "log",
            "-z",
            "--format=",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "HEAD",
            "--not",
            &known,
            "--",
        ];
        let names = repo.run(&args, GIT_LIMIT).ok()?;
        changed.extend(
            names.split('\0').filter(|name| !name.is_empty()).map(|name| repo.top.join(name)),
        );
        Some(changed)
    }

    fn changed_in_turn(&self, tree: &Tree) -> Vec<PathBuf> {
        let Some(timeline) = read_timeline(&ProjectLocation::of(self.project)) else {
            return Vec::new();
        };
        let session = log::session_id(self.event);
        // A session with no turn on record has changed nothing.
        let turn =
            timeline.turns().into_iter().rfind(|turn| turn.session == session).unwrap_or_default();
        let mut files = timeline.work_of(turn.calls()).files;
        let ignored = timeline.ignored();
        // What a program leaves behind is no edit, unless the call has named it.
        files.retain(|change| {
            !ignored.has(change) && (!tree.is_loose(&change.path) || change.blame == Blame::Named)
        });
        files.into_iter().map(|change| change.path).collect()
    }
}

/// Whether git is to put other commits' files into the worktree.
fn brings_files(command: &Command) -> bool {
    let Some(Parsed { verb, args, .. }) = git::parse(command) else { return false };
    listed("merge pull rebase cherry-pick revert am apply", verb)
        || (listed("checkout switch", verb) && !args.has("-b -c --create"))
}

fn stages_files(command: &Command) -> bool {
    let Some(Parsed { verb, args, .. }) = git::parse(command) else { return false };
    verb == "add" || (verb == "commit" && (args.has("-a --all") || !args.operands.is_empty()))
}

fn is_commit(command: &Command) -> bool {
    matches!(git::handover(command), Some((Handover::Commit, _)))
}

/// The ref that a pull request is most likely opened against.
fn base_of_pull_request(repo: &Repo) -> Option<String> {
    let default = repo.default_branch("origin").map(|name| format!("origin/{name}"));
    let mut names = default
        .into_iter()
        .chain(["origin/main", "origin/master", "main", "master"].map(String::from));
    names.find(|name| {
        Some(name) != repo.branch().as_ref()
            && repo.run(&["rev-parse", "--verify", "--quiet", name], GIT_LIMIT).is_ok()
    })
}
