//! The folders that the user has added to a session, beside the one in which it started.
//!
//! No client names them in an event or a variable, so they are gathered from three places.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::added_folders::{TranscriptFolders, in_settings};
use harnesskit_hook::{HookEvent, clients};

use crate::client_settings::{self, ClientSettings};
use crate::project::Project;

/// Only the end of a longer transcript is searched, since the user's prompt waits for that.
const MAX_TRANSCRIPT_BYTES: u64 = 32 << 20;

/// The real paths of the folders that were added to the event's session, sorted and each once.
///
/// They come from the command line of the client that started this process, which only Linux shows,
/// and for Claude Code also from its settings and its transcript. The transcript is known only at a
/// session's start and at a prompt. No process is started.
///
/// A folder that was named may have been turned down in the client's dialog, and one in the project's
/// settings came with the repository. So being listed here is no reason to trust a folder.
pub fn added_folders(project: &Project, event: &HookEvent) -> Vec<PathBuf> {
    gather(project, event, &client_settings::arguments())
}

fn gather(project: &Project, event: &HookEvent, arguments: &[String]) -> Vec<PathBuf> {
    let client = event.client.and_then(clients::named).unwrap_or(clients::DEFAULT);
    let mut named = client.folder_option().map_or(Vec::new(), |option| option.values(arguments));
    let mut start = &project.cwd;
    if event.client.is_none() {
        // Claude Code's folder follows the model's `cd`.
        start = event.start_folder.as_ref().unwrap_or(start);
        named.extend(ClientSettings::of_session(project).each().flat_map(in_settings));
        if let Some(transcript) = &event.transcript
            && let Ok(names) = in_transcript(transcript)
        {
            named.extend(names);
        }
    }
    let home = project.environment().home();
    let mut folders = Vec::new();
    for name in named.iter().filter(|name| !name.is_empty()) {
        let path = match (Path::new(name).strip_prefix("~"), &home) {
            (Ok(inside), Some(home)) => home.join(inside),
            _ => start.join(name),
        };
        if let Ok(folder) = spelling::real(path)
            && folder.is_dir()
        {
            folders.push(folder);
        }
    }
    folders.sort();
    folders.dedup();
    folders
}

fn in_transcript(path: &Path) -> io::Result<Vec<String>> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_TRANSCRIPT_BYTES)))?;
    let mut folders = TranscriptFolders::default();
    for row in BufReader::with_capacity(64 << 10, file).split(b'\n') {
        if let Ok(row) = str::from_utf8(&row?) {
            folders.read(row);
        }
    }
    Ok(folders.names)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use harnesskit_base::Environment;
    use harnesskit_base::git::Repo;
    use harnesskit_hook::Trigger;
    use serde_json::json;

    use super::*;

    /// The names of the folders that are found beside the project `app`, which has these files.
    fn found(client: Option<&'static str>, line: &str, files: &[(&str, &str)]) -> Vec<String> {
        let scratch = tempfile::tempdir().unwrap();
        let top = spelling::real(scratch.path()).unwrap();
        for folder in ["app/.claude", "api", "web", "docs", "zzapi", "zzmid", "zzset"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        let root = top.join("app");
        for (name, text) in files {
            let text = text.replace("/home/dev", &spelling::for_shell(&top));
            fs::write(root.join(name), text).unwrap();
        }
        let repo = Repo::imagined(&root, &root.join(".git"));
        let project = Project::imagined(repo, Environment::Fixed(|_| None));
        let json = json!({"transcript_path": root.join("session.jsonl")}).to_string();
        let mut event = clients::DEFAULT.decode(&json, Trigger::Prompt).unwrap();
        event.client = client;
        let arguments: Vec<String> = line.split(' ').map(str::to_owned).collect();
        let name = |folder: &PathBuf| spelling::for_shell(folder.strip_prefix(&top).unwrap());
        gather(&project, &event, &arguments).iter().map(name).collect()
    }

    #[test]
    fn each_clients_option_is_read_as_that_client_reads_it() {
        for (client, line) in [
            (None, "claude --add-dir ../web ../api ../gone --model ../docs"),
            (None, "claude --add-dir=../api --add-dir ../web/../web -- --add-dir ../docs"),
            (Some("codex"), "codex --add-dir ../api --add-dir=../web ../docs"),
            (Some("copilot"), "copilot --add-dir ../api --add-dir ../web ../docs"),
            (Some("gemini"), "node gemini --include-directories ../api,../web --yolo"),
        ] {
            assert_eq!(found(client, line, &[]), ["api", "web"], "{line}");
        }
    }

    #[test]
    fn the_lists_of_all_settings_files_count_for_claude_code_alone() {
        let files = [
            (
                ".claude/settings.json",
                r#"{"permissions": {"additionalDirectories": ["../api", 1]}}"#,
            ),
            (
                ".claude/settings.local.json",
                r#"{"permissions": {"additionalDirectories": ["/home/dev/web", "../api"]}}"#,
            ),
        ];
        assert_eq!(found(None, "claude", &files), ["api", "web"]);
        assert!(found(Some("codex"), "codex", &files).is_empty());
    }

    #[test]
    fn a_folder_that_was_added_since_the_last_request_is_in_the_transcript() {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/agents/claude/add-dir.jsonl");
        let quoted = json!({"type": "user", "message": {"content":
            "<local-command-stdout>Added \u{1b}[1m/home/dev/docs\u{1b}[22m as a working directory"}});
        let rows = format!("{}{quoted}\n{{\"cut", fs::read_to_string(file).unwrap());
        assert_eq!(found(None, "claude", &[("session.jsonl", &rows)]), ["zzapi", "zzmid", "zzset"]);
    }
}
