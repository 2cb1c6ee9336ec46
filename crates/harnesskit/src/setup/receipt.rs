//! What `init` did to each settings file, so that `uninstall` can undo exactly that.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_base::{Environment, files};
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_project::moves;
use serde::{Deserialize, Serialize};

use super::plan::FileChange;

const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Receipt {
    v: u32,
    /// The file before we first touched it; `None` if there was none.
    pub(crate) original: Option<String>,
    /// A digest of the file as we left it. `None` once the user has changed it in between.
    written: Option<u64>,
    /// The same from the `init` before, which holds if the last one was killed before it wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written_before: Option<u64>,
    /// The permission rules that we added, each with its list.
    pub(crate) rules: Vec<(String, String)>,
}

/// The receipt follows its file when the project is renamed.
fn location(settings: &Path) -> PathBuf {
    let all = Environment::Process.state_folder().join("receipts");
    let project = project_folder(settings);
    moves::adopt(project, |folder| {
        all.join(
            files::safe_name(&moves::rebased(settings, project, folder).to_string_lossy())
                + ".json",
        )
    })
}

/// The folder that holds `.claude`, or its like.
fn project_folder(settings: &Path) -> &Path {
    settings.ancestors().nth(2).unwrap_or(settings)
}

/// Whether `init` registered the hooks in this file.
pub(crate) fn covers(settings: &Path) -> bool {
    location(settings).exists()
}

pub(crate) fn discard(settings: &Path) {
    let file = location(settings);
    if files::ensure_not_newer(&file, VERSION).is_ok() {
        // One that stays behind no longer matches the file, and so is never used.
        let _ = std::fs::remove_file(&file);
    }
}

impl Receipt {
    pub(crate) fn of(settings: &Path) -> Option<Self> {
        files::read_versioned(&location(settings), VERSION).ok()?
    }

    /// Whether the file is still exactly as `init` left it.
    pub(crate) fn matches(&self, text: Option<&str>) -> bool {
        let digest = text.map(|text| files::digest(text.as_bytes()));
        digest.is_some() && [self.written, self.written_before].contains(&digest)
    }

    /// Notes that `change` is about to be made, and that it adds `rules`.
    pub(crate) fn record(change: &FileChange, rules: &[(String, String)]) -> Result<(), FileError> {
        let settings = &change.path;
        let before = change.before.as_deref();
        let after = change.after.as_deref().unwrap_or_default();
        let had_hooks = before.is_some_and(|text| text.contains(BIN_FOLDER));
        let earlier = if had_hooks { Self::of(settings) } else { None };
        // Whether `original` and our own changes account for all of the file.
        let is_whole_story = earlier.as_ref().map_or(!had_hooks, |earlier| earlier.matches(before));
        let mut receipt = earlier.unwrap_or(Self {
            v: VERSION,
            original: before.map(str::to_owned),
            ..Self::default()
        });
        receipt.written = is_whole_story.then(|| files::digest(after.as_bytes()));
        receipt.written_before = match before {
            Some(text) if had_hooks && is_whole_story => Some(files::digest(text.as_bytes())),
            _ => None,
        };
        receipt.rules.extend_from_slice(rules);
        moves::note(project_folder(settings));
        let path = location(settings);
        files::ensure_not_newer(&path, VERSION)?;
        files::create_private(path.parent().unwrap_or(&path))?;
        let json =
            serde_json::to_string_pretty(&receipt).map_err(|error| FileError::new(&path, error))?;
        files::write_synced(&path, (json + "\n").as_bytes())
    }
}
