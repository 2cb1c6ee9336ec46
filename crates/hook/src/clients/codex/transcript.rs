//! Codex's transcripts, which it calls rollouts: one JSON row a line, with a `type` and a `payload`.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::text::without_bom;

use super::setup::{NAME, SETUP};
use crate::call::{Call, CallResult, HookEvent, Operation, Trigger};
use crate::clients::field::{self, Field};
use crate::clients::{operations, patch};

/// A command's row is among the last ones, and holds its output, which the client bounds.
const TAIL_BYTES: [u64; 2] = [32 << 10, 8 << 20];

/// The folder that holds the transcripts of all projects.
pub fn folder(environment: Environment) -> Option<PathBuf> {
    Some(SETUP.user_folder(environment)?.join("sessions"))
}

pub(super) fn is_rollout(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rollout-"))
}

/// How a command has ended.
pub(super) struct CommandEnd {
    pub(super) exit_code: i32,
    pub(super) duration_ms: Option<u64>,
}

/// The end of the command with this id, which has just ended.
pub(super) fn command_end(file: &Path, id: &str) -> Option<CommandEnd> {
    let length = file.metadata().ok().filter(|found| found.is_file())?.len();
    let mut file = File::open(file).ok()?;
    TAIL_BYTES.into_iter().find_map(|most| {
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(most))).ok()?;
        file.by_ref().take(most).read_to_end(&mut tail).ok()?;
        String::from_utf8_lossy(&tail).lines().rev().find_map(|line| end_in_row(line, id))
    })
}

fn end_in_row(line: &str, id: &str) -> Option<CommandEnd> {
    if !line.contains(id) {
        return None;
    }
    let item = Field::parse(line).at("payload").at("item");
    if !item.at("id").is_text(id) {
        return None;
    }
    Some(CommandEnd { exit_code: item.at("exit_code").get()?, duration_ms: duration_ms(item) })
}

fn duration_ms(item: Field) -> Option<u64> {
    let duration: std::time::Duration = item.at("duration").get()?;
    duration.as_millis().try_into().ok()
}

/// What a row says about a call.
pub struct Row {
    /// Its time stamp, as the client wrote it.
    pub time: Option<String>,
    /// The call, unless an earlier row has given it.
    pub call: Option<HookEvent>,
    /// The id of a call that has ended, and how.
    pub result: Option<(String, CallResult)>,
}

/// Reads the rows of one transcript, in order.
pub struct Reader {
    session_id: Option<String>,
    /// Where the session started.
    pub start_folder: PathBuf,
    /// Where the present turn runs.
    cwd: PathBuf,
    /// The ids of the latest direct calls, which the rows of their ends repeat.
    latest: Vec<String>,
}

impl Reader {
    /// `None` if the file that starts with this line is no transcript of Codex.
    pub fn start(first_line: &str) -> Option<Self> {
        let row: Field = field::parse_object(without_bom(first_line)).ok()?;
        if !row.at("type").is_text("session_meta") {
            return None;
        }
        let session = row.at("payload");
        let cwd = PathBuf::from(session.at("cwd").text()?);
        let session_id = session.at("session_id").text().or_else(|| session.at("id").text());
        Some(Self { session_id, start_folder: cwd.clone(), cwd, latest: Vec::new() })
    }

    /// `None` if the line is damaged.
    pub fn read(&mut self, line: &str) -> Option<Row> {
        const SIGNS: [&str; 4] =
            ["_call\"", "_call_output\"", "\"item_completed\"", "\"turn_context\""];
        let mut found = Row { time: None, call: None, result: None };
        if !SIGNS.iter().any(|sign| line.contains(sign)) {
            return Some(found);
        }
        let row: Field = field::parse_object(line).ok()?;
        let payload = row.at("payload");
        found.time = row.at("timestamp").text();
        match payload.at("type").text().as_deref() {
            Some("function_call" | "custom_tool_call") => found.call = self.direct_call(payload),
            Some("function_call_output" | "custom_tool_call_output") => {
                found.result = direct_result(payload)
            }
            // Most models call tools from JavaScript, and only these rows tell what that did.
            Some("item_completed") => {
                let item = payload.at("item");
                found.result = item.at("id").text().zip(item_outcome(item));
                if let Some((id, _)) = &found.result
                    && !self.latest.contains(id)
                {
                    found.call = self.item_call(item);
                }
            }
            // A turn's context has no type of its own.
            None => {
                if let Some(cwd) = payload.at("cwd").text() {
                    self.cwd = cwd.into();
                }
            }
            _ => {}
        }
        Some(found)
    }

