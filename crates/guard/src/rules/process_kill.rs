//! Ending processes by a name that many of them have.

use std::fmt;

use harnesskit_effects::command_pattern::{self, Table};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::{Args, Place, Word, listed};

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "process_kill",
    actions: [Action::Block, Action::Ask, Action::Warn],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "Killing by a broad name (a runtime, a shell, an editor, a browser or the agent \
        itself), or all processes.",
    passes: "A pid, a port, a pattern that names one job, and the children of one process.",
    instead: "End only the process that you started: by its pid, or by its port with `kill $(lsof -ti :PORT)`.",
    catches: &[
        "pkill node",
        "pkill -9 -f 'vite|python3'",
        "killall 'Google Chrome'",
        "taskkill //IM node.exe",
        "kill -9 -1",
        "pkill -u dev",
        "kill $(pgrep java)",
        "ps aux | grep '[n]ode' | awk '{print $2}' | xargs kill -9",
        "pm2 kill",
        "tmux kill-server",
        "docker kill $(docker ps -q)",
        "PS> Get-Process node | Stop-Process -Force",
        "PS> taskkill /F /IM node.exe",
    ],
    ignores: &[
        "kill -1 4242",
        "lsof -ti :3000 | xargs kill -9",
        "pkill -f 'node server.js'",
        "pkill -f vite",
        "pkill -P $$ node",
        "pkill -0 node",
        "ps aux | grep node | grep worker.js | awk '{print $2}' | xargs kill",
        "taskkill //PID 4242 //F",
        "pm2 delete web",
        "docker stop $(docker ps -q --filter name=web)",
        "PS> Stop-Process -Id 4242",
    ],
    check,
};

/// Names that many unrelated processes have, without a version or `.exe`.
const BROAD: &[&str] = &[
    // Runtimes and their launchers.
    "node",
    "nodejs",
    "bun",
    "deno",
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "tsx",
    "python",
    "pythonw",
    "py",
    "uv",
    "ruby",
    "java",
    "javaw",
    "php",
    "perl",
    "dotnet",
    "dart",
    "beam",
    "beam.smp",
    "go",
    "electron",
    "docker",
    "dockerd",
    // Shells, terminals and the desktop.
    "sh",
    "bash",
    "zsh",
    "fish",
    "pwsh",
    "powershell",
    "cmd",
    "conhost",
    "wsl",
    "tmux",
    "screen",
    "ssh",
    "sshd",
    "terminal",
    "iterm",
    "windowsterminal",
    "explorer",
    "windowserver",
    "xorg",
    // Editors.
    "code",
    "code helper",
    "visual studio code",
    "vscode",
    "cursor",
    "windsurf",
    "zed",
    "vim",
    "nvim",
    "emacs",
    "idea",
    "pycharm",
    "xcode",
    "devenv",
    // Browsers.
    "chrome",
    "google chrome",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "firefox",
    "safari",
    "msedge",
    "microsoft edge",
    "brave",
    "brave browser",
    // Agents.
    "claude",
    "claude-code",
    "codex",
    "gemini",
    "copilot",
    "opencode",
];

static ENDS_ALL: &Table = &[
    ("killall5", &["!--help"]),
    ("pm2", &["kill", "delete|del|stop all"]),
    ("forever", &["stopall"]),
    ("supervisorctl", &["shutdown", "stop all"]),
    ("tmux", &["kill-server !-L|-S"]),
    ("wsl", &["--shutdown"]),
    ("loginctl", &["terminate-user|kill-user"]),
    ("launchctl", &["reboot"]),
];
const SELECTORS: &str =
    "-u -U --euid --uid --user -g -G -P --parent -s --session -t --terminal -F --pidfile --signal";
/// The processes that a command ends, where those are more than one job.
enum Victims {
    All,
    /// All with this one of the [`BROAD`] names.
    Named(&'static str),
    /// All that a process manager runs.
    Managed,
    Containers,
}

impl fmt::Display for Victims {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => f.write_str("every process that it can"),
            Self::Named(name) => write!(f, "every {name} process"),
            Self::Managed => f.write_str("every process that it manages"),
            Self::Containers => f.write_str("every container"),
        }
    }
}

fn check(step: Step) -> Option<Hit<'static>> {
    let command = step.command;
    if command.place == Place::Throwaway {
        return None;
    }
    let victims = match command.program.as_str() {
        "pkill" => selected(step)?,
        "killall" | "fkill" => by_killall(step)?,
        "kill" => by_kill(step)?,
        "tskill" | "wmic" => on_windows(step)?,
        "docker" | "podman" if ends_all_containers(step) => Victims::Containers,
        _ if command_pattern::any(ENDS_ALL, command) => Victims::Managed,
        _ => return None,
    };
    hit(format!("would end {victims}, also those that this session did not start"))
}

/// What a name or a pattern takes in, if that is more than one job.
fn broad(pattern: &str) -> Option<Victims> {
    pattern.split('|').find_map(|choice| match choice {
        "." | ".*" | "*" | "" => Some(Victims::All),
        _ => broad_name(choice).map(Victims::Named),
    })
}

