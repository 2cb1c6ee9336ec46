//! Cmdlets that read what files hold, or print text.

use super::cmdlet::Cmdlet;
use super::listing::{paths, print_environment, selected};
use crate::Word;
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::value::{Values, to_lines, words};
use crate::walker::Streams;

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("get-content gc cat type import-csv ipcsv import-clixml import-powershelldatafile", get_content)
        .positional("path")
        .valued("literalpath totalcount tail readcount encoding delimiter filter include exclude stream header")
        .switches("raw wait force asbytestream"),
    Cmdlet::new("select-string sls", select_string)
        .positional("pattern path")
        .valued("literalpath inputobject include exclude context encoding culture")
        .switches("simplematch casesensitive quiet list notmatch allmatches raw noemphasis"),
    Cmdlet::new("get-filehash", |shell, bound| Some(shell.lower("sha256sum", &paths(shell, bound)?)))
        .positional("path algorithm")
        .valued("literalpath"),
    Cmdlet::new("format-hex fhx", |shell, bound| Some(shell.lower("hexdump", &paths(shell, bound)?)))
        .positional("path")
        .valued("literalpath count offset encoding"),
    Cmdlet::new("write-output write echo", |shell, bound| {
        let values = [bound.or_input("inputobject"), &bound.rest].concat();
        shell.lower("echo", &words(&values));
        Some(values)
    })
    .positional("inputobject")
    .switches("noenumerate"),
    Cmdlet::new("write-host write-warning write-error write-information write-verbose write-debug", |shell, bound| {
        let values = [bound.get("message").unwrap_or(bound.or_input("object")), &bound.rest].concat();
        Some(shell.write_to_host(&words(&values)))
    })
    .positional("object")
    .valued("message foregroundcolor backgroundcolor separator category")
    .switches("nonewline"),
];

impl Shell<'_, '_> {
    /// Prints on the screen, past any pipe or assignment.
    pub(in crate::powershell) fn write_to_host(&mut self, words: &[Word]) -> Values {
        self.with_streams(Streams::default(), |shell| shell.lower("echo", words));
        Vec::new()
    }
}

fn get_content(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let Some(paths) = paths(shell, bound) else { return print_environment(shell, bound) };
    let paths = selected(shell, bound, paths);
    let (command, count) = match (bound.word("totalcount"), bound.word("tail")) {
        (Some(count), _) => ("head -n", vec![count]),
        (_, Some(count)) => ("tail -n", vec![count]),
        _ => ("cat", Vec::new()),
    };
    // What is piped in are the files, not text.
    Some(shell.without_stdin(|shell| shell.lower(command, &[count, paths].concat())))
}

fn select_string(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let mut command = String::from(if bound.has("simplematch") { "grep -F" } else { "grep -E" });
    for (is_on, option) in [
        (!bound.has("casesensitive"), " -i"),
        (bound.has("notmatch"), " -v"),
        (bound.has("quiet"), " -q"),
    ] {
        if is_on {
            command += option;
        }
    }
    // It searches the files of a listing, but the text of anything else.

    let has_files = bound.get("path").or(bound.get("literalpath")).is_some()
        || words(bound.or_input("path")).iter().any(|word| shell.listing_behind(word).is_some());
    let files = if has_files { paths(shell, bound)? } else { Vec::new() };
    let stdin = match bound.get("inputobject") {
        Some(values) => Some(to_lines(values).into()),
        None if has_files => None,
        None => shell.walker.streams.stdin.clone(),
    };
    let pattern = Word::joined(&bound.words("pattern"), "|");
    let streams = Streams { stdin, ..shell.walker.streams.clone() };
    Some(shell.with_streams(streams, |shell| {
        shell.lower(&(command + " --"), &[vec![pattern], files].concat())
    }))
}
