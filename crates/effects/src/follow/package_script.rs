//! The scripts of a `package.json`, with their pre and post steps, and their kin in Deno and Composer.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_shell::{Args, Caller, Word};
use serde_json::{Map, Value};

use super::files::Files;
use super::piece::{self, Piece};
use crate::alternatives;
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

impl<'a> Request<'a> {
    /// These scripts of the nearest package, with no arguments.
    fn plain(scripts: &[&'a str]) -> Self {
        Self { scripts: scripts.to_vec(), args: &[], workspaces: Vec::new() }
    }
}

struct Manifest {
    path: PathBuf,
    text: Rc<str>,
    json: Value,
}

impl Manifest {
    /// `None` if the text is no JSON.
    fn parse(path: PathBuf, text: Rc<str>) -> Option<Self> {
        Some(Self { json: serde_json::from_str(&text).ok()?, path, text })
    }

    /// Its table of scripts or tasks.
    fn script_table(&self) -> Option<&Map<String, Value>> {
        ["scripts", "tasks"].iter().find_map(|key| self.json[key].as_object())
    }

    /// Whether a selector names the package, or its folder below `top`.
    fn is_selected(&self, top: &Path, selectors: &[&str]) -> bool {
        let Some(Ok(folder)) = self.path.parent().map(|folder| folder.strip_prefix(top)) else {
            return false;
        };
        let name = self.json["name"].as_str().unwrap_or("");
        let without_scope = name.rsplit('/').next().unwrap_or(name);
        let spellings = [name, without_scope, &spelling::for_shell(folder)];
        selectors.iter().any(|selector| {
            let selector =
                selector.trim_end_matches("...").trim_start_matches("./").trim_end_matches('/');
            spellings.iter().any(|spelling| patterns::matches(selector, spelling))
        })
    }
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
    let nearest = Manifest::parse(path, text)?;
    let packages = if request.workspaces.is_empty() {
        vec![nearest]
    } else {
        workspaces(step, files, &nearest, &request.workspaces)
    };
    let has_hooks = !args.has("--ignore-scripts");
    Some(packages.iter().flat_map(|package| scripts(step, package, &request, has_hooks)).collect())
}

fn request<'a>(step: Step<'a>, args: &Args<'a>) -> Option<Request<'a>> {
    let operands: Vec<&str> = args.operands.iter().map(|word| word.as_str()).collect();
    if step.is("node") {
        // The name is looked up among the step's own words, which live long enough.
        let name = args.value("--run")?.as_str();
        let mut typed =
            step.command.args.iter().map(|word| word.as_str().trim_start_matches("--run="));
        return Some(Request::plain(&[typed.find(|word| *word == name)?]));
    }
    if step.is("run-s run-p npm-run-all turbo lerna") {
        return match &operands[..] {
            _ if args.has("--dry --dry-run") => None,
            ["run", names @ ..] => Some(Request::plain(names)),
            _ if step.is("lerna") => None,
            names => Some(Request::plain(names)),
        };
    }
    let (workspaces, operands) = match &operands[..] {
        ["workspace", name, rest @ ..] => (vec![*name], rest),
        ["workspaces", "foreach", rest @ ..] => (vec!["*"], rest),
        all => (Vec::new(), all),
    };
    // The script, and how many operands it takes to name it.
    let (name, used) = match operands {
        ["run" | "run-script" | "task", name, ..] => (*name, 2),
        _ if step.is("deno") => return None,
        [] if step.is("yarn") && step.command.args.is_empty() => {
            return Some(Request::plain(&["install", "prepare"]));
        }
        ["install" | "i" | "ci"] if !args.has("--ignore-scripts --dry-run") => {
            return Some(Request::plain(&["install", "prepare"]));
        }
        ["version", _, ..] if !args.has("--ignore-scripts") => {
            return Some(Request::plain(&["version"]));
        }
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

/// The package's scripts that the request names. With `has_hooks`, their pre and post steps too.
fn scripts(step: Step, package: &Manifest, request: &Request, has_hooks: bool) -> Vec<Piece> {
    let Some(all) = package.script_table() else { return Vec::new() };
    let mut pieces = Vec::new();
    for wanted in &request.scripts {
        for name in matching_names(all, wanted) {
            if has_hooks {
                pieces.extend(script_piece(step, package, &format!("pre{name}"), &[]));
            }
            pieces.extend(script_piece(step, package, name, request.args));
            if has_hooks {
                pieces.extend(script_piece(step, package, &format!("post{name}"), &[]));
            }
        }
    }
    pieces
}

fn matching_names<'a>(scripts: &'a Map<String, Value>, wanted: &'a str) -> Vec<&'a str> {
    let globs = globs_for(wanted);
    if globs.is_empty() {
        // A script's pre and post steps run even where it has no line itself.
        return vec![wanted];
    }
    let names = scripts.keys().map(String::as_str);
    names
        .filter(|name| globs.iter().any(|glob| patterns::matches(glob, name)))
        .take(MAX_MATCHES)
        .collect()
}

/// `None` if the package has no script of this name.
fn script_piece(step: Step, package: &Manifest, name: &str, args: &[Word]) -> Option<Piece> {
    let mut text = match package.script_table()?.get(name)? {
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
    if !args.is_empty() {
        text += " \"$@\"";
    }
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
}

/// The globs that a script's name stands for: none if it is a plain name. pnpm takes a regular
/// expression between slashes.
fn globs_for(wanted: &str) -> Vec<String> {
    let Some(regex) = wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        return if wanted.contains('*') { vec![wanted.to_owned()] } else { Vec::new() };
    };
    let mut globs = Vec::new();
    for choice in alternatives::of_regex(regex) {
        globs.push(harnesskit_shell::glob_for_regex(&choice).unwrap_or("*".into()));
    }
    globs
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
    let mut globs = Vec::new();
    for folder in listed.filter_map(Value::as_str).chain(in_yaml) {
        globs.push(piece::word(top).join(&Word::new(format!("{folder}/package.json")).as_glob()));
    }
    let mut packages = Vec::new();
    for path in step.existing(&globs) {
        if let Some(text) = files.read(step.facts, &path)
            && let Some(package) = Manifest::parse(path, text)
            && package.is_selected(top, selectors)
        {
            packages.push(package);
        }
    }
    packages
}
