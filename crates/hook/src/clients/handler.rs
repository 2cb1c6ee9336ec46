//! The handlers that start our hooks, in no client's words, and the line that each one runs.

use harnesskit_base::Environment;

use crate::call::{ToolKind, Trigger};

/// Every handler that HarnessKit registers names this folder.
pub const BIN_FOLDER: &str = ".local/share/harnesskit/bin";
/// Set by a handler that was registered for another client than Claude Code.
pub const CLIENT_VARIABLE: &str = "HARNESSKIT_CLIENT";
/// Tells the linter's two handlers for one edit apart.
pub const CHECKS_VARIABLE: &str = "HARNESSKIT_CHECKS";
/// With this value, `session-end` also runs the checks that are due at the end of a turn.
pub const ALL_CHECKS: &str = "all";
/// The first argument of a handler that starts no shell. Its variables follow as `NAME=VALUE`.
pub const NO_SHELL_FLAG: &str = "--no-shell";
/// The hooks that a minimal set-up leaves out.
pub const CHECKS: [&str; 3] = ["pre-commit-test", "post-edit-lint", "post-edit-typecheck"];

/// What a user without the binaries is told at the start of a session.
pub const UNGUARDED: &str = "This project uses HarnessKit, but it is not installed here, so this \
    session is unguarded. To install it, run `/harnesskit:setup` if you have its plugin, or else \
    `sh CHECKOUT/install.sh init` here, with the path of a checkout of HarnessKit.";
/// Why that user's calls are refused after `init --require`.
pub const REQUIRED: &str = "This project requires HarnessKit, which is not installed here. To \
    install it, run `sh CHECKOUT/install.sh init` here, with the path of a checkout of HarnessKit.";

/// Whether the handlers in this text refuse the calls of a user without the binaries.
pub fn is_required(text: &str) -> bool {
    text.contains(BIN_FOLDER) && text.contains("This project requires HarnessKit")
}

/// Whether this process was started by a handler with no shell.
pub fn has_no_shell() -> bool {
    std::env::args_os().nth(1).is_some_and(|flag| flag == NO_SHELL_FLAG)
}

/// The value that this process's handler gives to [`CHECKS_VARIABLE`].
pub fn checks(environment: Environment) -> Option<String> {
    if !has_no_shell() {
        return environment.text(CHECKS_VARIABLE);
    }
    let argument = std::env::args_os().nth(2)?;
    Some(argument.to_str()?.strip_prefix(CHECKS_VARIABLE)?.strip_prefix('=')?.to_owned())
}

/// The `NAME=VALUE` words that a [`line`] sets.
pub(super) fn variables(line: &str) -> impl Iterator<Item = &str> {
    line.split("; ").filter_map(|part| part.strip_prefix("export "))
}

/// The choices of `init` that shape the handlers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    /// Calls are refused while HarnessKit is not installed.
    pub require: bool,
    /// Guard and undo alone.
    pub minimal: bool,
    /// Claude Code starts the hooks by their full paths, which hold on this machine alone.
    pub no_shell: bool,
}

/// What a handler does where the binaries are not installed.
#[derive(Clone, Copy)]
pub(super) enum IfMissing<'a> {
    Pass,
    /// Prints this answer.
    Answer(&'a str),
    /// Exits with 2, and says how to install.
    Refuse,
}

/// A line that starts `binary` with these variables, in `sh` and in PowerShell alike.
///
/// To `sh`, `\'` is a character and the next quote opens a string that holds the PowerShell part.
/// To PowerShell, `''` is an empty string, and the `sh` part is a comment. That part comes last,
/// because every release knows its own handlers by how they end.
pub(super) fn line(binary: &str, variables: &[(&str, &str)], if_missing: IfMissing) -> String {
    let quoted = |text: &str| text.replace('`', "``").replace('"', "`\"");
    let (powershell_exit, sh_exit) = match if_missing {
        IfMissing::Pass => ("exit 0".to_owned(), "exit 0".to_owned()),
        IfMissing::Answer(json) => {
            (format!("\"{}\"; exit 0", quoted(json)), format!("{{ echo '{json}'; exit 0; }}"))
        }
        IfMissing::Refuse => (
            format!("[Console]::Error.WriteLine(\"{}\"); exit 2", quoted(REQUIRED)),
            format!("{{ echo '{REQUIRED}' >&2; exit 2; }}"),
        ),
    };
    let mut powershell_set = String::new();
    let mut sh_set = String::new();
    for (name, value) in variables {
        powershell_set += &format!("$env:{name}=\"{value}\"; ");
        sh_set += &format!("export {name}={value}; ");
    }
    // A binary that cannot be started sets no exit code, and must not count as a success.
    let powershell = format!(
        "$d=\"$HOME/{BIN_FOLDER}\"; if (!(Test-Path -LiteralPath $d)) {{ {powershell_exit} }}; \
         {powershell_set}$global:LASTEXITCODE=127; & \"$d/{binary}\"; exit $LASTEXITCODE"
    );
    let sh = format!(
        "d=\"$HOME/{BIN_FOLDER}\"; [ -d \"$d\" ] || {sh_exit}; {sh_set}exec \"$d/{binary}\""
    );
    format!("echo \\'' >$null; {powershell} #' >/dev/null; {sh}")
}