/// The broad name that a pattern is, without its regex syntax, its folder and its version.
fn broad_name(pattern: &str) -> Option<&'static str> {
    let plain = pattern
        .replace(".*", "")
        .replace(['^', '$', '[', ']', '(', ')', '*', '\\'], "")
        .to_lowercase();
    let name = plain.trim().trim_end_matches(".exe");
    let name = name.rsplit_once("bin/").map_or(name, |(_, name)| name);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    BROAD.iter().copied().find(|broad| *broad == name)
}

/// The words without a signal, whose letters would read as options. `None` for signal 0, which only asks.
fn without_signal(words: &[Word]) -> Option<Vec<Word>> {
    if words.iter().any(|word| word == "-0") {
        return None;
    }
    Some(words.iter().filter(|word| !is_signal(word)).cloned().collect())
}

/// As `-9` and `-KILL` are.
fn is_signal(word: &Word) -> bool {
    let Some(name) = word.as_str().strip_prefix('-') else { return false };
    name.parse::<u8>().is_ok()
        || (name.len() > 2 && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()))
}

/// What `pkill` or `pgrep` picks.
fn selected(step: Step) -> Option<Victims> {
    let words = without_signal(&step.command.args)?;
    let args = Args::parse(&words, SELECTORS);
    if args.has("-P --parent -g -s --session -t --terminal -F --pidfile --help") {
        return None;
    }
    match args.operands.first() {
        Some(_) if args.has("-v --inverse") => Some(Victims::All),
        Some(pattern) => broad(pattern.as_str()),
        None => args.has("-u -U --euid --uid").then_some(Victims::All),
    }
}

fn by_killall(step: Step) -> Option<Victims> {
    let words = without_signal(&step.command.args)?;
    let args = Args::parse(&words, "-u --user -s --signal -o -y");
    if args.operands.is_empty() && args.has("-u --user") {
        return Some(Victims::All);
    }
    args.operands.iter().find_map(|name| broad(name.as_str()))
}

fn by_kill(step: Step) -> Option<Victims> {
    let words = &step.command.args;
    if words.first().is_some_and(|first| listed("-0 -l", first.as_str())) {
        return None;
    }
    // As the first word, `-1` is a signal.
    if words.iter().skip(1).any(|word| word == "-1") {
        return Some(Victims::All);
    }
    words.iter().find_map(|word| listed_by(step, word))
}

/// What the pipeline that printed these pids picks. One filter that names a job makes it narrow.
fn listed_by(step: Step, pids: &Word) -> Option<Victims> {
    const MAX_STAGES: usize = 12;
    let stages = std::iter::successors(step.sources(pids).next(), previous_stage);
    let mut picked = Victims::All;
    for stage in stages.take(MAX_STAGES) {
        let args = stage.command.options("-C -c -p -o -u -F");
        match stage.command.program.as_str() {
            "grep" | "egrep" | "rg" if !args.has("-v") => picked = broad(args.operand(0))?,
            "awk" if !args.operand(0).starts_with('{') && !args.operand(0).starts_with("NR") => {
                picked = broad(args.operand(0).split('/').nth(1)?)?;
            }
            "pgrep" => return selected(stage),
            "pidof" => return args.operands.iter().find_map(|name| broad(name.as_str())),
            "lsof" if args.has("-a") => return None,
            "lsof" => return broad(args.value("-c")?.as_str()),
            "ps" if args.has("-p --ppid") => return None,
            "ps" => return args.value("-C").map_or(Some(picked), |name| broad(name.as_str())),
            _ => {}
        }
    }
    None
}

fn previous_stage<'a>(stage: &Step<'a>) -> Option<Step<'a>> {
    Some(stage.line.step(stage.command.stdin.as_ref()?.sources().next()?))
}

fn on_windows(step: Step) -> Option<Victims> {
    let words: Vec<String> =
        step.command.args.iter().map(|word| word.as_str().to_lowercase()).collect();
    let ends = !step.is("wmic") || words.iter().any(|word| listed("delete terminate", word));
    if !ends || words.iter().any(|word| is_narrowing_filter(word)) {
        return None;
    }
    // The name ends its word, also in `imagename eq node.exe` and `name='node.exe'`.
    let names =
        words.iter().filter(|word| !word.starts_with(['/', '-'])).flat_map(|word| word.split(','));
    names
        .filter_map(|word| word.trim_end_matches(['\'', '"']).rsplit([' ', '=', '\'', '"']).next())
        .filter(|name| !name.is_empty())
        .find_map(broad)
}

fn is_narrowing_filter(word: &str) -> bool {
    ["windowtitle", "commandline", "pid", "processid"].iter().any(|filter| {
        word.trim_start_matches('/').starts_with(filter) || word.contains(&format!(" {filter}"))
    })
}

fn ends_all_containers(step: Step) -> bool {
    const ENDS: &[&str] =
        &["kill|stop", "rm -f|--force", "container kill|stop", "container rm -f|--force"];
    ENDS.iter().any(|pattern| command_pattern::fits(pattern, step.command))
        && step.command.args.iter().flat_map(|word| step.sources(word)).any(lists_all_containers)
}

fn lists_all_containers(step: Step) -> bool {
    const LISTS: &[&str] = &["ps !-f|--filter|-l|-n", "container ls !-f|--filter"];
    step.is("docker podman")
        && LISTS.iter().any(|pattern| command_pattern::fits(pattern, step.command))
}
