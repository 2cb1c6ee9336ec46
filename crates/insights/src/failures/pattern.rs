//! The text that a failed call is known by.

use harnesskit_base::text;
use harnesskit_hook::ToolKind;
use harnesskit_hook::clients::claude::transcript;
use harnesskit_project::log::Record;

use super::fingerprint;
use crate::work::Work;

/// How a failed call is named in the ledger: by its error line, or else by its command and exit code.
pub(crate) fn pattern_of(record: &Record) -> Option<String> {
    // A file that the model asked for in vain, or a busy client, is no failure of the project's.
    let is_clients_tool =
        record.tool.is_some() && !matches!(record.tool_kind(), ToolKind::Shell | ToolKind::Mcp);
    let never_ran = record.ok == Some(false) && record.exit_code.is_none();
    if is_clients_tool || never_ran && record.error.as_deref().is_some_and(is_client_error) {
        return None;
    }
    if let Some(error) = &record.error {
        return Some(error.clone());
    }
    let command = record.command.as_ref()?;
    // A read-only command that fails without a word, such as `test -f`, has only given its answer.
    if Work::of(record) == Work::Research {
        return None;
    }
    Some(format!("{} exited with {}", text::one_line(command, 120), record.exit_code?))
}

/// Whether the client wrote this error line, and no program of the project's.
pub(crate) fn is_client_error(pattern: &str) -> bool {
    transcript::is_clients_error(pattern)
}

/// The fingerprint of the failure that a record holds.
pub fn fingerprint_of(record: &Record) -> Option<String> {
    pattern_of(record).as_deref().map(fingerprint::of)
}
