//! Runs the gates that the config puts before a commit, a push, a pull request or the end of a turn.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::{debug, text};
use harnesskit_effects::git;
use harnesskit_guard::unsaved;
use harnesskit_hook::HookEvent;
use harnesskit_project::config::{Config, Gate, Handover};
use harnesskit_project::{Project, log, progress};
use harnesskit_shell::{Command, Script, listed};
use harnesskit_timeline::{Blame, Whereabouts};

use crate::outcome::{Cause, Outcome, Tested};
use crate::passes::Names;
use crate::test_result::{self, Ran};
use crate::timing::timed;
use crate::tools::{Finished, Invocation, Toolbox};
use crate::tree::{GIT_LIMIT, Tree, read_timeline};
use crate::{test_line, test_output};

/// The time for all gates of one handover, unless the config sets one. With that of the tests, it is
/// less than the client gives the hook.
const LIMIT: Duration = Duration::from_secs(300);

/// Work that is about to leave the session.
pub struct Occasion<'a> {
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
pub fn run(occasion: &Occasion) -> Vec<Tested> {
    let Occasion { project, config, handover, .. } = *occasion;
    let limit = config.timeout("gate").unwrap_or(LIMIT);
    let deadline = Instant::now() + limit;
    let mut all = Vec::new();
    for gate in config.gates().filter(|gate| gate.before.contains(&handover)) {
        // An earlier gate may have changed files.
        let outcome = match Tree::of(project) {
            Some(tree) => occasion.pass(gate, &tree, deadline),
            None if project.repo.is_none() => {
                occasion.pass(gate, &Tree::without_git(project), deadline)
            }
            None => Outcome::NotChecked(Cause::Unseen(
                "did not run, since `git status` gave no answer.".into(),
            )),
        };
        let outcome = match outcome {
            Outcome::NotChecked(Cause::TimedOut(_)) => Outcome::NotChecked(Cause::TimedOut(limit)),
            Outcome::Problems(lines) => Outcome::Problems(
                lines
                    .into_iter()
                    .chain(gate.why.iter().map(|why| text::one_line(why, 200)))
                    .collect(),
            ),
            outcome => outcome,
        };
        let has_failed = matches!(outcome, Outcome::Problems(_));
        all.push(Tested {
            name: format!("the gate {}", text::code(&gate.run, 80)),
            line: gate.run.clone(),
            job: "gate",
            outcome,
        });
        if has_failed {
            break;
        }
    }
    all
}

