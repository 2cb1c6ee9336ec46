//! Checks that each of our handlers is registered with Claude Code, once, and works.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use harnesskit_audit::{hook_fault, hook_file};
use harnesskit_hook::clients::claude::settings::{self, Handler};
use harnesskit_hook::clients::handler::Choices;
use serde_json::Value;

use super::diagnosis::Diagnosis;
use super::trial;
use crate::setup::{binaries, minimal, registration};

const OUTDATED: &str =
    "the hooks are registered as an earlier release did it, so some calls and events go unwatched";

/// Settings that the client loads, with their name for the user.
struct Source {
    name: String,
    json: Value,
}

/// One of our handlers, and the name of its source.
struct Registered<'a> {
    source: &'a str,
    handler: Handler<'a>,
}

/// By event and binary: each handler that the client would not merge with another.
type OurHandlers<'a> = BTreeMap<(&'a str, String), Vec<Registered<'a>>>;

pub(super) fn examine(diagnosis: &mut Diagnosis) -> Result<()> {
    let project = diagnosis.project;
    let reinstall = diagnosis.reinstall();
    let wanted = registration::wanted(Choices::default());
    let sources = sources(diagnosis, &wanted);
    if binaries::folder()?.exists() && binaries::outdated().is_ok_and(|all| !all.is_empty()) {
        diagnosis.warn("the installed hooks are not those of this `harnesskit`", &reinstall);
    }
    let ours = our_handlers(diagnosis, &sources);
    if ours.is_empty() {
        diagnosis.fail("no HarnessKit hook is registered for this project", &reinstall);
        return Ok(());
    }

    let scratch = tempfile::tempdir()?;
    let mut broken = BTreeSet::new();
    for ((event, binary), registered) in &ours {
        examine_duplicates(diagnosis, event, binary, registered, &wanted);
        for Registered { handler, source } in registered {
            if binary == "guardrails"
                && (handler.json["async"] == true || handler.json.get("if").is_some())
            {
                let fault =
                    format!("{source}: with `async` or `if`, the guard does not stop each call");
                diagnosis.fail(fault, &reinstall);
                broken.insert(binary.as_str());
            }
            if let Err(fault) = trial::run(project, handler, binary, scratch.path()) {
                diagnosis.fail(format!("{binary}: {fault}"), fault.own_fix().unwrap_or(&reinstall));
                broken.insert(binary.as_str());
            }
        }
    }

    let needed =
        registration::wanted(Choices { minimal: minimal::is_set(project), ..Choices::default() });
    for handler in settings::handlers(&needed) {
        let Handler { event, matcher, .. } = handler;
        let binary = handler.our_binary().unwrap_or_default();
        let found = ours.get(&(event, binary.to_owned())).map_or(&[][..], Vec::as_slice);
        match coverage(&handler, binary, found) {
            Coverage::Full if broken.contains(binary) => {}
            Coverage::Full => diagnosis.ok(format!("{binary} runs as it is registered")),
            Coverage::Outdated => diagnosis.warn(OUTDATED, &reinstall),
            Coverage::Partial => {
                diagnosis
                    .fail(format!("{binary} does not see all of the tools {matcher}"), &reinstall);
            }
            Coverage::Missing => {
                diagnosis.fail(format!("{binary} is not registered for {event}"), &reinstall)
            }
        }
    }
    Ok(())
}

/// The settings files, and the plugin if it is what runs the guard. Its handlers are `wanted`.
fn sources(diagnosis: &Diagnosis, wanted: &Value) -> Vec<Source> {
    let mut sources: Vec<Source> = diagnosis
        .settings
        .iter()
        .map(|(file, json)| Source { name: diagnosis.project.name(file), json: json.clone() })
        .collect();
    let has_plugin =
        sources.iter().find_map(|source| settings::plugin_switch(&source.json)) == Some(true);
    if has_plugin
        && !diagnosis.has_no_plugins
        && !sources.iter().any(|source| settings::registers(&source.json, "guardrails"))
    {
        sources.push(Source { name: "the plugin".into(), json: wanted.clone() });
    }
    sources
}

