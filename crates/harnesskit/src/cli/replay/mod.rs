//! `harnesskit replay`
//!
//! Each past call goes to `verdicts`, which judges it, to the [`GateCounts`], and with
//! `--import` to an [`Import`], which adds its session to the history.

mod tally;
mod verdicts;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_checks::replayed::{Count, GateCounts};
use harnesskit_hook::clients::claude::transcript::{self, Entry, Item};
use harnesskit_hook::clients::codex::transcript::Row;
use harnesskit_hook::{HookEvent, Trigger};
use harnesskit_insights::transcripts::import::Import;
use harnesskit_insights::transcripts::{self, claude, codex};
use harnesskit_project::{Project, shell};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use verdicts::{PastCall, StartFolder, Verdicts};

use super::consent::Consent;
use super::describe;
use super::output::{self, say};
use super::rules::Draft;
use crate::system::known_secrets;

/// How many calls are remembered, to tell one that a resumed session repeats from a new one.
const MAX_REMEMBERED: usize = 200_000;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Transcripts, or folders of them [default: this project's, from Claude Code's and Codex's folders]
    paths: Vec<PathBuf>,
    /// Also take their failures into this project's history, each session once
    #[arg(long)]
    import: bool,
    #[command(flatten)]
    draft: Draft,
    #[command(flatten)]
    consent: Consent,
}

