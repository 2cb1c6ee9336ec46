//! What each preset makes of past calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_base::text;
use harnesskit_guard::{Basis, Finding, Guard, RULES};
use harnesskit_hook::{Call, HookEvent, Operation};
use harnesskit_project::Project;
use harnesskit_project::config::{Action, Config, Preset};
use harnesskit_shell::Start;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::output::{self, say};
use crate::system_facts::{self, SystemFacts};

const MAX_HITS: usize = 1000;
const MAX_SHOWN: usize = 15;
const MAX_PLACES: usize = 500;

/// A custom rule goes by the call alone.
fn basis(rule: &str) -> Basis {
    RULES.iter().find(|known| known.id == rule).map_or(Basis::Call, |known| known.basis)
}

/// Makes a call that ran in `cwd`, in a project at `start` that is gone, name `root` instead.
fn relocate(call: &mut Call, start: &Path, cwd: &Path, root: &Path) {
    let root = root.to_string_lossy();
    for operation in &mut call.operations {
        let (text, is_shell) = match operation {
            Operation::Run { command, .. } | Operation::RunPowerShell { command, .. } => {
                (command, true)
            }
            Operation::Change { path, .. }
            | Operation::Read { path }
            | Operation::Search { path, .. } => (path, false),
            _ => continue,
        };
        // The way up from `cwd` has no space in it, as the stand-in's own path may.
        let inside = cwd.strip_prefix(start).ok().filter(|_| is_shell && root.contains(' '));
        let up = inside.map(|inside| "./".to_owned() + &"../".repeat(inside.iter().count()));
        let stand_in = up.as_deref().unwrap_or(&root);
        *text = text.replace(&*start.to_string_lossy(), stand_in.trim_end_matches('/'));
    }
}

/// Where a session started.
pub(super) struct Origin {
    pub(super) folder: PathBuf,
    /// Deleted, or on another machine. This project then stands in for it.
    is_gone: bool,
}

impl Origin {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_gone: !folder.is_dir() }
    }
}

/// What came of judging one call.
pub(super) struct Judged {
    pub(super) project: &'static Project,
    /// What this project's own config does about it, and under which rule, unless that is PASS.
    pub(super) verdict: Option<(Action, String)>,
}

/// A folder that calls ran in. It keeps git's answers from one call to the next.
struct Place {
    project: &'static Project,
    facts: SystemFacts<'static>,
    start: Start,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    command: String,
    rule: String,
    verdicts: BTreeMap<Preset, Action>,
    rests_on_todays_state: bool,
    count: u64,
    session_id: Option<String>,
    time: Option<String>,
}

