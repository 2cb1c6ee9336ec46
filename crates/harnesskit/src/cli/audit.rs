//! `harnesskit audit`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use harnesskit_guard::Guard;
use harnesskit_hook::Tool;
use harnesskit_insights::audit::ledger::{self, Ledger};
use harnesskit_insights::audit::{
    Audit, Axis, Call, Entry, Finding, Matcher, Part, Scope, Settings, Severity,
};
use harnesskit_project::config::{Action, Config};
use harnesskit_project::{Project, text};
use harnesskit_shell::listed;
use serde_json::{Value, json};

use super::output::{self, Consent, say};
use super::prune;
use crate::disk::{self, Disk};
use crate::setup::plan::Plan;

const AXES: [(Axis, &str); 5] = [
    (Axis::Scale, "Scale: can the whole be explained at a glance?"),
    (Axis::Updatability, "Updatability: can it shrink?"),
    (Axis::Traceability, "Traceability: why is this here?"),
    (Axis::Optimisability, "Optimisability: do findings get acted on?"),
    (Axis::Collaboration, "Several people and agents: does it work for the next one?"),
];
/// Of each kind that is not serious.
const MAX_SHOWN: usize = 3;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Exit 1 if a serious finding is open, and write nothing
    #[arg(long, group = "mode")]
    check: bool,
    /// Say which rule decides a call: a shell command, or a form such as "Read(.env)"
    #[arg(long, group = "mode", value_name = "COMMAND")]
    explain: Option<String>,
    /// Remove the allow rules and exceptions that serve nothing
    #[arg(long, group = "mode")]
    prune: bool,
    /// With --prune: also replace wildcards that run anything with the rules that the log shows in use
    #[arg(long, requires = "prune")]
    narrow: bool,
    /// Take the last --prune back
    #[arg(long, group = "mode")]
    revert: bool,
    /// Show where each rule came from
    #[arg(long, group = "mode")]
    ledger: bool,
    /// Accept a finding, or explain a rule, by its id
    #[arg(long, group = "mode", value_name = "ID", requires = "why")]
    accept: Option<String>,
    /// The reason for --accept
    #[arg(long, requires = "accept", value_name = "REASON")]
    why: Option<String>,
    /// Show every finding, not only the first few of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn audit(project: &Project, config: &Config, ledger: Ledger) -> Audit {
    let (disk, start) = (Disk::new(project, None), disk::shell_start(project));
    let conflict = |command: &str| {
        disk.restart();
        // Whether this loses anything depends on the day, and a standing approval does not.
        if ["git reset --hard", "git clean -f"].iter().any(|it| command.starts_with(it)) {
            return (config.action("git_reset_hard").0 != Action::Pass)
                .then(|| "git_reset_hard".to_owned());
        }
        let verdict = Guard::new(&disk, config, &start)
            .judge(&Tool::Shell { command: command.into(), background: false });
        let is_lasting = |rule: &&str| {
            !listed(
                "git_reset_hard unsaved_delete protected_branch other_session feature_unproven unanalysed",
                rule,
            )
        };
        verdict.rules().into_iter().find(is_lasting).map(str::to_owned)
    };
    Audit::run(project, config, ledger, &conflict)
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent;
    if let Some(call) = &options.explain {
        return Ok(explain(project, call, consent.json));
    }
    if options.revert {
        return prune::take_back(project, consent);
    }
    let ledger = Ledger::read(project)
        .map_err(|error| error.relative_to(&project.root))
        .context("the ledger cannot be read; mend it or delete it")?;
    let audit = audit(project, &project.config(), ledger);
    if !options.check && !consent.dry_run {
        output::skipped(project, audit.ledger.write(project).err().as_slice());
    }
    match options.accept.as_ref().zip(options.why.as_ref()) {
        Some((id, why)) => return accept(project, &audit, id, why, consent),
        None if options.prune => return prune::run(project, &audit, options.narrow, consent),
        None if options.ledger => show_ledger(&audit, consent.json),
        None if consent.json => {
            let axes = AXES.map(|(axis, _)| json!({"axis": axis, "grade": audit.grade(axis)}));
            let (accepted, open): (Vec<&Finding>, Vec<&Finding>) =
                audit.findings.iter().partition(|it| it.accepted.is_some());
            output::json(
                &json!({"axes": axes, "allowed": audit.allowed(), "findings": open, "accepted": accepted}),
            );
        }
        None => show(&audit, options.all),
    }
    Ok(ExitCode::from(u8::from(
        options.check && audit.open().any(|it| it.severity == Severity::Serious),
    )))
}

