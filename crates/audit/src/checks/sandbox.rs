//! The settings that undo the client's sandbox.

use serde_json::Value;

use crate::finding::{Finding, FindingKind, Severity};
use crate::permissions::broad_rules;
use crate::settings::{Settings, SettingsSource, items, value_at};

const OFF_SWITCHES: [&str; 3] =
    ["filesystem.disabled", "network.allowAllUnixSockets", "enableWeakerNestedSandbox"];

/// A switch that is safer when it is set.
struct Advised {
    key: &'static str,
    safe: bool,
    /// What happens otherwise.
    message: &'static str,
}

const ADVISED: &[Advised] = &[
    Advised {
        key: "allowUnsandboxedCommands",
        safe: false,
        message: "A call may ask to run outside the sandbox.",
    },
    Advised {
        key: "failIfUnavailable",
        safe: true,
        message: "Where the sandbox cannot start, commands run without it.",
    },
];

/// A list of exemptions from the sandbox.
struct Exemptions {
    key: &'static str,
    /// Whether an item exempts so much that the sandbox is no use.
    is_hole: fn(&str) -> bool,
    message: &'static str,
}

const EXEMPTIONS: &[Exemptions] = &[
    Exemptions {
        key: "excludedCommands",
        is_hole: opens_a_shell,
        message: "It can run any program outside the sandbox.",
    },
    Exemptions {
        key: "filesystem.allowWrite",
        is_hole: holds_start_up_files,
        message: "It lets a command write what later runs outside the sandbox.",
    },
    Exemptions {
        key: "network.allowedDomains",
        is_hole: |domain| ["*", "*.*", "*.com"].contains(&domain),
        message: "It lets a command reach any host.",
    },
    Exemptions {
        key: "network.allowUnixSockets",
        is_hole: |socket| socket.contains("docker.sock"),
        message: "Through Docker's socket, a command controls the machine.",
    },
];

pub(super) fn holes(settings: &Settings, source: &SettingsSource) -> Vec<Finding> {
    if switch(settings, "enabled") != Some(true) {
        return Vec::new();
    }
    let sandbox = &source.json["sandbox"];
    let mut holes = Vec::new();
    for &Exemptions { key, is_hole, message } in EXEMPTIONS {
        for item in items(value_at(sandbox, key)).filter(|item| is_hole(item)) {
            let fix = "Remove it, or name only what is needed.";
            holes.push(hole(source, &format!("{key}: {item}"), message, fix));
        }
    }
    for key in OFF_SWITCHES {
        if value_at(sandbox, key) == Some(&Value::Bool(true)) {
            holes.push(hole(source, key, "It switches a part of the sandbox off.", "Remove it."));
        }
    }
    // Advice goes to the file that switches the sandbox on.
    for &Advised { key, safe, message } in ADVISED {
        if sandbox["enabled"] == true && switch(settings, key) != Some(safe) {
            let found = hole(source, key, message, &format!("Set it to {safe}."));
            holes.push(Finding { severity: Severity::Note, ..found });
        }
    }
    holes
}

/// The value that counts for one of the sandbox's switches, over all files.
fn switch(settings: &Settings, key: &str) -> Option<bool> {
    settings.value(&format!("/sandbox/{key}"))?.as_bool()
}

fn hole(source: &SettingsSource, key: &str, message: &str, fix: &str) -> Finding {
    let entry = format!("sandbox.{key}");
    Finding::new(FindingKind::SandboxHole, &source.name, &entry, message.into(), fix)
}

fn opens_a_shell(command: &str) -> bool {
    broad_rules::can_run_any_program(&harnesskit_shell::words(
        command.trim_end_matches(['*', ':', ' ']),
    ))
}

fn holds_start_up_files(path: &str) -> bool {
    ["~", "$HOME", "/home", "/Users", "/etc", "/usr"].contains(&path.trim_end_matches(['*', '/']))
        || path.trim_matches(['*', '/']).is_empty()
        || path.ends_with("shrc")
}