impl Occasion<'_> {
    fn concerns(&self, gate: &Gate, path: &Path) -> bool {
        let name = spelling::for_shell(self.project.short(path));
        let is_note = [progress::PROGRESS, progress::FEATURES].contains(&name.as_str());
        gate.covers(&name) && !unsaved::is_ours(&name) && !(is_note && gate.paths.is_empty())
    }

    fn pass(&self, gate: &Gate, tree: &Tree, deadline: Instant) -> Outcome<String> {
        let (project, names) = (self.project, Names::of_line(&gate.run, &self.project.root));
        let concerns = |path: &Path| self.concerns(gate, path);
        // In `make check && git push`, the push waits for the line's own run.
        let waits = self.script.commands.get(self.earlier).is_some_and(|it| it.decides_status);
        if waits && names.is_among(&test_line::units_in(self.script, self.earlier)) {
            return Outcome::Clean;
        }
        let is_always_due = gate.paths.is_empty() && self.handover != Handover::Stop;
        let is_due = is_always_due
            || self.changed(tree).is_none_or(|changed| changed.iter().any(|path| concerns(path)));
        let outcome = if !is_due || names.has_passed(project, tree, &concerns) {
            debug!("the gate has passed on this tree, or is about other files");
            Outcome::Clean
        } else {
            timed(self.event, project, "gate", || self.start(gate, &names, tree, deadline))
        };
        outcome.unless(self.doubt(gate, tree))
    }

    fn start(
        &self,
        gate: &Gate,
        names: &Names,
        before: &Tree,
        deadline: Instant,
    ) -> Outcome<String> {
        let project = self.project;
        let left = deadline.saturating_duration_since(Instant::now());
        let invocation = Invocation::Line(gate.run.clone());
        let done = match Toolbox::at(project, ".").run(&invocation, &[Path::new(".")], None, left) {
            Ok(done) if done.lacks_tool() && !test_output::counts_failures(&done.output) => {
                Err(Cause::Missing)
            }
            Ok(done) if done.code.is_none() => Err(done.failure()),
            done => done,
        };
        let done = match done {
            Ok(done) => done,
            Err(cause) => return Outcome::NotChecked(cause),
        };
        self.log_tests(gate, &done);
        if done.code != Some(0) {
            names.note_own(project, None);
            let mut lines = test_output::excerpt(&done.output);
            lines.extend(lines.is_empty().then(|| "It printed nothing.".to_owned()));
            return Outcome::Problems(lines);
        }
        let after = Tree::of(project).unwrap_or_else(|| Tree::without_git(project));
        names.note_own(project, after.place);
        match &self.rewritten(before, &after)[..] {
            [] => Outcome::Clean,
            _ if self.handover == Handover::Stop => Outcome::Clean,
            files => Outcome::Problems(vec![format!(
                "It has changed {}. That has to be committed too.",
                text::few(files)
            )]),
        }
    }

    fn log_tests(&self, gate: &Gate, done: &Finished) {
        let script = test_line::read_in(&gate.run, &self.project.root);
        let ran = Ran {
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
        let here = Whereabouts::of(self.project);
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
        let commits = |command| matches!(git::handover(command), Some((Handover::Commit, _)));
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
            let stages = |command: &Command| {
                git::split(command).is_some_and(|(_, verb, args)| {
                    verb == "add"
                        || (verb == "commit" && (args.has("-a --all") || !args.operands.is_empty()))
                })
            };
            let partly = tree
                .status
                .iter()
                .filter(|it| it.is_tracked() && it.staged != b' ' && it.unstaged != b' ');
            let files =
                partly.map(|it| top.join(&it.file)).filter(|path| self.concerns(gate, path));
            let names: Vec<String> = files.map(|path| self.project.name(&path)).collect();
            let is_partial = !names.is_empty() && !self.script.commands.iter().any(stages);
            let reason = format!(
                "has passed on {}, but an older version is staged, and this commit takes that.",
                text::few(&names)
            );
            return is_partial.then_some(Cause::Unseen(reason));
        }
        if earlier.iter().any(commits) {
            return None;
        }
        let uncommitted = tree.status.iter().map(|entry| top.join(&entry.file));
        let uncommitted =
            uncommitted.filter(|path| tree.changed.contains(path) && self.concerns(gate, path));
        let names: Vec<String> = uncommitted.map(|path| self.project.name(&path)).collect();
        let noun = self.handover.noun();
        (!names.is_empty()).then(|| {
            Cause::Unseen(format!(
                "has passed with uncommitted changes to {}, which are no part of this {noun}.",
                text::few(&names)
            ))
        })
    }

    /// The files that this handover is about. `None` if that is not known.
    fn changed(&self, tree: &Tree) -> Option<Vec<PathBuf>> {
        if self.handover == Handover::Stop && tree.place.is_some() {
            return Some(self.changed_in_turn(tree));
        }
        let repo = self.project.repo.as_ref()?;
        let mut changed: Vec<PathBuf> =
            tree.status.iter().map(|it| repo.top.join(&it.file)).collect();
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
        let Some(timeline) = read_timeline(&Whereabouts::of(self.project)) else {
            return Vec::new();
        };
        let session = log::session_id(self.event);
        let turn =
            timeline.turns().into_iter().rfind(|turn| turn.session == session).unwrap_or_default();
        let (mut files, ignored) = (timeline.work_of(turn.calls()).files, timeline.ignored());
        // What a program leaves behind is no edit, unless the call has named it.
        files.retain(|it| {
            !ignored.has(it) && (!tree.is_loose(&it.path) || it.blame == Blame::Named)
        });
        files.into_iter().map(|change| change.path).collect()
    }
}

/// Whether git is to put other commits' files into the worktree.
fn brings_files(command: &Command) -> bool {
    git::split(command).is_some_and(|(_, verb, args)| {
        listed("merge pull rebase cherry-pick revert am apply", verb)
            || (listed("checkout switch", verb) && !args.has("-b -c --create"))
    })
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
