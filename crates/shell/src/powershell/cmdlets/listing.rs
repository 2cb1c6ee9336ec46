//! Cmdlets that name files without changing them, and the paths that any cmdlet is given.

use super::cmdlet::Cmdlet;
use crate::Word;
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::value::{Value, Values, one, unknown, words};
use crate::text::{file_name, has_wildcard};
use crate::windows::{joined_path, parent};

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("get-childitem gci ls dir", get_child_item)
        .positional("path filter")
        .valued("literalpath include exclude depth attributes")
        .switches("recurse force name file directory hidden readonly system followsymlink"),
    Cmdlet::new("get-item gi resolve-path rvpa convert-path cvpa get-itemproperty gp", get_item)
        .positional("path")
        .valued("literalpath filter include exclude stream name")
        .switches("force relative"),
    Cmdlet::new("test-path", test_path)
        .positional("path")
        .valued("literalpath pathtype filter include exclude newerthan olderthan")
        .switches("isvalid"),
    Cmdlet::new("join-path", join_path)
        .positional("path childpath")
        .valued("additionalchildpath")
        .switches("resolve"),
    Cmdlet::new("split-path", split_path)
        .positional("path")
        .valued("literalpath")
        .switches("parent leaf leafbase extension qualifier noqualifier isabsolute resolve"),
];

/// The files that a cmdlet is given or piped. `None` for the registry and other such drives.
pub(super) fn paths(shell: &Shell, bound: &Bound) -> Option<Vec<Word>> {
    let all: Vec<Word> = match bound.get("literalpath") {
        Some(values) => shell.paths(values),
        None => {
            words(bound.or_input("path")).iter().map(|word| shell.path(word).as_glob()).collect()
        }
    };
    all.iter().all(|path| drive(path).is_none()).then_some(all)
}

/// The drive in `Env:PATH` or `HKCU:\Software`, in lower case, and the rest. A letter is none.
fn drive(path: &Word) -> Option<(String, &str)> {
    let (name, rest) = path.text.split_once(':')?;
    let name = name.to_lowercase();
    crate::listed("env hklm hkcu registry cert alias function variable wsman", &name)
        .then(|| (name, rest.trim_start_matches(['/', '\\'])))
}

/// The name in a path such as `Env:PATH`. It is empty for the whole environment.
pub(super) fn environment_variable(bound: &Bound) -> Option<Word> {
    let path = bound.word("path").or_else(|| bound.word("literalpath"))?;
    drive(&path).filter(|(drive, _)| drive == "env").map(|(_, name)| Word::new(name))
}

pub(super) fn print_environment(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let name = environment_variable(bound)?;
    let names = if name == *"" || has_wildcard(name.as_str()) { Vec::new() } else { vec![name] };
    Some(shell.lower("printenv", &names))
}

/// The paths, or a listing of those that `-Filter`, `-Include` and `-Exclude` let through.
pub(super) fn selected(shell: &mut Shell, bound: &Bound, paths: Vec<Word>) -> Vec<Word> {
    if ["filter", "include", "exclude"].iter().all(|name| bound.get(name).is_none()) {
        return paths;
    }
    // In `Remove-Item * -Exclude src -Recurse`, nothing inside `src` is looked at.
    let only_excludes = bound.get("filter").or(bound.get("include")).is_none();
    let is_deep = |path: &Word| bound.has("recurse") && !(only_excludes && path.glob);
    let found = shell.captured(|shell| {
        paths.iter().flat_map(|path| find(shell, bound, path, is_deep(path))).collect::<Values>()
    });
    words(&found)
}

fn get_child_item(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let Some(mut roots) = paths(shell, bound) else { return print_environment(shell, bound) };
    if roots.is_empty() {
        roots.push(Word::new("."));
    }
    Some(roots.iter().flat_map(|root| find(shell, bound, root, bound.has("recurse"))).collect())
}