fn our_handlers<'a>(diagnosis: &mut Diagnosis, sources: &'a [Source]) -> OurHandlers<'a> {
    let mut ours = OurHandlers::new();
    for Source { name, json } in sources {
        for handler in settings::handlers(json) {
            let Some(binary) = identify(diagnosis, name, &handler) else { continue };
            let alike = ours.entry((handler.event, binary)).or_default();
            let is_merged = alike.iter().any(|known| {
                line(&known.handler) == line(&handler) && known.handler.matcher == handler.matcher
            });
            if !is_merged {
                alike.push(Registered { source: name, handler });
            }
        }
    }
    ours
}

/// Reports a binary that one call would start more often than the `wanted` handlers do.
fn examine_duplicates(
    diagnosis: &mut Diagnosis,
    event: &str,
    binary: &str,
    registered: &[Registered],
    wanted: &Value,
) {
    let expected: Vec<Handler> = settings::handlers(wanted)
        .filter(|handler| handler.event == event && handler.our_binary() == Some(binary))
        .collect();
    // Handlers for different tools never run together.
    let runs_twice = ["Bash", "Monitor", "Edit"].iter().any(|tool| {
        let found = runs_at_once(registered.iter().map(|entry| &entry.handler), tool);
        found > runs_at_once(expected.iter(), tool).max(1)
    });
    if runs_twice {
        let sources: Vec<&str> = registered.iter().map(|entry| entry.source).collect();
        let sources = sources.join(" and ");
        diagnosis.fail(
            format!("{binary} would run twice on {event}: it is registered differently in {sources}"),
            "Keep one: remove the entry that you added by hand, or run `harnesskit init` for each scope that has the hooks.",
        );
    }
}

/// How many of the handlers do their work for one call of `tool`. The client merges equal commands.
fn runs_at_once<'a>(handlers: impl Iterator<Item = &'a Handler<'a>>, tool: &str) -> usize {
    let mut direct = BTreeSet::new();
    let mut in_shell = BTreeSet::new();
    for handler in handlers.filter(|handler| sees(handler, tool)) {
        if settings::has_no_shell(handler.json) {
            direct.insert(line(handler));
        } else {
            in_shell.insert(line(handler));
        }
    }
    // A hook with no shell and one with a shell settle between them which one works.
    direct.len().max(in_shell.len())
}

/// How much of a needed handler's work the registered ones do.
enum Coverage {
    Full,
    /// All that an earlier release did. That still works, but sees fewer calls.
    Outdated,
    Partial,
    Missing,
}

fn coverage(needed: &Handler, binary: &str, found: &[Registered]) -> Coverage {
    // An earlier release had a handler for each check at the end of a turn.
    if settings::runs_all_checks(needed.json)
        && !found.is_empty()
        && !found.iter().any(|entry| settings::runs_all_checks(entry.handler.json))
    {
        return Coverage::Outdated;
    }
    let unseen: Vec<&str> = needed
        .matcher
        .split('|')
        .filter(|tool| !found.iter().any(|entry| sees(&entry.handler, tool)))
        .collect();
    if unseen.is_empty() {
        Coverage::Full
    } else if !unseen.iter().any(|tool| settings::was_in_first_release(needed.event, binary, tool))
    {
        Coverage::Outdated
    } else if found.is_empty() {
        Coverage::Missing
    } else {
        Coverage::Partial
    }
}

/// What the client compares when it merges handlers.
fn line(handler: &Handler) -> String {
    format!("{} {}", handler.command(), handler.json["args"])
}

fn sees(handler: &Handler, tool: &str) -> bool {
    ["*", ""].contains(&handler.matcher) || handler.matcher.split('|').any(|name| name == tool)
}

/// The HarnessKit binary that a handler runs. Other people's handlers are looked at, never run.
fn identify(diagnosis: &mut Diagnosis, file: &str, handler: &Handler) -> Option<String> {
    if let Some(binary) = handler.our_binary() {
        return Some(binary.to_owned());
    }
    if let Some(fault) = hook_fault(diagnosis.project, handler) {
        let message = format!("{file}: a {} hook {}", handler.event, fault.cause);
        if fault.is_certain {
            diagnosis.fail(message, &fault.fix);
        } else {
            diagnosis.warn(message, &fault.fix);
        }
    }
    let program = match hook_file(diagnosis.project, handler) {
        Some(file) => file.path,
        None => handler.command().split(' ').next()?.into(),
    };
    program
        .file_name()?
        .to_str()
        .filter(|name| binaries::NAMES.contains(name) && *name != "harnesskit")
        .map(str::to_owned)
}
