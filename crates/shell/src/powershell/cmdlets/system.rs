//! Cmdlets for processes, the network, disks and databases.

use super::cmdlet::Cmdlet;
use crate::powershell::binding::Bound;
use crate::powershell::shell::Shell;
use crate::powershell::value::{Value, Values, text, unknown, words};
use crate::windows::{OutputFile, device, process_pattern};
use crate::{Redirect, Word};

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("get-process gps ps", get_process).positional("name").valued("id").switches("includeusername module fileversioninfo"),
    Cmdlet::new("stop-process spps kill", stop_process).positional("id").valued("name inputobject").switches("force passthru"),
    Cmdlet::new("get-nettcpconnection", |shell, bound| {
        let ports = bound.words("localport").into_iter().map(|port| Word::new(format!("-i:{}", port.text)));
        let ports: Vec<Word> = ports.collect();
        Some(shell.lower(if ports.is_empty() { "lsof -t -i" } else { "lsof -t" }, &ports))
    })
    .valued("localport localaddress remoteport state owningprocess"),
    Cmdlet::new("start-process saps start", start_process)
        .positional("filepath argumentlist")
        .valued("verb workingdirectory windowstyle credential environment redirectstandardoutput redirectstandarderror redirectstandardinput")
        .switches("wait nonewwindow passthru usenewenvironment loaduserprofile"),
    Cmdlet::new("invoke-webrequest iwr invoke-restmethod irm curl wget", web_request)
        .positional("uri")
        .valued(
            "method custommethod body form headers outfile infile contenttype useragent timeoutsec credential token \
             authentication websession sessionvariable proxy maximumredirection maximumretrycount retryintervalsec",
        )
        .switches("usebasicparsing usedefaultcredentials skipcertificatecheck skiphttperrorcheck passthru resume"),
    Cmdlet::new("start-bitstransfer", |shell, bound| {
        let file = shell.path(&bound.word("destination")?);
        Some(shell.lower("curl -o", &[file, bound.word("source")?]))
    })
    .positional("source destination"),
    Cmdlet::new("invoke-sqlcmd", |shell, bound| {
        let mut args = bound.as_options(&[("serverinstance", "-S"), ("database", "-d"), ("query", "-Q")]);
        if let Some(file) = bound.word("inputfile") {
            args.extend([Word::new("-i"), shell.path(&file)]);
        }
        Some(shell.lower("sqlcmd", &args))
    })
    .positional("query")
    .valued("serverinstance database inputfile username password credential connectionstring querytimeout variable accesstoken"),
    Cmdlet::new("format-volume", |shell, bound| Some(erase(shell, bound, "mkfs")))
        .positional("driveletter")
        .valued("filesystem newfilesystemlabel allocationunitsize path")
        .switches("force full"),
    Cmdlet::new("clear-disk remove-partition remove-virtualdisk", |shell, bound| Some(erase(shell, bound, "wipefs -a")))
        .positional("number")
        .valued("disknumber driveletter partitionnumber friendlyname")
        .switches("removedata removeoem"),
    Cmdlet::new("stop-computer restart-computer", |shell, _| Some(shell.lower("shutdown", &[]))),
];

fn get_process(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    if let Some(ids) = bound.get("id") {
        shell.lower("ps -p", &words(ids));
        return Some(ids.to_vec());
    }
    Some(match bound.get("name") {
        Some(names) => words(names)
            .iter()
            .flat_map(|name| shell.lower("pgrep", &[process_pattern(name)]))
            .collect(),
        None => shell.lower("ps -A", &[]),
    })
}

fn stop_process(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    if let Some(names) = bound.get("name") {
        for name in words(names) {
            shell.lower("pkill", &[process_pattern(&name)]);
        }
        return Some(Vec::new());
    }
    let ids = words(bound.get("id").unwrap_or(bound.or_input("inputobject")));
    Some(shell.lower_quietly("kill", &ids, None))
}

fn start_process(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let program = bound.word("filepath")?;
    // The arguments are joined as they are: one with a space in it gets no quotes.
    let line = text(&[bound.values("argumentlist"), &bound.rest].concat());
    let is_elevated = bound.get("credential").is_some()
        || bound.word("verb").is_some_and(|verb| verb.text.to_lowercase().starts_with("runas"));
    let mut files = Vec::new();
    for name in ["redirectstandardoutput", "redirectstandarderror"] {
        if let Some(file) = bound.word(name) {
            files.push(OutputFile {
                redirect: Redirect { target: shell.absolute(&file), append: false, text: None },
                takes_stdout: name == "redirectstandardoutput",
            });
        }
    }
    shell.in_process(|shell| {
        if let Some(folder) = bound.word("workingdirectory") {
            shell.walker.scope.change_directory(&shell.path(&folder));
        }
        let state = &mut *shell.state;
        shell.walker.writing_to(files, |walker| {
            let mut shell = Shell { walker, state };
            if is_elevated {
                shell.record_elevation(&program, &line);
            }
            text(&shell.start_program(&program, &line))
        });
        Vec::new()
    });
    Some(if bound.has("passthru") { unknown() } else { Vec::new() })
}

fn web_request(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    let mut args = Vec::new();
    let mut add = |option: &str, value: Word| args.extend([Word::new(option), value]);
    if let Some(method) = bound.word("method").or_else(|| bound.word("custommethod")) {
        add("-X", method.literal().map_or(method.clone(), |name| Word::new(name.to_uppercase())));
    }
    if let Some([Value::Table(headers)]) = bound.get("headers") {
        for (name, value) in headers.iter() {
            add("-H", Word::new(format!("{name}: {}", text(value).text)));
        }
    }
    if let Some(body) = bound.get("body").or(bound.get("form")).or(bound.input.as_deref()) {
        add("--data-raw", text(body));
    }
    for (name, option) in [("infile", "-T"), ("outfile", "-o")] {
        if let Some(file) = bound.word(name) {
            add(option, shell.path(&file));
        }
    }
    args.push(bound.word("uri")?);
    Some(shell.lower("curl", &args))
}

fn erase(shell: &mut Shell, bound: &Bound, command: &str) -> Values {
    let named = ["driveletter", "number", "disknumber"].iter().find_map(|name| bound.word(name));
    shell.lower_quietly(command, &[device(&named.unwrap_or_else(Word::unknown))], None)
}
