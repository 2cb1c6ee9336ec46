//! The findings about a settings file's keys, apart from its rules and hooks.

use std::collections::BTreeSet;

use harnesskit_base::{files, text};
use harnesskit_hook::clients::claude::settings::flaw;
use serde_json::Value;

use crate::finding::{Finding, FindingKind, Severity};
use crate::settings::{Scope, Settings, Source, at, items};
use crate::{known_keys, private_data, sandbox};

/// Keys that people bring along from other files, and where each belongs.
const MISPLACED_KEYS: &[(&[&str], &str)] = &[
    (&["mcpServers"], "Move it to .mcp.json."),
    (&["allowedTools"], "Use `permissions.allow`."),
    (&["disallowedTools", "ignorePatterns"], "Use `permissions.deny`."),
    (&["bypassPermissions"], "Use `permissions.defaultMode`."),
];

pub(crate) fn examine(settings: &Settings, source: &Source) -> Vec<Finding> {
    let (json, mut all) = (&source.json, Vec::new());
    let finding = |kind, entry: &str, message: &str, fix: &str| {
        Finding::new(kind, &source.name, entry, message.into(), fix)
    };
    let personal = |entry: &str, home: &str| {
        let message = format!("It names {home}, which teammates do not have.");
        finding(FindingKind::PersonalPath, entry, &message, "Move it to settings.local.json.")
    };
    all.extend(flaw(json).map(|flaw| {
        finding(
            FindingKind::BrokenFile,
            "",
            &format!("Claude Code drops its hooks without a word: {flaw}."),
            "Mend it.",
        )
    }));
    for (prefix, object, names) in [
        ("", json, known_keys::KEYS),
        ("permissions.", &json["permissions"], known_keys::PERMISSION_KEYS),
        ("hooks.", &json["hooks"], known_keys::EVENTS),
    ] {
        let unknown = object
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !names.contains(&key.as_str()) && !key.starts_with(['_', '/']));
        for (key, value) in unknown {
            let denies = (["deny", "disallowedTools"].contains(&key.as_str())
                && items(Some(value)).next().is_some())
                || items(value.get("deny")).next().is_some();
            let (entry, fix) = (format!("{prefix}{key}"), advice(key, names));
            if denies {
                all.push(finding(
                    FindingKind::DeadRule,
                    &entry,
                    "Its denies protect nothing: Claude Code does not read this key.",
                    "Move them to `permissions.deny`, as in `Read(.env)`.",
                ));
            }
            // A key like none of the known ones may be another tool's, or newer than this list.
            let severity = if fix.is_some() || !prefix.is_empty() {
                Severity::Warning
            } else {
                Severity::Note
            };
            let fix = fix.unwrap_or_else(|| {
                "Remove it, unless another tool or a newer Claude Code reads it.".into()
            });
            all.push(Finding {
                severity,
                ..finding(
                    FindingKind::UnknownKey,
                    &entry,
                    "Claude Code does not read this key here.",
                    &fix,
                )
            });
        }
    }
    // In a private file, `env` is the right place for a secret.
    let variables =
        json["env"].as_object().into_iter().flatten().filter(|_| source.scope == Scope::Project);
    for (name, value) in variables.filter_map(|(name, value)| Some((name, value.as_str()?))) {
        if value.len() >= 6
            && value.parse::<u64>().is_err()
            && private_data::holds_secret(&format!("{name}={value}"))
        {
            all.push(finding(
                FindingKind::Secret,
                &format!("env.{name}"),
                "It holds a secret, in a file that is meant for git.",
                "Change the secret, and move it to settings.local.json.",
            ));
        } else if let Some(home) = private_data::personal_path(value) {
            all.push(personal(&format!("env.{name}"), &home));
        }
    }
    let paths = ["permissions.additionalDirectories", "statusLine.command", "apiKeyHelper"];
    for key in paths.iter().filter(|_| source.scope == Scope::Project) {
        let value = at(json, key);
        let home =
            items(value).chain(value.and_then(Value::as_str)).find_map(private_data::personal_path);
        all.extend(home.map(|home| personal(key, &home)));
    }
    for key in repeated(source) {
        let hides_checks =
            ["permissions", "permissions.deny", "permissions.ask", "hooks", "hooks.PreToolUse"]
                .contains(&key.as_str());
        all.push(finding(
            if hides_checks { FindingKind::DeadRule } else { FindingKind::UnknownKey },
            &key,
            "This key stands twice, and Claude Code reads only the last.",
            "Merge the two.",
        ));
    }
    if json["permissions"]["defaultMode"] == "bypassPermissions" {
        all.push(finding(
            FindingKind::RunsAnything,
            "permissions.defaultMode",
            "In this mode every call runs that no deny or ask rule stops.",
            "Choose another mode.",
        ));
    }
    all.extend(sandbox::holes(settings, source));
    all
}

/// The keys that stand more than once, at the top level or right below it.
fn repeated(source: &Source) -> BTreeSet<String> {
    let text = files::read(&source.path).ok().flatten().unwrap_or_default();
    let tree = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    let top = tree.ok().and_then(|tree| tree.value);
    let top =
        top.iter().filter_map(|value| value.as_object()).flat_map(|object| &object.properties);
    let mut keys = Vec::new();
    for (at, outer) in top.enumerate() {
        let name = outer.name.as_str();
        let inner = outer.value.as_object().into_iter().flat_map(|object| &object.properties);
        keys.push((None, name.to_owned()));
        keys.extend(inner.map(|property| (Some(at), format!("{name}.{}", property.name.as_str()))));
    }
    let mut seen = BTreeSet::new();
    keys.into_iter().filter(|key| !seen.insert(key.clone())).map(|(_, key)| key).collect()
}

fn advice(key: &str, names: &[&str]) -> Option<String> {
    let near = names
        .iter()
        .find(|name| text::is_near(key, name))
        .map(|name| format!("Did you mean `{name}`?"));
    let homes = [
        (known_keys::PERMISSION_KEYS, "inside `permissions`"),
        (known_keys::EVENTS, "inside `hooks`"),
        (known_keys::KEYS, "at the top level"),
    ];
    let moved = homes
        .iter()
        .find(|(names, _)| names.contains(&key))
        .map(|(_, place)| format!("It belongs {place}."));
    moved
        .or_else(|| Some(MISPLACED_KEYS.iter().find(|(keys, _)| keys.contains(&key))?.1.into()))
        .or(near)
}