struct Replay<'a> {
    project: &'a Project,
    /// Where the sessions must have started; empty if the user has named the files.
    tops: Vec<PathBuf>,
    verdicts: Verdicts<'a>,
    gates: GateCounts<'a>,
    import: Option<Import<'a>>,
    /// The digests of the ids of the calls so far.
    seen: HashSet<u64>,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    ensure!(
        !options.import || project.is_set_up(),
        "there is no history to import into yet; run `harnesskit init` first"
    );
    known_secrets::load_all(project);
    for path in &options.paths {
        path.metadata().map_err(|error| FileError::new(path, error))?;
    }
    let (tops, all) = if options.paths.is_empty() {
        let tops = transcripts::worktree_tops(project);
        let mut all = transcripts::find(&claude::folders(project, &tops));
        all.extend(codex::find(project, &tops));
        (tops, all)
    } else {
        (Vec::new(), transcripts::find(&options.paths))
    };

    let config = options.draft.config(project)?;
    let mut replay = Replay {
        project,
        tops,
        verdicts: Verdicts::new(project, &config),
        gates: GateCounts::new(&config),
        import: options.import.then(|| Import::new(project)),
        seen: HashSet::new(),
    };
    let mut unread = replay.read_all(&all)?;
    let imported = match replay.import {
        Some(import) if options.consent.dry_run => Some(import.session_count()),
        Some(import) => Some(import.write(&mut unread)?),
        None => None,
    };
    let skipped = output::skipped(project, &unread);
    if options.consent.json {
        let mut json = replay.verdicts.tally.json();
        json["transcripts"] = json!(all.len());
        json["imported"] = json!(imported);
        json["skipped"] = json!(skipped);
        json["gates"] = json!(replay.gates.0);
        output::json(&json);
    } else if all.is_empty() {
        say!(
            "Claude Code and Codex have no transcripts of this project. If they are elsewhere, name the files or their folder."
        );
    } else {
        replay.verdicts.tally.show(all.len());
        show_gates(&replay.gates);
        if let Some(imported) = imported {
            let verb = if options.consent.dry_run { "Would import up to" } else { "Imported" };
            let sessions = text::count(imported, "new session");
            say!("\n{verb} {sessions}; `harnesskit insights` analyses them.");
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn show_gates(counts: &GateCounts) {
    let lines = counts.0.iter().map(|Count { gate, met, not_run, .. }| {
        format!(
            "{}  met by {met}, of which {not_run} came after edits with no run of it",
            describe::gate(gate)
        )
    });
    output::list("Gates, without the ends of turns", lines);
}

impl Replay<'_> {
    /// Reads the files under a progress bar, and returns those that could not be read whole.
    fn read_all(&mut self, files: &[PathBuf]) -> Result<Vec<FileError>> {
        let sizes = files.iter().filter_map(|file| file.metadata().ok()).map(|found| found.len());
        let bar = ProgressBar::new(sizes.sum());
        bar.set_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
        let mut unread = Vec::new();
        for file in files {
            match self.read(file, &bar) {
                Ok(0) => {}
                Ok(damaged) => {
                    unread.push(FileError::new(file, text::count(damaged, "damaged line")))
                }
                Err(error) => unread.push(FileError::new(file, error)),
            }
        }
        bar.finish_and_clear();
        Ok(unread)
    }

    /// Returns the number of damaged lines.
    fn read(&mut self, file: &Path, bar: &ProgressBar) -> std::io::Result<usize> {
        self.gates.begin_session();
        if let Some(import) = &mut self.import {
            import.open(file);
        }
        let bytes = bar.wrap_read(std::fs::File::open(file)?);
        let damaged = if let Some(reader) = codex::reader(file) {
            let start = StartFolder::new(&reader.start_folder);
            codex::read(bytes, reader, |row| self.add_codex_row(row, &start))?
        } else {
            let signs = if self.import.is_some() {
                transcript::ENTRY_SIGNS
            } else {
                &[transcript::CALL_SIGN]
            };
            let mut start = None;
            claude::read(bytes, signs, |entry| self.add_claude_entry(&entry, &mut start))?
        };
        if let Some(import) = &mut self.import {
            import.close();
        }
        Ok(damaged)
    }

    /// The file's first call sets `start`. Breaks if the session is another project's.
    fn add_claude_entry(
        &mut self,
        entry: &Entry,
        start: &mut Option<StartFolder>,
    ) -> ControlFlow<()> {
        for item in &entry.items {
            let Item::Call(call) = item else { continue };
            let mut event = call.to_hook_event(Trigger::BeforeCall);
            let cwd = event.cwd.take().unwrap_or_else(|| self.project.root.clone());
            let start: &StartFolder = start.get_or_insert_with(|| StartFolder::new(&cwd));
            if !self.tops.is_empty() && !self.tops.iter().any(|top| start.path.starts_with(top)) {
                return ControlFlow::Break(());
            }
            self.add_call(entry, event, start, &cwd);
        }
        if let Some(import) = &mut self.import {
            let root = start.as_ref().map_or(Path::new("/"), |start| start.path.as_path());
            import.add_cost_and_results(entry, root);
        }
        ControlFlow::Continue(())
    }

    fn add_codex_row(&mut self, row: Row, start: &StartFolder) {
        if let Some(mut event) = row.call {
            let entry =
                Entry { time: row.time, session_id: event.session_id.clone(), ..Entry::default() };
            let cwd = event.cwd.take().unwrap_or_else(|| start.path.clone());
            self.add_call(&entry, event, start, &cwd);
        }
        if let (Some(import), Some((id, outcome))) = (&mut self.import, row.result) {
            import.add_result(&id, outcome.failed, || outcome.output, &start.path);
        }
    }

    fn add_call(&mut self, entry: &Entry, mut event: HookEvent, start: &StartFolder, cwd: &Path) {
        let is_new = event.call.id.as_ref().is_none_or(|id| self.is_new(id));
        let is_imported = self.import.as_mut().is_some_and(|import| import.claims(entry, &event));
        if !is_new && !is_imported {
            return;
        }
        let past = PastCall { start, cwd, time: entry.time.as_deref(), is_new };
        let judged = self.verdicts.judge(&mut event, &past);
        if is_new {
            self.gates.add_call(judged.project, &event.call);
        }
        if is_imported && let Some(import) = &mut self.import {
            let project = judged.project;
            import.add_call(entry, event, judged, |call| {
                shell::read_call(call, &shell::start(project))
            });
        }
    }

    fn is_new(&mut self, id: &str) -> bool {
        if self.seen.len() >= MAX_REMEMBERED {
            self.seen.clear();
        }
        self.seen.insert(files::digest(id.as_bytes()))
    }
}
