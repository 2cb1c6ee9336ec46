//! Cmdlets that delete, move, copy, create or overwrite files. `$WhatIfPreference` stops them.

use super::cmdlet::Cmdlet;
use super::listing::{environment_variable, paths, selected};
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::value::{Value, Values, derived, text, to_lines, words};
use crate::windows::{is_null_device, joined_path, parent};
use crate::{Word, listed};

const SELECTORS: &str = "literalpath filter include exclude credential stream";
const WRITER_OPTIONS: &str = "literalpath filter include exclude credential stream encoding";
const WRITER_SWITCHES: &str = "force nonewline passthru asbytestream";

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("remove-item ri rm rmdir rd del erase", remove_item)
        .positional("path")
        .valued(SELECTORS)
        .switches("recurse force"),
    Cmdlet::new("copy-item cpi cp copy", |shell, bound| {
        transfer(shell, bound, if bound.has("recurse") { "cp -r --" } else { "cp --" })
    })
    .positional("path destination")
    .valued("literalpath filter include exclude credential tosession fromsession")
    .switches("recurse force container passthru"),
    // Without `-Force` it refuses to replace a file.
    Cmdlet::new("move-item mi move", |shell, bound| {
        transfer(shell, bound, if bound.has("force") { "mv -f --" } else { "mv -n --" })
    })
    .positional("path destination")
    .valued(SELECTORS)
    .switches("force passthru"),
    // On Linux and macOS this name is the program, which does replace one.
    Cmdlet::new("mv", |shell, bound| transfer(shell, bound, "mv --"))
        .positional("path destination")
        .valued(SELECTORS)
        .switches("force passthru"),
    Cmdlet::new("rename-item rni ren", rename_item)
        .positional("path newname")
        .valued("literalpath credential")
        .switches("force passthru"),
    Cmdlet::new("new-item ni", new_item)
        .positional("path")
        .valued("name itemtype value credential")
        .switches("force"),
    Cmdlet::new("mkdir md", |shell, bound| create(shell, bound, "directory"))
        .positional("path")
        .valued("name")
        .switches("force"),
    Cmdlet::new("set-content sc set-item si", |shell, bound| write(shell, bound, "tee"))
        .positional("path value")
        .valued(WRITER_OPTIONS)
        .switches(WRITER_SWITCHES),
    Cmdlet::new("add-content ac", |shell, bound| write(shell, bound, "tee -a"))
        .positional("path value")
        .valued(WRITER_OPTIONS)
        .switches(WRITER_SWITCHES),
    Cmdlet::new("clear-content clc", |shell, bound| {
        let paths = selected(shell, bound, paths(shell, bound)?);
        Some(shell.lower_quietly("tee", &paths, Some(Word::default())))
    })
    .positional("path")
    .valued(SELECTORS)
    .switches("force"),
    Cmdlet::new("out-file", |shell, bound| {
        Some(out_file(shell, bound, content(bound, "inputobject")))
    })
    .positional("filepath encoding")
    .valued("literalpath inputobject width")
    .switches("append force noclobber nonewline"),
    Cmdlet::new("export-csv epcsv export-clixml", |shell, bound| {
        Some(out_file(shell, bound, derived(bound.or_input("inputobject"))))
    })
    .positional("filepath delimiter")
    .valued("literalpath inputobject encoding depth usequotes")
    .switches("append force noclobber notypeinformation useculture"),
    Cmdlet::new("tee-object tee", tee_object)
        .positional("filepath")
        .valued("literalpath inputobject variable encoding")
        .switches("append"),
    Cmdlet::new("compress-archive", |shell, bound| {
        let archive = shell.path(&bound.word("destinationpath")?);
        Some(shell.lower_quietly("zip -r", &[vec![archive], paths(shell, bound)?].concat(), None))
    })
    .positional("path destinationpath")
    .valued("literalpath compressionlevel")
    .switches("force update passthru"),
    Cmdlet::new("expand-archive", |shell, bound| {
        let folder = shell.path(&bound.word("destinationpath").unwrap_or_else(|| Word::new(".")));
        let operands = [paths(shell, bound)?, vec![Word::new("-d"), folder]].concat();
        let command = if bound.has("force") { "unzip -o" } else { "unzip -n" };
        Some(shell.lower_quietly(command, &operands, None))
    })
    .positional("path destinationpath")
    .valued("literalpath")
    .switches("force passthru"),
];

fn remove_item(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let Some(mut paths) = paths(shell, bound) else {
        let name = environment_variable(bound)?;
        shell.walker.set_environment(name.as_str(), Word::default());
        return Some(shell.lower(":", &[]));
    };
    // `Remove-Item a b` fails for want of a comma, but what it is meant to do is plain.
    paths.extend(words(&bound.rest).iter().map(|word| shell.path(word).as_glob()));
    let paths = selected(shell, bound, paths);
    let command = match (bound.has("recurse"), bound.has("force")) {
        (true, true) => "rm -r -f --",
        (true, false) => "rm -r --",
        (false, true) => "rm -f --",
        (false, false) => "rm --",
    };
    Some(shell.lower_quietly(command, &paths, None))
}