fn show(audit: &Audit, all: bool) {
    let files: Vec<&str> = audit.settings.sources.iter().map(|it| it.name.as_str()).collect();
    say!(
        "{} in {}",
        text::count(audit.settings.entries.len(), "permission rule"),
        if files.is_empty() { "no settings file".into() } else { files.join(", ") }
    );
    for (tool, what) in audit.allowed() {
        let more = what.len().checked_sub(9).map(|more| format!(" and {} more", more + 1));
        say!(
            "  {tool} allows {}{}",
            what[..what.len().min(8)].join(", "),
            more.unwrap_or_default()
        );
    }
    let open: Vec<&Finding> = audit.open().collect();
    for (axis, title) in AXES {
        say!("\n{}  {title}", audit.grade(axis));
        for group in open
            .chunk_by(|a, b| (a.kind, a.severity) == (b.kind, b.severity))
            .filter(|it| it[0].axis == axis)
        {
            let most =
                if all || group[0].severity == Severity::Serious { usize::MAX } else { MAX_SHOWN };
            say!(
                "   {} ({}, {})",
                group[0].kind.name(),
                group.len(),
                json!(group[0].severity).as_str().unwrap_or_default()
            );
            for alike in group[..group.len().min(most)]
                .chunk_by(|a, b| (&a.message, &a.fix) == (&b.message, &b.fix))
            {
                for it in alike {
                    let entry = Some(text::clip(&it.entry.replace('\n', " "), 70))
                        .filter(|it| !it.is_empty())
                        .map(|it| format!("{it}  in "));
                    say!("     {}  {}{}", it.id, entry.unwrap_or_default(), it.file);
                }
                say!("       {} {}", alike[0].message, alike[0].fix);
            }
            group
                .len()
                .saturating_sub(most)
                .checked_sub(1)
                .iter()
                .for_each(|more| say!("     … and {} more; --all shows them", more + 1));
        }
    }
    let count = |test: fn(&&Finding) -> bool| audit.open().filter(test).count();
    let (serious, accepted) =
        (count(|it| it.severity == Severity::Serious), audit.findings.len() - open.len());
    say!(
        "\n{}: {serious} serious, {} that --prune mends, and {accepted} more accepted.",
        text::count(open.len(), "open finding"),
        count(|it| it.prunable)
    );
}

fn show_ledger(audit: &Audit, as_json: bool) {
    let described = |entry: &Entry| {
        let id = ledger::rule_id(&audit.settings, entry);
        let mut json = json!(audit.ledger.origin(&audit.settings, entry));
        (json["reason"], json["id"], json["list"]) =
            (json!(audit.ledger.reason(&id)), json!(id), json!(entry.list));
        json
    };
    let all: Vec<Value> = audit.settings.entries.iter().map(described).collect();
    if as_json {
        return output::json(&json!({"rules": all}));
    }
    for rule in &all {
        let field =
            |key: &str| rule[key].as_str().map(|it| text::clip(&it.replace('\n', " "), 100));
        let [id, list, entry, file] =
            ["id", "list", "entry", "file"].map(|key| field(key).unwrap_or_default());
        let facts =
            [("since", "since"), ("by", "by"), ("session", "in session"), ("command", "for")];
        let known: Vec<String> = facts
            .iter()
            .filter_map(|(key, label)| Some(format!("{label} {}", field(key)?)))
            .collect();
        say!(
            "{id}  {list:5} {entry}  in {file}\n            {}",
            if known.is_empty() {
                "unknown: older than the ledger".into()
            } else {
                known.join(", ")
            }
        );
        rule["reason"]["why"].as_str().iter().for_each(|why| say!("            reason: {why}"));
    }
}