/// When a client is to start a hook, and how.
pub(super) struct HandlerSpec {
    pub(super) trigger: Trigger,
    /// The only kind of tool that it is for.
    pub(super) tools: Option<ToolKind>,
    pub(super) binary: &'static str,
    /// The value of [`CHECKS_VARIABLE`].
    pub(super) checks: Option<&'static str>,
    /// The session need not wait for it.
    pub(super) is_async: bool,
    /// Its timeout.
    pub(super) seconds: u32,
}

impl HandlerSpec {
    fn new(trigger: Trigger, binary: &'static str, seconds: u32) -> Self {
        Self { trigger, tools: None, binary, checks: None, is_async: false, seconds }
    }

    /// A linter, a type checker or a test run.
    fn check(trigger: Trigger, binary: &'static str) -> Self {
        /// The checks have shorter deadlines of their own.
        const SECONDS: u32 = 600;
        Self::new(trigger, binary, SECONDS)
    }

    fn only_for(self, tools: ToolKind) -> Self {
        Self { tools: Some(tools), ..self }
    }

    fn with_checks(self, checks: &'static str) -> Self {
        Self { checks: Some(checks), ..self }
    }

    fn in_background(self) -> Self {
        Self { is_async: true, ..self }
    }

    pub(super) fn is_guard(&self) -> bool {
        self.binary == "guardrails"
    }
}

/// What every client other than Claude Code specs. Claude Code's are in `hooks.json`.
pub(super) fn specs(choices: Choices) -> impl Iterator<Item = HandlerSpec> {
    use ToolKind::{Edit, Shell};
    use Trigger::{AfterCall, BeforeCall, Interrupt, Prompt, SessionEnd, SessionStart, TurnEnd};
    let all = [
        HandlerSpec::new(SessionStart, "session-start", 10),
        HandlerSpec::new(Prompt, "session-log", 10),
        HandlerSpec::new(BeforeCall, "guardrails", 20),
        HandlerSpec::check(BeforeCall, "pre-commit-test").only_for(Shell),
        HandlerSpec::new(AfterCall, "session-log", 10),
        HandlerSpec::check(AfterCall, "post-edit-lint").only_for(Edit).with_checks("file"),
        HandlerSpec::check(AfterCall, "post-edit-lint")
            .only_for(Edit)
            .with_checks("package")
            .in_background(),
        HandlerSpec::check(AfterCall, "post-edit-typecheck").only_for(Edit).in_background(),
        HandlerSpec::check(AfterCall, "post-edit-lint").only_for(Shell).in_background(),
        HandlerSpec::check(AfterCall, "post-edit-typecheck").only_for(Shell).in_background(),
        // Codex gives it at most three seconds, and warns at each start of a longer timeout.
        HandlerSpec::new(Interrupt, "session-log", 3),
        HandlerSpec::new(TurnEnd, "session-end", 10),
        HandlerSpec::check(TurnEnd, "post-edit-lint"),
        HandlerSpec::check(TurnEnd, "post-edit-typecheck"),
        HandlerSpec::check(TurnEnd, "pre-commit-test"),
        // Codex gives a session-end hook at most three seconds.
        HandlerSpec::new(SessionEnd, "session-end", 3),
    ];
    all.into_iter().filter(move |spec| !(choices.minimal && CHECKS.contains(&spec.binary)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clients::claude::settings;

    #[test]
    fn claude_codes_handlers_have_the_same_lines() {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../hooks.json");
        let all = settings::parse(&std::fs::read_to_string(file).unwrap()).unwrap();
        let unguarded = json!({"systemMessage": UNGUARDED}).to_string();
        for handler in settings::handlers(&all) {
            let if_missing = match handler.event {
                "SessionStart" => IfMissing::Answer(&unguarded),
                _ => IfMissing::Pass,
            };
            let checks = ["file", "package", ALL_CHECKS]
                .into_iter()
                .find(|checks| handler.command().contains(&format!("={checks};")));
            let variables = Vec::from_iter(checks.map(|checks| (CHECKS_VARIABLE, checks)));
            assert_eq!(
                handler.command(),
                line(handler.our_binary().unwrap(), &variables, if_missing)
            );
        }
    }
}
