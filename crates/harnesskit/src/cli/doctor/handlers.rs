//! Checks the registered handlers, and runs ours as the client would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use harnesskit_audit::{hook_fault, hook_file};
use harnesskit_base::{files, process};
use harnesskit_hook::clients::claude::settings::{self, Handler};
use harnesskit_hook::clients::handler::Choices;
use harnesskit_project::{Project, trust};
use serde_json::{Value, json};

use super::diagnosis::Diagnosis;
use crate::setup::{binaries, minimal, registration};

const OUTDATED: &str =
    "the hooks are registered as an earlier release did it, so some calls and events go unwatched";

pub(super) fn examine(diagnosis: &mut Diagnosis) -> Result<()> {
    let (project, reinstall) = (diagnosis.project, diagnosis.reinstall());
    let mut sources: Vec<(String, Value)> =
        diagnosis.settings.iter().map(|(file, json)| (project.name(file), json.clone())).collect();
    let wanted = registration::wanted(Choices::default());
    let has_plugin =
        sources.iter().find_map(|(_, json)| settings::plugin_switch(json)) == Some(true);
    if has_plugin
        && !diagnosis.has_no_plugins
        && !sources.iter().any(|(_, json)| settings::registers(json, "guardrails"))
    {
        sources.push(("the plugin".into(), wanted.clone()));
    }
    if binaries::folder()?.exists() && binaries::outdated().is_ok_and(|all| !all.is_empty()) {
        diagnosis.warn("the installed hooks are not those of this `harnesskit`", &reinstall);
    }
    // By event and binary: each handler that the client would not merge with another.
    let mut ours: BTreeMap<(&str, String), Vec<(&str, Handler)>> = BTreeMap::new();
    for (file, json) in &sources {
        for handler in settings::handlers(json) {
            let Some(binary) = identify(diagnosis, file, &handler) else { continue };
            let alike = ours.entry((handler.event, binary)).or_default();
            let is_same = |(_, known): &(&str, Handler)| {
                line(known) == line(&handler) && known.matcher == handler.matcher
            };
            if !alike.iter().any(is_same) {
                alike.push((file, handler));
            }
        }
    }
    if ours.is_empty() {
        diagnosis.fail("no HarnessKit hook is registered for this project", &reinstall);
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let mut broken = Vec::new();
    for ((event, binary), handlers) in &ours {
        // Handlers for other tools never run together, and the client merges equal commands.
        let most_at_once = |handlers: &[&Handler]| {
            let commands_for = |tool: &str| {
                let seeing = handlers.iter().filter(|handler| sees(handler, tool));
                // A hook with no shell and one with a shell settle between them which one works.
                let (direct, in_shell): (BTreeSet<_>, BTreeSet<_>) = seeing
                    .map(|handler| (settings::has_no_shell(handler.json), line(handler)))
                    .partition(|(has_no_shell, _)| *has_no_shell);
                direct.len().max(in_shell.len())
            };
            ["Bash", "Monitor", "Edit"].map(commands_for)
        };
        let expected: Vec<Handler> = settings::handlers(&wanted)
            .filter(|it| it.event == *event && it.our_binary() == Some(binary))
            .collect();
        let expected = most_at_once(&Vec::from_iter(&expected));
        let found = most_at_once(&Vec::from_iter(handlers.iter().map(|(_, handler)| handler)));
        if found.iter().zip(expected).any(|(found, expected)| *found > expected.max(1)) {
            let files: Vec<&str> = handlers.iter().map(|(file, _)| *file).collect();
            let fix = "Keep one: remove the entry that you added by hand, or run `harnesskit init` for each scope that has the hooks.";
            diagnosis.fail(
                format!(
                    "{binary} would run twice on {event}: it is registered differently in {}",
                    files.join(" and ")
                ),
                fix,
            );
        }
        for (_, handler) in handlers {
            if let Err((fault, fix)) = try_out(project, handler, binary, scratch.path(), &reinstall)
            {
                diagnosis.fail(format!("{binary}: {fault}"), &fix);
                broken.push(binary);
            }
        }
    }
    let needed =
        registration::wanted(Choices { minimal: minimal::is_set(project), ..Choices::default() });
    for handler in settings::handlers(&needed) {
        let binary = handler.our_binary().unwrap_or_default().to_owned();
        let found = ours.get(&(handler.event, binary.clone())).map_or(&[][..], Vec::as_slice);
        let is_seen = |tool: &&str| found.iter().any(|(_, registered)| sees(registered, tool));
        let unseen: Vec<&str> = handler.matcher.split('|').filter(|tool| !is_seen(tool)).collect();
        // What an earlier release registered still works, but sees fewer calls.
        let is_later = |tool: &&str| !settings::was_in_first_release(handler.event, &binary, tool);
        // An earlier release had a handler for each check at the end of a turn.
        let lacks_checks = settings::runs_all_checks(handler.json)
            && !found.is_empty()
            && !found.iter().any(|(_, registered)| settings::runs_all_checks(registered.json));
        if lacks_checks {
            diagnosis.warn(OUTDATED, &reinstall);
        } else if unseen.is_empty() {
            if !broken.contains(&&binary) {
                diagnosis.ok(format!("{binary} runs as it is registered"));
            }
        } else if unseen.iter().all(is_later) {
            diagnosis.warn(OUTDATED, &reinstall);
        } else if found.is_empty() {
            diagnosis.fail(format!("{binary} is not registered for {}", handler.event), &reinstall);
        } else {
            diagnosis.fail(
                format!("{binary} does not see all of the tools {}", handler.matcher),
                &reinstall,
            );
        }
    }
    Ok(())
}

/// What the client compares when it merges handlers.
fn line(handler: &Handler) -> String {
    format!("{} {}", handler.command(), handler.json["args"])
}

fn sees(handler: &Handler, tool: &str) -> bool {
    ["*", ""].contains(&handler.matcher) || handler.matcher.contains(tool)
}

/// The HarnessKit binary that a handler runs. Other people's handlers are looked at, never run.
fn identify(diagnosis: &mut Diagnosis, file: &str, handler: &Handler) -> Option<String> {
    if let Some(binary) = handler.our_binary() {
        return Some(binary.to_owned());
    }
    if let Some((fault, fix, is_sure)) = hook_fault(diagnosis.project, handler) {
        let report = if is_sure { Diagnosis::fail } else { Diagnosis::warn };
        report(diagnosis, format!("{file}: a {} hook {fault}", handler.event), &fix);
    }
    let on_path = || handler.command().split(' ').next().map(Into::into);
    let program = hook_file(diagnosis.project, handler).map(|(file, _)| file).or_else(on_path)?;
    program
        .file_name()?
        .to_str()
        .filter(|name| binaries::NAMES.contains(name) && *name != "harnesskit")
        .map(str::to_owned)
}

/// Sends the handler a sample event from a scratch folder, so that the project's log stays clean.
fn try_out(
    project: &Project,
    handler: &Handler,
    binary: &str,
    scratch: &Path,
    reinstall: &str,
) -> Result<(), (String, String)> {
    let fault = |text: String| (text, reinstall.to_owned());
    if handler.our_binary().is_some() {
        let file = binaries::folder().map_err(|error| fault(error.to_string()))?.join(binary);
        if settings::has_no_shell(handler.json) && file != Path::new(handler.command()) {
            let fix = "Run `harnesskit init --scope local` or `--scope user`, whichever you gave with `--no-shell`.";
            return Err(("it is registered under another home folder".into(), fix.into()));
        }
        if which::which(&file).is_err() {
            return Err(fault(format!(
                "{} is {}",
                project.name(&file),
                if file.exists() { "not executable" } else { "missing" }
            )));
        }
    }
    let send = |input: &str| -> Result<(Option<i32>, String), (String, String)> {
        let args = handler.json["args"].as_array();
        let mut command = Command::new(
            args.and(hook_file(project, handler)).map_or("sh".into(), |(file, _)| file),
        );
        command.args(args.map_or(vec!["-c", handler.command()], |args| {
            args.iter().filter_map(Value::as_str).collect()
        }));
        command
            .current_dir(&project.root)
            .env("CLAUDE_PROJECT_DIR", &project.root)
            .env("XDG_STATE_HOME", scratch.join("state"));
        let done = process::run(&mut command, Some(input.as_bytes()), Duration::from_secs(10))
            .map_err(|error| fault(format!("it could not be run: {error}")))?;
        Ok((
            done.status.code(),
            String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned(),
        ))
    };
    // A sample must leave no trace, so the scratch folder has a config of its own and is its own project.
    let set_up = files::write(&scratch.join(".harnesskit/config.json"), b"{}");
    set_up
        .and_then(|()| trust::grant_in(&scratch.join("state/harnesskit"), scratch))
        .map_err(|error| fault(error.to_string()))?;
    let sample = json!({"hook_event_name": handler.event, "session_id": "doctor", "cwd": scratch, "tool_name": "Bash", "tool_input": {"command": "true"}});
    let (code, said) = send(&sample.to_string())?;
    if code != Some(0) || said.contains("did not finish") {
        return Err(fault(format!("it fails on a harmless {} event: {said}", handler.event)));
    }
    // Each of our hooks owns up to input that it cannot read, and the guard blocks it.
    let (code, said) = send("{")?;
    let answers = said.contains("HarnessKit") && (binary != "guardrails" || code == Some(2));
    answers
        .then_some(())
        .ok_or_else(|| fault("the registered command does not answer as HarnessKit does".into()))
}
