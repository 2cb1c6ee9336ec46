//! The settings that undo the client's sandbox.

use serde_json::Value;

use crate::broad_rules;
use crate::finding::{Finding, FindingKind, Severity};
use crate::settings::{Settings, Source, at, items};

const OFF_SWITCHES: [&str; 3] =
    ["filesystem.disabled", "network.allowAllUnixSockets", "enableWeakerNestedSandbox"];
/// Each key, its safe value, and what happens without that.
const ADVISED: [(&str, bool, &str); 2] = [
    ("allowUnsandboxedCommands", false, "A call may ask to run outside the sandbox."),
    ("failIfUnavailable", true, "Where the sandbox cannot start, commands run without it."),
];

pub(crate) fn holes(settings: &Settings, source: &Source) -> Vec<Finding> {
    let is_set = |key: &str, wanted: bool| {
        settings.value(&format!("/sandbox/{key}")).is_some_and(|(value, _)| *value == wanted)
    };
    if !is_set("enabled", true) {
        return Vec::new();
    }
    let hole = |key: &str, message: &str, fix: &str| {
        let entry = format!("sandbox.{key}");
        Finding::new(FindingKind::SandboxHole, &source.name, &entry, message.into(), fix)
    };
    let (sandbox, mut holes) = (&source.json["sandbox"], Vec::new());
    let opens_shell = |command: &str| {
        broad_rules::can_run_any_program(&harnesskit_shell::words(
            command.trim_end_matches(['*', ':', ' ']),
        ))
    };
    let is_everything = |path: &str| {
        ["~", "$HOME", "/home", "/Users", "/etc", "/usr"]
            .contains(&path.trim_end_matches(['*', '/']))
            || path.trim_matches(['*', '/']).is_empty()
            || path.ends_with("shrc")
    };
    type Test<'a> = &'a dyn Fn(&str) -> bool;
    let lists: [(&str, Test, &str); 4] = [
        ("excludedCommands", &opens_shell, "It can run any program outside the sandbox."),
        (
            "filesystem.allowWrite",
            &is_everything,
            "It lets a command write what later runs outside the sandbox.",
        ),
        (
            "network.allowedDomains",
            &|domain| ["*", "*.*", "*.com"].contains(&domain),
            "It lets a command reach any host.",
        ),
        (
            "network.allowUnixSockets",
            &|socket| socket.contains("docker.sock"),
            "Through Docker's socket, a command controls the machine.",
        ),
    ];
    for (key, is_hole, message) in lists {
        for item in items(at(sandbox, key)).filter(|item| is_hole(item)) {
            holes.push(hole(
                &format!("{key}: {item}"),
                message,
                "Remove it, or name only what is needed.",
            ));
        }
    }
    for key in OFF_SWITCHES.iter().filter(|key| at(sandbox, key) == Some(&Value::Bool(true))) {
        holes.push(hole(key, "It switches a part of the sandbox off.", "Remove it."));
    }
    for (key, safe, message) in ADVISED {
        if sandbox["enabled"] == true && !is_set(key, safe) {
            let found = hole(key, message, &format!("Set it to {safe}."));
            holes.push(Finding { severity: Severity::Note, ..found });
        }
    }
    holes
}
