//! The scripts of a `package.json`, with their pre and post steps, and their kin in Deno and Composer.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_shell::{Args, Caller, Word};
use serde_json::Value;

use super::files::Files;
use super::piece::{self, Piece};
use crate::line::Step;

/// How many scripts one glob stands for.
const MAX_MATCHES: usize = 64;
const FOLDER_OPTIONS: &str = "-C --prefix --dir --cwd -d --working-dir";
const WORKSPACE_OPTIONS: &str = "--workspace -F --filter --scope";
/// A package manager's own commands, which win over a script of the same name.
const BUILT_IN: &[&str] = &[
    "add", "audit", "create", "dlx", "exec", "info", "init", "link", "list", "ls", "outdated",
    "pack", "publish", "remove", "rm", "update", "upgrade", "version", "why", "x",
];

/// What a command line asks for.
struct Request<'a> {
    /// Names of scripts, or globs for them.
    scripts: Vec<&'a str>,
    /// They are appended to the script.
    args: &'a [Word],
    /// Names or folders of packages, or globs for them. With none, it is the nearest package.
    workspaces: Vec<&'a str>,
}

struct Manifest {
    path: PathBuf,
    text: std::rc::Rc<str>,
    json: Value,
}

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    let manifests: &[&str] = match step.command.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "lerna" | "run-s" | "run-p" | "npm-run-all" => {
            &["package.json"]
        }
        "node" if step.command.options("--run").has("--run") => &["package.json"],
        "deno" => &["deno.json", "package.json"],
        "composer" => &["composer.json"],
        _ => return None,
    };
    // For pnpm, `-w` is the workspace's root.
    let selectors = format!("{WORKSPACE_OPTIONS}{}", if step.is("npm") { " -w" } else { "" });
    let args = step
        .command
        .options(&format!("{FOLDER_OPTIONS} {selectors} --loglevel --workspaces! --run"));
    let mut request = request(step, &args)?;
    request
        .workspaces
        .extend(args.values(&selectors).map(Word::as_str).filter(|name| !name.starts_with('!')));
    let in_all = args.has("-r --recursive --workspaces") || step.is("turbo lerna");
    if in_all && request.workspaces.is_empty() {
        request.workspaces.push("*");
    }
    let folder = step.path(args.value(FOLDER_OPTIONS).unwrap_or(&Word::new(".")))?;
    let (path, text) = files.nearest(step.facts, &folder, manifests)?;
    let nearest = Manifest { json: serde_json::from_str(&text).ok()?, path, text };
    let packages = match request.workspaces.is_empty() {
        true => vec![nearest],
        false => workspaces(step, files, &nearest, &request.workspaces),
    };
    let has_hooks = !args.has("--ignore-scripts");
    Some(packages.iter().flat_map(|package| scripts(step, package, &request, has_hooks)).collect())
}

fn request<'a>(step: Step<'a>, args: &Args<'a>) -> Option<Request<'a>> {
    let operands: Vec<&str> = args.operands.iter().map(|word| word.as_str()).collect();
    let plain = |scripts: &[&'a str]| {
        Some(Request { scripts: scripts.to_vec(), args: &[], workspaces: Vec::new() })
    };
    if step.is("node") {
        let name = args.value("--run")?.as_str();
        let typed = step.command.args.iter().map(Word::as_str);
        return plain(&[typed.map(|it| it.trim_start_matches("--run=")).find(|it| *it == name)?]);
    }
    if step.is("run-s run-p npm-run-all turbo lerna") {
        let names = operands.strip_prefix(&["run"]).or((!step.is("lerna")).then_some(&operands))?;
        return plain(names).filter(|_| !args.has("--dry --dry-run"));
    }
    let (workspaces, operands) = match &operands[..] {
        ["workspace", name, rest @ ..] => (vec![*name], rest),
        ["workspaces", "foreach", rest @ ..] => (vec!["*"], rest),
        all => (Vec::new(), all),
    };
    let (name, used) = match operands {
        ["run" | "run-script" | "task", name, ..] => (*name, 2),
        _ if step.is("deno") => return None,
        [] if step.is("yarn") && step.command.args.is_empty() => {
            return plain(&["install", "prepare"]);
        }
        ["install" | "i" | "ci"] if !args.has("--ignore-scripts --dry-run") => {
            return plain(&["install", "prepare"]);
        }
        ["version", _, ..] if !args.has("--ignore-scripts") => return plain(&["version"]),
        ["test" | "build", ..] if step.is("bun") => return None,
        ["t" | "tst", ..] => ("test", 1),
        [name @ ("test" | "start" | "stop" | "restart"), ..] => (*name, 1),
        [name, ..] if !step.is("npm") && !BUILT_IN.contains(name) => (*name, 1),
        _ => return None,
    };
    let name_word = args.operands[args.operands.len() - operands.len() + used - 1];
    let at = step.command.args.iter().position(|word| std::ptr::eq(word, name_word))?;
    let rest = &step.command.args[at + 1..];
    // npm keeps the options before `--` to itself.
    let passed = match rest.iter().position(|word| word == "--") {
        Some(dashes) => &rest[dashes + 1..],
        None if step.is("npm") => {
            &rest[..rest.iter().take_while(|word| !word.as_str().starts_with('-')).count()]
        }
        None => rest,
    };
    Some(Request { scripts: vec![name], args: passed, workspaces })
}

