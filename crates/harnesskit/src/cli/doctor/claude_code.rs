//! Asks the installed Claude Code what it would load.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use harnesskit_base::files::FileError;
use harnesskit_base::{json, process};
use harnesskit_project::Project;

/// The first version that is reported to honour `"onFailure": "block"`.
const FAILS_CLOSED_SINCE: [u32; 3] = [2, 1, 295];
const LIMIT: Duration = Duration::from_secs(20);
/// The client says so of a fault that costs only its own entry.
const HARMLESS: [&str; 3] = ["ignored", "was skipped", "was removed"];

/// The `claude` on PATH.
pub(super) struct ClaudeCode {
    program: PathBuf,
    folder: PathBuf,
    pub(super) version: String,
    numbers: Vec<u32>,
}

impl ClaudeCode {
    pub(super) fn find(project: &Project) -> Option<Self> {
        let program = which::which("claude").ok()?;
        let said = ask(&program, &project.root, &["--version"])?;
        let version = said.split_whitespace().next()?.to_owned();
        let numbers =
            version.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        Some(Self { program, folder: project.root.clone(), version, numbers })
    }

    pub(super) fn fails_closed(&self) -> bool {
        self.numbers[..] >= FAILS_CLOSED_SINCE[..]
    }

    /// An older client needs a terminal for these questions.
    fn answer(&self, args: &[&str]) -> Option<String> {
        if self.fails_closed() { ask(&self.program, &self.folder, args) } else { None }
    }

    /// The faults for which it drops a settings file. `None` if it does not say.
    pub(super) fn dropped_settings(&self) -> Option<Vec<FileError>> {
        let report = self.answer(&["doctor"]).filter(|text| text.contains("Claude Code doctor"))?;
        let section = report.lines().skip_while(|line| *line != "Invalid settings");
        let faults = section.take_while(|line| !line.is_empty()).filter_map(fault_in);
        Some(faults.collect())
    }

    /// The folder of each plugin that is switched on.
    pub(super) fn plugins(&self) -> Vec<PathBuf> {
        let listed =
            json::parse_or_null(&self.answer(&["plugin", "list", "--json"]).unwrap_or_default());
        let enabled =
            listed.as_array().into_iter().flatten().filter(|plugin| plugin["enabled"] == true);
        enabled.filter_map(|plugin| plugin["installPath"].as_str()).map(PathBuf::from).collect()
    }
}

fn ask(program: &Path, folder: &Path, args: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    // Without this, its doctor tries the network.
    command.args(args).current_dir(folder).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    let done = process::run(&mut command, None, LIMIT).ok()?;
    Some(String::from_utf8_lossy(&done.stdout).into_owned())
}

/// Reads `- FILE › KEY: CAUSE`.
fn fault_in(line: &str) -> Option<FileError> {
    let (file, cause) = line.strip_prefix("- ")?.split_once(" › ")?;
    if HARMLESS.iter().any(|words| cause.contains(words)) {
        return None;
    }
    Some(FileError::new(Path::new(file), cause))
}