/// The files that are moved or renamed, and the argument that says where to.
fn sources_and_target(
    shell: &mut Shell,
    bound: &Bound,
    parameter: &str,
) -> Option<(Vec<Word>, Option<Word>)> {
    // When files are piped in, a lone argument is the target.
    let (sources, target) = match (&bound.input, bound.get(parameter)) {
        (Some(input), None) => (words(input), bound.get("path")),
        (_, target) => (paths(shell, bound)?, target),
    };
    let target = target.map(|values| match values {
        [Value::Block(_)] => {
            let item = bound.input.clone().unwrap_or_default();
            text(&shell.captured(|shell| shell.run_blocks(values, item)))
        }
        _ => text(values),
    });
    Some((sources, target.map(|target| shell.path(&target))))
}

fn transfer(shell: &mut Shell, bound: &Bound, command: &str) -> Option<Values> {
    if bound.get("tosession").or(bound.get("fromsession")).is_some() {
        return None;
    }
    let (sources, target) = sources_and_target(shell, bound, "destination")?;
    let mut operands = selected(shell, bound, sources);
    operands.push(target.unwrap_or_else(|| Word::new(".")));
    Some(shell.lower_quietly(command, &operands, None))
}

/// It never replaces a file, and the new name is in the folder of the old one.
fn rename_item(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let (sources, name) = sources_and_target(shell, bound, "newname")?;
    let name = name?;
    for source in sources {
        let target = match parent(&source) {
            folder if folder == *"" || name.text.contains('/') => name.clone(),
            folder => joined_path(&[folder, name.clone()]),
        };
        shell.lower_quietly("mv -n --", &[source, target], None);
    }
    Some(Vec::new())
}

fn new_item(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let kind = bound.word("itemtype").map_or("file".into(), |kind| kind.text.to_lowercase());
    create(shell, bound, &kind)
}

fn create(shell: &mut Shell, bound: &Bound, kind: &str) -> Option<Values> {
    let mut created =
        if bound.get("path").is_some() { literal(paths(shell, bound)?) } else { Vec::new() };
    if let Some(name) = bound.word("name").map(|name| shell.path(&name)) {
        created = if created.is_empty() {
            vec![name]
        } else {
            created.into_iter().map(|folder| joined_path(&[folder, name.clone()])).collect()
        };
    }
    let value = text(bound.or_input("value"));
    if "directory".starts_with(kind) {
        shell.lower_quietly("mkdir -p --", &created, None);
    } else if listed("symboliclink junction hardlink", kind) {
        let operands = [vec![shell.path(&value)], created.clone()].concat();
        let command = if bound.has("force") { "ln -s -f --" } else { "ln -s --" };
        shell.lower_quietly(command, &operands, None);
    } else if bound.has("force") {
        // This empties a file that is there.
        shell.lower_quietly("tee", &created, Some(value));
    } else if value == *"" {
        shell.lower_quietly("touch --", &created, None);
    } else {
        // It refuses a file that is there, so like appending it loses nothing.
        shell.lower_quietly("tee -a", &created, Some(value));
    }
    Some(created.iter().map(|path| Value::Text(shell.absolute(path))).collect())
}

fn literal(paths: Vec<Word>) -> Vec<Word> {
    paths.into_iter().map(|path| Word::new(path.text)).collect()
}

fn content(bound: &Bound, parameter: &str) -> Word {
    let values = bound.or_input(parameter);
    if bound.has("nonewline") { Word::joined(&words(values), "") } else { to_lines(values) }
}

fn write(shell: &mut Shell, bound: &Bound, command: &str) -> Option<Values> {
    let Some(paths) = paths(shell, bound) else {
        let name = environment_variable(bound)?;
        shell.walker.set_environment(name.as_str(), text(bound.or_input("value")));
        return Some(shell.lower(":", &[]));
    };
    let paths = selected(shell, bound, paths);
    Some(shell.lower_quietly(command, &paths, Some(content(bound, "value"))))
}

/// The one file that is written, or none for the null device.
fn output_files(shell: &Shell, bound: &Bound) -> Vec<Word> {
    let file = bound.word("filepath").or_else(|| bound.word("literalpath"));
    match file.map(|file| shell.path(&file)) {
        Some(path) if !is_null_device(&path) => vec![path],
        _ => Vec::new(),
    }
}

fn out_file(shell: &mut Shell, bound: &Bound, content: Word) -> Values {
    let keeps = bound.has("append") || bound.has("noclobber");
    let command = if keeps { "tee -a" } else { "tee" };
    shell.lower_quietly(command, &output_files(shell, bound), Some(content))
}

fn tee_object(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let values = bound.or_input("inputobject").to_vec();
    if let Some(variable) = bound.word("variable") {
        shell.set(&variable.text.to_lowercase(), values.clone());
    }
    shell.lower(if bound.has("append") { "tee -a" } else { "tee" }, &output_files(shell, bound));
    Some(values)
}