fn scripts(step: Step, package: &Manifest, request: &Request, has_hooks: bool) -> Vec<Piece> {
    let Some(all) = ["scripts", "tasks"].iter().find_map(|key| package.json[key].as_object())
    else {
        return Vec::new();
    };
    let piece = |name: &str, args: &[Word]| {
        let mut text = match all.get(name)? {
            Value::String(text) => text.clone(),
            Value::Array(lines) => {
                lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("; ")
            }
            task => task["command"].as_str()?.to_owned(),
        };
        if step.is("composer") {
            text = text
                .replace("@php ", "php ")
                .replace("@composer ", "composer ")
                .replace("; @", "; composer ");
        }
        text += if args.is_empty() { "" } else { " \"$@\"" };
        let mut caller = Caller {
            cwd: piece::word(package.path.parent()?),
            args: args.to_vec(),
            ..Caller::of(step.command)
        };
        // This is how npm hands its own `--dry-run` on to an `npm publish` in the script.
        if step.is("npm") && step.command.args.iter().any(|word| word == "--dry-run") {
            caller.env.push(("npm_config_dry_run".into(), Word::new("true")));
        }
        Some(Piece::shell(&package.path, line_of(&package.text, name), text, caller))
    };
    let mut pieces = Vec::new();
    for wanted in &request.scripts {
        let globs = globs_for(wanted);
        let is_wanted = |name: &&str| globs.iter().any(|glob| patterns::matches(glob, name));
        let names = all.keys().map(String::as_str).filter(is_wanted);
        // A script's pre and post steps run even where it has no line itself.
        let names = names.chain(globs.is_empty().then_some(*wanted));
        for name in names.take(MAX_MATCHES) {
            let hook = |prefix: &str| has_hooks.then(|| piece(&format!("{prefix}{name}"), &[]))?;
            pieces.extend(
                [hook("pre"), piece(name, request.args), hook("post")].into_iter().flatten(),
            );
        }
    }
    pieces
}

/// The globs that a script's name stands for. pnpm takes a regular expression between slashes.
fn globs_for(wanted: &str) -> Vec<String> {
    let Some(regex) = wanted.strip_prefix('/').and_then(|it| it.strip_suffix('/')) else {
        return Vec::from_iter(wanted.contains('*').then(|| wanted.to_owned()));
    };
    let choices: Vec<String> = match regex
        .split_once('(')
        .and_then(|(start, rest)| Some((start, rest.split_once(')')?)))
    {
        Some((start, (choices, end))) => {
            choices.split('|').map(|it| format!("{start}{it}{end}")).collect()
        }
        None => regex.split('|').map(str::to_owned).collect(),
    };
    choices.iter().map(|it| harnesskit_shell::glob_for_regex(it).unwrap_or("*".into())).collect()
}

fn line_of(manifest: &str, script: &str) -> usize {
    let table = manifest.find("\"scripts\"").or_else(|| manifest.find("\"tasks\"")).unwrap_or(0);
    let key = format!("\"{script}\"");
    let is_key =
        |(at, _): &(usize, &str)| manifest[table + at + key.len()..].trim_start().starts_with(':');
    let found = manifest[table..].match_indices(&key).find(is_key).map_or(0, |(at, _)| at);
    1 + manifest[..table + found].matches('\n').count()
}

/// The packages of `root`'s workspace that `selectors` name.
fn workspaces(step: Step, files: &mut Files, root: &Manifest, selectors: &[&str]) -> Vec<Manifest> {
    let top = root.path.parent().unwrap_or(Path::new("/"));
    let listed = &root.json["workspaces"];
    let listed = listed.as_array().or(listed["packages"].as_array()).into_iter().flatten();
    let pnpm = files.read(step.facts, &top.join("pnpm-workspace.yaml")).unwrap_or_default();
    let in_yaml = pnpm
        .lines()
        .filter_map(|line| Some(line.trim().strip_prefix("- ")?.trim_matches(['\'', '"'])));
    let manifest = |folder: &str| {
        piece::word(top).join(&Word::new(format!("{folder}/package.json")).as_glob())
    };
    let globs: Vec<Word> = listed.filter_map(Value::as_str).chain(in_yaml).map(manifest).collect();
    let selected = |path: PathBuf| {
        let text = files.read(step.facts, &path)?;
        let json: Value = serde_json::from_str(&text).ok()?;
        let name = json["name"].as_str().unwrap_or_default();
        let folder = spelling::for_shell(path.parent()?.strip_prefix(top).ok()?);
        let spellings = [name, name.rsplit('/').next()?, &folder];
        let selects = |selector: &&str| {
            let selector =
                selector.trim_end_matches("...").trim_start_matches("./").trim_end_matches('/');
            spellings.iter().any(|spelling| patterns::matches(selector, spelling))
        };
        selectors.iter().any(selects).then_some(())?;
        Some(Manifest { path, text, json })
    };
    step.existing(&globs).into_iter().filter_map(selected).collect()
}