    fn event(&self, id: Field, tool: &str, cwd: PathBuf, operations: Vec<Operation>) -> HookEvent {
        HookEvent {
            trigger: Trigger::BeforeCall,
            client: Some(NAME),
            session_id: self.session_id.clone(),
            cwd: Some(cwd),
            call: Call { id: id.text(), tool: Some(tool.into()), operations },
            ..HookEvent::default()
        }
    }

    fn direct_call(&mut self, call: Field) -> Option<HookEvent> {
        /// No model has more calls under way.
        const MAX_LATEST: usize = 256;
        let arguments = call.at("arguments").text_or_empty();
        let arguments = Field::parse(&arguments);
        let folder = arguments.at("workdir").text_or_empty();
        let cwd = operations::resolved(Some(&self.cwd), &folder);
        let (tool, operations) = match call.at("name").text()?.as_str() {
            "exec_command" => ("Bash", run(arguments.at("cmd"))?),
            "shell" | "shell_command" => ("Bash", run(arguments.at("command"))?),
            "apply_patch" => {
                let text = call.at("input").text().or_else(|| arguments.at("input").text())?;
                ("apply_patch", patch::operations(&text, Some(&cwd)))
            }
            _ => return None,
        };
        self.latest.insert(0, call.at("call_id").text_or_empty());
        self.latest.truncate(MAX_LATEST);
        Some(self.event(call.at("call_id"), tool, cwd, operations))
    }

    fn item_call(&self, item: Field) -> Option<HookEvent> {
        let cwd = item.at("cwd").text().map_or(self.cwd.clone(), |url| file_path(&url));
        let (tool, operations) = match item.at("type").text()?.as_str() {
            "CommandExecution" => ("Bash", run(item.at("command"))?),
            "FileChange" => ("apply_patch", changes(item.at("changes"))?),
            _ => {
                let server = item.at("server").text()?;
                let tool = item.at("tool").text()?;
                let operations = operations::mcp(&server, &tool, item.at("arguments"));
                let name = format!("mcp__{server}__{tool}");
                return Some(self.event(item.at("id"), &name, cwd, operations));
            }
        };
        Some(self.event(item.at("id"), tool, cwd, operations))
    }
}

/// A command is a line of shell text, or a program with its arguments.
fn run(command: Field) -> Option<Vec<Operation>> {
    let command = match command.get::<Vec<String>>().as_deref() {
        Some([shell, flag, text]) if shell.ends_with("sh") && matches!(&**flag, "-c" | "-lc") => {
            text.clone()
        }
        Some(words) => shlex::try_join(words.iter().map(String::as_str)).ok()?,
        None => command.text()?,
    };
    Some(vec![Operation::Run { command, background: false }])
}

fn changes(by_path: Field) -> Option<Vec<Operation>> {
    let by_path: std::collections::BTreeMap<String, Field> = by_path.get()?;
    Some(by_path.into_iter().flat_map(|(path, change)| file_change(path, change)).collect())
}

fn file_change(path: String, change: Field) -> Vec<Operation> {
    match change.at("type").text().as_deref() {
        Some("delete") => vec![operations::command("rm", &[&path])],
        Some("add") => operations::write(path, change.at("content")),
        _ => {
            let mut patch = format!("*** Update File: {path}\n");
            if let Some(to) = change.at("move_path").text() {
                patch += &format!("*** Move to: {to}\n");
            }
            patch += &change.at("unified_diff").text_or_empty();
            patch::operations(&patch, None)
        }
    }
}

/// `None` for an item that is no call, or that the user declined.
fn item_outcome(item: Field) -> Option<CallResult> {
    let status = item.at("status").text().filter(|status| status != "declined")?;
    Some(match item.at("exit_code").get() {
        Some(code) => CallResult::of_command(code, &item.at("aggregated_output").text_or_empty()),
        None => CallResult {
            failed: status == "failed",
            output: item.at("stderr").text(),
            ..CallResult::default()
        },
    })
}

/// Older versions write no item, and tell the exit code in the text for the model.
fn direct_result(result: Field) -> Option<(String, CallResult)> {
    let text = result.at("output").text()?;
    let (head, output) = text.split_once("\nOutput:\n")?;
    let code = head.lines().find_map(|line| {
        line.strip_prefix("Process exited with code ")
            .or(line.strip_prefix("Exit code: "))?
            .parse()
            .ok()
    })?;
    Some((result.at("call_id").text()?, CallResult::of_command(code, output)))
}

/// The path of a `file:` URL.
fn file_path(url: &str) -> PathBuf {
    let Some(path) = url.strip_prefix("file://") else { return url.into() };
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into()
}
