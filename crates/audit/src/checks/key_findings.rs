//! The findings about a settings file's keys, apart from its rules and hooks.

use std::collections::BTreeSet;

use harnesskit_base::{files, text};
use harnesskit_hook::clients::claude::settings::flaw;
use serde_json::Value;

use super::sandbox;
use crate::finding::{Finding, FindingKind, Severity};
use crate::settings::{Scope, Settings, SettingsSource, items, value_at};
use crate::{known_keys, private_data};

/// Keys that people bring along from other files, and where each belongs.
const MISPLACED_KEYS: &[(&[&str], &str)] = &[
    (&["mcpServers"], "Move it to .mcp.json."),
    (&["allowedTools"], "Use `permissions.allow`."),
    (&["disallowedTools", "ignorePatterns"], "Use `permissions.deny`."),
    (&["bypassPermissions"], "Use `permissions.defaultMode`."),
];
/// Keys whose value is a path or a command, or a list of them.
const PATH_KEYS: &[&str] =
    &["permissions.additionalDirectories", "statusLine.command", "apiKeyHelper"];
/// If one of these stands twice, the checks under the first are lost.
const PROTECTING_KEYS: &[&str] =
    &["permissions", "permissions.deny", "permissions.ask", "hooks", "hooks.PreToolUse"];
/// A shorter value is a switch or a placeholder.
const MIN_SECRET_LENGTH: usize = 6;

pub(crate) fn examine(settings: &Settings, source: &SettingsSource) -> Vec<Finding> {
    let json = &source.json;
    let mut all = Vec::new();
    if let Some(flaw) = flaw(json) {
        let message = format!("Claude Code drops its hooks without a word: {flaw}.");
        all.push(finding(source, FindingKind::BrokenFile, "", &message, "Mend it."));
    }
    all.extend(unknown_keys(source, "", json, &known_keys::KEYS));
    all.extend(unknown_keys(
        source,
        "permissions.",
        &json["permissions"],
        known_keys::PERMISSION_KEYS,
    ));
    all.extend(unknown_keys(source, "hooks.", &json["hooks"], known_keys::EVENTS));
    // A private file is the right place for a secret, and for one person's paths.
    if source.scope == Scope::Project {
        all.extend(private_variables(source));
        all.extend(personal_paths(source));
    }
    for key in repeated_keys(source) {
        let hides_checks = PROTECTING_KEYS.contains(&key.as_str());
        all.push(finding(
            source,
            if hides_checks { FindingKind::DeadRule } else { FindingKind::UnknownKey },
            &key,
            "This key stands twice, and Claude Code reads only the last.",
            "Merge the two.",
        ));
    }
    if json["permissions"]["defaultMode"] == "bypassPermissions" {
        all.push(finding(
            source,
            FindingKind::RunsAnything,
            "permissions.defaultMode",
            "In this mode every call runs that no deny or ask rule stops.",
            "Choose another mode.",
        ));
    }
    all.extend(sandbox::holes(settings, source));
    all
}

fn finding(
    source: &SettingsSource,
    kind: FindingKind,
    entry: &str,
    message: &str,
    fix: &str,
) -> Finding {
    Finding::new(kind, &source.name, entry, message.into(), fix)
}

/// The findings about the keys of `object` that are not `known`. `prefix` is the path to it.
fn unknown_keys(
    source: &SettingsSource,
    prefix: &str,
    object: &Value,
    known: &[&str],
) -> Vec<Finding> {
    let mut all = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        let is_comment = key.starts_with(['_', '/']);
        if known.contains(&key.as_str()) || is_comment {
            continue;
        }
        let entry = format!("{prefix}{key}");
        if holds_denies(key, value) {
            all.push(finding(
                source,
                FindingKind::DeadRule,
                &entry,
                "Its denies protect nothing: Claude Code does not read this key.",
                "Move them to `permissions.deny`, as in `Read(.env)`.",
            ));
        }
        let fix = advice(key, known);
        // A key like none of the known ones may be another tool's, or newer than this list.
        let severity =
            if fix.is_some() || !prefix.is_empty() { Severity::Warning } else { Severity::Note };
        let fix = fix
            .as_deref()
            .unwrap_or("Remove it, unless another tool or a newer Claude Code reads it.");
        let message = "Claude Code does not read this key here.";
        all.push(Finding {
            severity,
            ..finding(source, FindingKind::UnknownKey, &entry, message, fix)
        });
    }
    all
}

