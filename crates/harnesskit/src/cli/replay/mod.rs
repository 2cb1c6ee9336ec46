//! `harnesskit replay`

mod codex;
pub(super) mod costs;
mod gates;
mod import;
mod reader;
mod verdicts;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gates::Gates;
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_hook::clients::claude::transcript::{self, Entry, Item};
use harnesskit_hook::clients::codex::transcript::Row;
use harnesskit_hook::{HookEvent, Trigger};
use harnesskit_project::Project;
use import::Import;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use verdicts::{Origin, Verdicts};

use super::consent::Consent;
use super::output::{self, say};
use super::rules::Draft;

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
    gates: Gates<'a>,
    import: Option<Import<'a>>,
    seen: HashSet<u64>,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    ensure!(
        !options.import || project.is_set_up(),
        "there is no history to import into yet; run `harnesskit init` first"
    );
    crate::known_secrets::load_all(project);
    options.paths.iter().try_for_each(|path| {
        path.metadata().map(drop).map_err(|error| FileError::new(path, error))
    })?;
    let (tops, all) = match &options.paths[..] {
        [] => {
            let tops = reader::worktree_tops(project);
            let folders =
                tops.iter().flat_map(|top| transcript::folders(project.environment(), top));
            let mut all = reader::transcripts(folders.collect());
            all.extend(codex::transcripts(project, &tops));
            (tops, all)
        }
        named => (Vec::new(), reader::transcripts(named.to_vec())),
    };

    let bar = ProgressBar::new(
        all.iter().filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum(),
    );
    bar.set_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
    let config = options.draft.config(project)?;
    let (verdicts, import) =
        (Verdicts::new(project, &config), options.import.then(|| Import::new(project)));
    let mut replay = Replay {
        project,
        tops,
        verdicts,
        gates: Gates::new(&config),
        import,
        seen: HashSet::new(),
    };
    let mut unread = Vec::new();
    for file in &all {
        unread.extend(match replay.read(file, &bar) {
            Ok(0) => None,
            Ok(damaged) => Some(FileError::new(file, text::count(damaged, "damaged line"))),
            Err(error) => Some(FileError::new(file, error)),
        });
    }
    bar.finish_and_clear();
    let imported =
        replay.import.map(|it| it.finish(options.consent.dry_run, &mut unread)).transpose()?;
    let skipped = output::skipped(project, &unread);
    if options.consent.json {
        let mut json = replay.verdicts.json();
        (json["transcripts"], json["imported"], json["skipped"]) =
            (json!(all.len()), json!(imported), json!(skipped));
        json["gates"] = replay.gates.json();
        output::json(&json);
    } else if all.is_empty() {
        say!(
            "Claude Code and Codex have no transcripts of this project. If they are elsewhere, name the files or their folder."
        );
    } else {
        replay.verdicts.show(all.len());
        replay.gates.show();
        let verb = if options.consent.dry_run { "Would import up to" } else { "Imported" };
        imported.iter().for_each(|it| {
            say!(
                "\n{verb} {}; `harnesskit insights` analyses them.",
                text::count(*it, "new session")
            )
        });
    }
    Ok(ExitCode::SUCCESS)
}

impl Replay<'_> {
    /// Returns the number of damaged lines.
    fn read(&mut self, file: &Path, bar: &ProgressBar) -> std::io::Result<usize> {
        let signs =
            if self.import.is_some() { transcript::ENTRY_SIGNS } else { &[transcript::CALL_SIGN] };
        let mut origin = None;
        self.gates.begin_session();
        self.import.iter_mut().for_each(|import| import.open(file));
        let bytes = bar.wrap_read(std::fs::File::open(file)?);
        let damaged = match codex::reader(file) {
            Some(reader) => {
                let origin = Origin::new(&reader.start_folder);
                codex::read(bytes, reader, |row| self.take_in_codex(row, &origin))?
            }
            None => reader::read(bytes, signs, |entry| self.take_in(&entry, &mut origin))?,
        };
        self.import.iter_mut().for_each(Import::close);
        Ok(damaged)
    }

    /// Says whether the rest of the file is worth reading.
    fn take_in(&mut self, entry: &Entry, origin: &mut Option<Origin>) -> bool {
        for item in &entry.items {
            let Item::Call(call) = item else { continue };
            let mut event = call.neutral(Trigger::BeforeCall);
            let cwd = event.cwd.take().unwrap_or_else(|| self.project.root.clone());
            let origin: &Origin = origin.get_or_insert_with(|| Origin::new(&cwd));
            if !self.tops.is_empty() && !self.tops.iter().any(|top| origin.folder.starts_with(top))
            {
                return false;
            }
            self.judge(entry, event, origin, &cwd);
        }
        let root = origin.as_ref().map_or(Path::new("/"), |origin| origin.folder.as_path());
        self.import.iter_mut().for_each(|import| import.rest_of(entry, root));
        true
    }

    fn take_in_codex(&mut self, row: Row, origin: &Origin) {
        if let Some(mut event) = row.call {
            let entry =
                Entry { time: row.time, session_id: event.session_id.clone(), ..Entry::default() };
            let cwd = event.cwd.take().unwrap_or_else(|| origin.folder.clone());
            self.judge(&entry, event, origin, &cwd);
        }
        if let (Some(import), Some((id, outcome))) = (&mut self.import, row.result) {
            import.result(&id, outcome.failed, || outcome.output, &origin.folder);
        }
    }

    fn judge(&mut self, entry: &Entry, mut event: HookEvent, origin: &Origin, cwd: &Path) {
        let is_new = event.call.id.as_ref().is_none_or(|id| self.is_new(id));
        let is_imported = self.import.as_mut().is_some_and(|import| import.claims(entry, &event));
        if is_new || is_imported {
            let time = entry.time.as_deref();
            let judged = self.verdicts.judge(&mut event, origin, cwd, time, is_new);
            if is_new {
                self.gates.take_in(judged.project, &event.call);
            }
            if let Some(import) = self.import.as_mut().filter(|_| is_imported) {
                import.call(entry, event, judged);
            }
        }
    }

    fn is_new(&mut self, id: &str) -> bool {
        if self.seen.len() >= MAX_REMEMBERED {
            self.seen.clear();
        }
        self.seen.insert(files::digest(id.as_bytes()))
    }
}