pub(super) struct Verdicts<'a> {
    project: &'a Project,
    config: &'a Config,
    places: BTreeMap<PathBuf, Place>,
    /// Those that have been asked about.
    destinations: BTreeSet<String>,
    calls: usize,
    by_state: usize,
    counts: BTreeMap<(Preset, Action), u64>,
    hits: BTreeMap<(String, String), Hit>,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(project: &'a Project, config: &'a Config) -> Self {
        Self {
            project,
            config,
            places: BTreeMap::new(),
            destinations: BTreeSet::new(),
            calls: 0,
            by_state: 0,
            counts: BTreeMap::new(),
            hits: BTreeMap::new(),
        }
    }

    /// Judges a call that ran in `cwd`, and changes it to what was judged. One that has been
    /// met before no longer `counts`.
    pub(super) fn judge(
        &mut self,
        event: &mut HookEvent,
        origin: &Origin,
        cwd: &Path,
        time: Option<&str>,
        counts: bool,
    ) -> Judged {
        let (root, start, is_gone) = (&self.project.root, &origin.folder, origin.is_gone);
        let typed = event.call.command().map(str::to_owned);
        if is_gone {
            relocate(&mut event.call, start, cwd, root);
        }
        let cwd = cwd
            .strip_prefix(start)
            .ok()
            .filter(|_| is_gone)
            .map_or(cwd.to_owned(), |inside| root.join(inside));
        let cwd = if self.places.len() < MAX_PLACES || self.places.contains_key(&cwd) {
            cwd
        } else {
            root.clone()
        };
        let place = self.places.entry(cwd).or_insert_with_key(|cwd| {
            // There are few of them, and they are needed until the program ends.
            let project: &Project = Box::leak(Box::new(Project::find(cwd)));
            Place {
                project,
                facts: SystemFacts::new(project, None),
                start: system_facts::shell_start(project),
            }
        });
        place.facts.restart();
        let verdict = Guard::new(&place.facts, self.config, &place.start)
            .explaining()
            .judge_call(&event.call);
        let findings: Vec<&Finding> = verdict
            .findings
            .iter()
            .filter(|it| it.exception.is_none() && basis(it.rule) != Basis::Sessions)
            // The call has run, so its destination would be known from then on.
            .filter(|it| {
                it.destination.as_ref().is_none_or(|name| self.destinations.insert(name.clone()))
            })
            .collect();
        let mut spoken: Vec<&Finding> =
            findings.iter().copied().filter(|finding| finding.action != Action::Pass).collect();
        spoken.sort_by_key(|finding| std::cmp::Reverse(finding.action));
        let verdict = spoken.first().map(|first| (first.action, first.rule.to_owned()));
        let judged = Judged { project: place.project, verdict };
        if !counts {
            return judged;
        }
        let action = |preset: Preset, it: &Finding| {
            preset.action(it.rule).unwrap_or(it.action).min(it.ceiling)
        };
        self.calls += 1;
        self.by_state += usize::from(
            place.facts.restart() || findings.iter().any(|it| basis(it.rule) == Basis::Repository),
        );
        if let Some(first) = findings.iter().max_by_key(|it| action(Preset::Beginner, it)) {
            let strictest = |preset: &Preset| {
                (
                    *preset,
                    findings.iter().map(|it| action(*preset, it)).max().unwrap_or(Action::Pass),
                )
            };
            let verdicts: BTreeMap<Preset, Action> = Preset::ALL.iter().map(strictest).collect();
            verdicts.iter().for_each(|(preset, action)| {
                *self.counts.entry((*preset, *action)).or_default() += 1
            });
            let command = match typed {
                Some(command) => text::one_line(&harnesskit_shell::outline(&command), 200),
                _ => text::one_line(first.command.as_deref().unwrap_or_default(), 200),
            };
            let (key, rests_on_todays_state) =
                ((first.rule.to_owned(), command.clone()), basis(first.rule) == Basis::Repository);
            if self.hits.len() < MAX_HITS || self.hits.contains_key(&key) {
                let (rule, session_id, time) =
                    (key.0.clone(), event.session_id.clone(), time.map(str::to_owned));
                self.hits
                    .entry(key)
                    .or_insert(Hit {
                        command,
                        rule,
                        verdicts,
                        rests_on_todays_state,
                        count: 0,
                        session_id,
                        time,
                    })
                    .count += 1;
            }
        }
        judged
    }

    fn count(&self, preset: Preset, action: Action) -> u64 {
        self.counts.get(&(preset, action)).copied().unwrap_or(0)
    }

    /// The strictest first.
    fn hits(&self) -> Vec<&Hit> {
        let mut hits: Vec<&Hit> = self.hits.values().collect();
        hits.sort_by_key(|hit| {
            std::cmp::Reverse((hit.verdicts.values().rev().copied().collect::<Vec<_>>(), hit.count))
        });
        hits
    }

    pub(super) fn json(&self) -> Value {
        let counts = |preset| {
            [Action::Block, Action::Ask, Action::Warn]
                .map(|action| (action, self.count(preset, action)))
        };
        let presets: BTreeMap<_, _> =
            Preset::ALL.iter().map(|preset| (preset, BTreeMap::from(counts(*preset)))).collect();
        json!({"calls": self.calls, "presets": presets, "restOnTodaysState": self.by_state, "hits": self.hits()})
    }

    pub(super) fn show(&self, transcripts: usize) {
        say!("{} in {}\n", text::count(self.calls, "call"), text::count(transcripts, "transcript"));
        let row = |preset: &Preset| {
            [
                preset.to_string(),
                self.count(*preset, Action::Block).to_string(),
                self.count(*preset, Action::Ask).to_string(),
                self.count(*preset, Action::Warn).to_string(),
            ]
        };
        output::table(
            &[["", "BLOCK", "ASK", "WARN"].map(String::from)]
                .into_iter()
                .chain(Preset::ALL.iter().map(row))
                .collect::<Vec<_>>(),
        );
        let row = |hit: &&Hit| {
            let [beginner, intermediate, advanced] =
                [0, 1, 2].map(|at| hit.verdicts[&Preset::ALL[at]].to_string());
            [
                beginner,
                intermediate,
                advanced,
                format!("{}{}", hit.rule, if hit.rests_on_todays_state { "*" } else { "" }),
                format!("{}x {}", hit.count, text::clip(&hit.command, 70)),
            ]
        };
        if !self.hits.is_empty() {
            let head = ["beginner", "intermediate", "advanced", "rule", "call"].map(String::from);
            say!("");
            output::table(
                &[head]
                    .into_iter()
                    .chain(self.hits().iter().take(MAX_SHOWN).map(row))
                    .collect::<Vec<_>>(),
            );
            output::more(self.hits.len(), MAX_SHOWN)
                .iter()
                .for_each(|more| say!("{more}; --json lists them"));
        }
        if self.by_state > 0 {
            say!(
                "\n* The verdict on {}, passes among them, rests on today's state of the repository, not on how it was then.",
                text::count(self.by_state, "call")
            );
        }
    }
}
