//! Where Claude Code writes down the folders that were added to a session.

use serde_json::Value;

/// The folders that one settings file adds. A relative one counts from the session's start folder.
pub fn in_settings(settings: &Value) -> Vec<String> {
    names(&settings["permissions"]["additionalDirectories"])
}

fn names(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The added folders, as far as the transcript has been read.
#[derive(Default)]
pub struct TranscriptFolders {
    /// Their absolute paths.
    pub names: Vec<String>,
}

impl TranscriptFolders {
    /// Takes in the next row.
    ///
    /// The client lists them all with a request, whenever they have changed. That is after the
    /// prompt's hooks have run, so until then there is only the message of `/add-dir`.
    pub fn read(&mut self, row: &str) {
        const LIST: &str = "additionalWorkingDirectories";
        const ADDED: &str = "<local-command-stdout>Added ";
        if !row.contains(LIST) && !row.contains(ADDED) {
            return;
        }
        let Ok(row) = serde_json::from_str::<Value>(row) else { return };
        if row["attachment"]["type"] == "environment" && row["isSidechain"] != true {
            self.names = names(&row["attachment"]["snapshot"][LIST]);
        } else if row["rowSource"] == "local"
            && let Some(message) = row["message"]["content"].as_str()
            && let Some(rest) = message.strip_prefix(ADDED)
            && let Some((name, _)) = rest.split_once(" as a working directory")
        {
            // It is in bold where the terminal has that.
            self.names.push(name.trim_start_matches("\x1b[1m").trim_end_matches("\x1b[22m").into());
        }
    }
}