fn holds_denies(key: &str, value: &Value) -> bool {
    let is_deny_list = ["deny", "disallowedTools"].contains(&key);
    is_deny_list && items(Some(value)).next().is_some() || items(value.get("deny")).next().is_some()
}

/// The secrets and personal paths under `env`.
fn private_variables(source: &SettingsSource) -> Vec<Finding> {
    let mut all = Vec::new();
    for (name, value) in source.json["env"].as_object().into_iter().flatten() {
        let Some(value) = value.as_str() else { continue };
        if value.len() >= MIN_SECRET_LENGTH
            && value.parse::<u64>().is_err()
            && private_data::holds_secret(&format!("{name}={value}"))
        {
            all.push(finding(
                source,
                FindingKind::Secret,
                &format!("env.{name}"),
                "It holds a secret, in a file that is meant for git.",
                "Change the secret, and move it to settings.local.json.",
            ));
        } else if let Some(home) = private_data::personal_path(value) {
            all.push(personal_path(source, &format!("env.{name}"), &home));
        }
    }
    all
}

fn personal_paths(source: &SettingsSource) -> Vec<Finding> {
    let mut all = Vec::new();
    for key in PATH_KEYS {
        let value = value_at(&source.json, key);
        let mut texts = items(value).chain(value.and_then(Value::as_str));
        if let Some(home) = texts.find_map(private_data::personal_path) {
            all.push(personal_path(source, key, &home));
        }
    }
    all
}

fn personal_path(source: &SettingsSource, entry: &str, home: &str) -> Finding {
    let message = format!("It names {home}, which teammates do not have.");
    finding(source, FindingKind::PersonalPath, entry, &message, "Move it to settings.local.json.")
}

/// The keys that stand more than once, at the top level or right below it.
fn repeated_keys(source: &SettingsSource) -> BTreeSet<String> {
    let mut repeated = BTreeSet::new();
    // `source.json` has only the last of each key, so the text is parsed again.
    let Ok(Some(text)) = files::read(&source.path) else { return repeated };
    let Ok(tree) = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())
    else {
        return repeated;
    };
    let Some(top) = tree.value.as_ref().and_then(|value| value.as_object()) else {
        return repeated;
    };
    let mut seen = BTreeSet::new();
    for outer in &top.properties {
        let name = outer.name.as_str();
        if !seen.insert(name) {
            repeated.insert(name.to_owned());
        }
        let Some(object) = outer.value.as_object() else { continue };
        let mut seen_inside = BTreeSet::new();
        for inner in object.properties.iter().map(|property| property.name.as_str()) {
            if !seen_inside.insert(inner) {
                repeated.insert(format!("{name}.{inner}"));
            }
        }
    }
    repeated
}

/// Where an unknown key belongs, or which of the `known` ones was meant.
fn advice(key: &str, known: &[&str]) -> Option<String> {
    let homes = [
        (known_keys::PERMISSION_KEYS, "inside `permissions`"),
        (known_keys::EVENTS, "inside `hooks`"),
        (known_keys::KEYS.as_slice(), "at the top level"),
    ];
    if let Some((_, place)) = homes.iter().find(|(names, _)| names.contains(&key)) {
        return Some(format!("It belongs {place}."));
    }
    if let Some(&(_, advice)) = MISPLACED_KEYS.iter().find(|(keys, _)| keys.contains(&key)) {
        return Some(advice.into());
    }
    let near = known.iter().find(|name| text::is_near(key, name))?;
    Some(format!("Did you mean `{near}`?"))
}