/// Records the `find` that lists what `Get-ChildItem` would.
fn find(shell: &mut Shell, bound: &Bound, path: &Word, is_deep: bool) -> Values {
    let leaf = file_name(path.as_str());
    let is_pattern = path.glob && has_wildcard(leaf);
    let mut root = if is_pattern { parent(path) } else { path.clone() };
    if root.text.is_empty() {
        root = Word::new(".");
    }
    // A file lists itself, and a folder only what it holds.
    let may_be_file = !is_pattern && leaf.contains('.') && !leaf.ends_with('.');
    // On Windows a dot hides nothing, but git marks its own folder as hidden.
    let skips_git = !bound.has("force")
        && !bound.has("hidden")
        && bound.get("attributes").is_none()
        && !may_be_file;

    let mut args = vec![root.clone()];
    if !may_be_file {
        add(&mut args, "-mindepth 1");
    }
    match bound.word("depth").map(|depth| depth.text.parse::<u16>()) {
        Some(Ok(depth)) => add(&mut args, &format!("-maxdepth {}", u32::from(depth) + 1)),
        None if !is_deep => add(&mut args, "-maxdepth 1"),
        _ => {}
    }
    if skips_git {
        add(&mut args, "-name .git -prune -o");
    }
    if bound.has("file") {
        add(&mut args, "-type f");
    }
    if bound.has("directory") {
        add(&mut args, "-type d");
    }
    if may_be_file {
        add(&mut args, "( ! -type d -o -path");
        args.extend([Word::new(joined_path(&[root, Word::new("*")]).text), Word::new(")")]);
    }
    let own_pattern = if is_pattern { vec![Word::new(leaf)] } else { Vec::new() };
    for patterns in [own_pattern, bound.words("filter"), bound.words("include")] {
        args.extend(any_name(&patterns));
    }
    for pattern in bound.words("exclude") {
        args.extend([Word::new("!"), Word::new("-iname"), pattern]);
    }
    if skips_git {
        add(&mut args, "-print");
    }
    shell.lower("find", &args)
}

/// Adds `tests`, which have spaces between their words, to the arguments of a `find`.
fn add(args: &mut Vec<Word>, tests: &str) {
    args.extend(tests.split_whitespace().map(Word::new));
}

/// The test for a name that matches one of the patterns. An unknown one may match any.
fn any_name(patterns: &[Word]) -> Vec<Word> {
    if patterns.iter().any(|word| word.literal().is_none_or(|text| crate::listed("* *.*", text))) {
        return Vec::new();
    }
    let tests = patterns
        .iter()
        .flat_map(|word| [Word::new("-o"), Word::new("-iname"), Word::new(word.as_str())]);
    let tests: Vec<Word> = tests.skip(1).collect();
    if patterns.len() > 1 {
        [vec![Word::new("(")], tests, vec![Word::new(")")]].concat()
    } else {
        tests
    }
}

fn get_item(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let Some(paths) = paths(shell, bound) else { return print_environment(shell, bound) };
    shell.lower("ls -d", &paths);
    let items = selected(shell, bound, paths);
    Some(items.iter().map(|path| Value::Text(shell.absolute(path))).collect())
}

fn test_path(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let test = match bound.word("pathtype").map(|kind| kind.text.to_lowercase()).as_deref() {
        Some("leaf") => "test -f",
        Some("container") => "test -d",
        _ => "test -e",
    };
    shell.lower(test, &paths(shell, bound).unwrap_or_else(|| bound.words("path")));
    Some(unknown())
}

fn join_path(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let children =
        [bound.words("childpath"), bound.words("additionalchildpath"), words(&bound.rest)].concat();
    let child = joined_path(&children.iter().map(crate::windows::as_path).collect::<Vec<_>>());
    let mut joined = Vec::new();
    for folder in words(bound.or_input("path")) {
        // `Join-Path` refuses an empty folder, so an unset variable does not lead to the root.
        let folder = if folder.is_unset() { Word::unknown() } else { shell.path(&folder) };
        joined.extend(shell.counted(one(joined_path(&[folder, child.clone()]))));
    }
    Some(joined)
}

fn split_path(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    Some(paths(shell, bound)?.iter().map(|path| Value::Text(path_part(bound, path))).collect())
}

/// The part of `path` that `Split-Path` is asked for. Only the leaf and the parent are worked out.
fn path_part(bound: &Bound, path: &Word) -> Word {
    let others = ["leafbase", "extension", "qualifier", "noqualifier", "isabsolute"];
    if others.iter().any(|switch| bound.has(switch)) {
        Word::unknown()
    } else if bound.has("leaf") {
        path.literal().map_or_else(Word::unknown, |text| Word::new(file_name(text)))
    } else {
        parent(path)
    }
}