fn accept(
    project: &Project,
    audit: &Audit,
    id: &str,
    why: &str,
    consent: Consent,
) -> Result<ExitCode> {
    ensure!(!why.trim().is_empty(), "--why needs a reason");
    let (id, settings) = (&id.to_lowercase(), &audit.settings);
    let finding = audit
        .findings
        .iter()
        .find(|it| it.id == *id)
        .map(|it| (it.file.clone(), format!("{} {}", it.kind.name(), it.entry)));
    let rule = || {
        settings
            .entries
            .iter()
            .find(|it| ledger::rule_id(settings, it) == *id)
            .map(|it| (settings.source(it).name.clone(), it.shown()))
    };
    let (file, about) = finding.or_else(rule).with_context(|| format!("no finding or rule has the id {id:?}; `harnesskit audit` and `audit --ledger` show them"))?;
    // What is said about a shared file is for the team and its CI.
    let is_shared = !file.contains(".local.")
        && !file.starts_with('~')
        && settings.sources.iter().all(|it| it.name != file || it.scope == Scope::Project);
    let (mut plan, path) = (Plan::default(), ledger::file(project, is_shared));
    plan.edit(&path, |_| Ok(Some(audit.ledger.with_reason(project, is_shared, id, &about, why))));
    let applied = Consent { yes: true, ..consent }.review(project, &plan)?;
    if applied {
        plan.write()?;
    }
    Ok(consent.conclude(project, &plan, applied, json!({"id": id})))
}

fn explain(project: &Project, typed: &str, as_json: bool) -> ExitCode {
    let named = typed
        .strip_suffix(')')
        .and_then(|it| it.split_once('('))
        .filter(|(tool, _)| listed("Bash Read Edit Write WebFetch Agent Skill", tool));
    let (tool, subject) = match named {
        Some((tool @ ("Read" | "Edit" | "Write"), path)) => {
            let path = path
                .strip_prefix("~/")
                .zip(std::env::home_dir())
                .map_or(project.cwd.join(path), |(inside, home)| home.join(inside));
            (
                if tool == "Read" { tool } else { "Edit" },
                path.components().collect::<std::path::PathBuf>().display().to_string(),
            )
        }
        Some((tool, subject)) => (tool, subject.to_owned()),
        None if typed.starts_with("mcp__") || typed == "WebSearch" => (typed, String::new()),
        None => ("Bash", typed.to_owned()),
    };
    let settings = Settings::load(project);
    output::skipped(project, &settings.unread);
    let (decision, parts) =
        Matcher::new(&settings, &project.root).decide(&Call { tool: tool.into(), subject });
    let described = |part: &Part| {
        let (rule, file) = part.entry.map(|it| (it.shown(), &settings.source(it).name)).unzip();
        json!({"command": text::excerpt(&part.text, 2000), "allowed": part.is_allowed, "list": part.entry.map(|it| it.list), "rule": rule, "file": file, "note": part.note})
    };
    if as_json {
        output::json(
            &json!({"decision": decision, "mode": settings.mode(), "parts": parts.iter().map(described).collect::<Value>()}),
        );
        return ExitCode::SUCCESS;
    }
    say!("{decision}");
    for part in &parts {
        let by = |it: &Entry| {
            format!(
                "the {} rule {} in {}",
                it.list.name(),
                text::clip(&it.shown(), 120),
                settings.source(it).name
            )
        };
        say!(
            "  {}\n    {}",
            text::one_line(
                &if tool == "Bash" { part.text.clone() } else { project.name(part.text.as_ref()) },
                160
            ),
            part.entry.map_or(part.note.into(), by)
        );
    }
    if let Some(mode) = settings.mode().filter(|it| decision == "prompt" && *it != "default") {
        say!("The settings choose the mode {mode}, which may answer this prompt by itself.");
    }
    ExitCode::SUCCESS
}
