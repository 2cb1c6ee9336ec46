//! Cmdlets that change what later commands mean, or that run code.

use super::cmdlet::Cmdlet;
use super::listing::paths;
use crate::powershell::binding::Bound;
use crate::powershell::shell::{Shell, unset};
use crate::powershell::value::{Value, Values, one, to_lines, unknown, words};
use crate::walker::Scope;
use crate::{Place, Word};

pub(super) const CMDLETS: &[Cmdlet] = &[
    Cmdlet::new("set-location sl cd chdir", |shell, bound| move_to(shell, bound, "cd"))
        .positional("path")
        .valued("literalpath")
        .switches("passthru"),
    Cmdlet::new("push-location pushd", |shell, bound| move_to(shell, bound, "pushd"))
        .positional("path")
        .valued("literalpath stackname")
        .switches("passthru"),
    Cmdlet::new("pop-location popd", |shell, _| Some(shell.lower("popd", &[]))),
    Cmdlet::new("cd..", |shell, _| Some(shell.lower("cd ..", &[]))),
    Cmdlet::new("cd\\", |shell, _| Some(shell.lower("cd /", &[]))),
    Cmdlet::new("get-location gl pwd", |shell, _| Some(shell.lower("pwd", &[]))),
    Cmdlet::new("set-variable sv set new-variable nv", |shell, bound| {
        shell.set(&bound.word("name")?.text.to_lowercase(), bound.or_input("value").to_vec());
        Some(Vec::new())
    })
    .positional("name value")
    .valued("scope option description")
    .switches("force"),
    Cmdlet::new("remove-variable rv clear-variable clv", |shell, bound| {
        for name in bound.words("name").iter().map(|name| name.text.to_lowercase()) {
            shell.set(&name, one(unset(&name)));
        }
        Some(Vec::new())
    })
    .positional("name")
    .valued("scope"),
    Cmdlet::new("set-alias sal new-alias nal", |shell, bound| {
        shell.state.aliases.insert(bound.word("name")?.text.to_lowercase(), bound.word("value")?);
        Some(Vec::new())
    })
    .positional("name value")
    .valued("scope option description"),
    Cmdlet::new("invoke-expression iex", |shell, bound| {
        let code = Word::joined(&words(bound.or_input("command")), "\n");
        Some(shell.without_stdin(|shell| shell.evaluate(&code, &[])))
    })
    .positional("command"),
    Cmdlet::new("invoke-command icm", invoke_command)
        .positional("computername scriptblock")
        .valued(
            "session hostname vmname containerid argumentlist credential username port filepath",
        ),
    Cmdlet::new("start-job sajb start-threadjob", |shell, bound| {
        shell.ignoring_status(|shell| shell.in_process(|shell| run_code(shell, bound)));
        bound.get("filepath").is_none().then(unknown)
    })
    .positional("scriptblock")
    .valued("name argumentlist filepath workingdirectory"),
    Cmdlet::new("measure-command", |shell, bound| {
        shell.captured(|shell| shell.run_blocks(&bound.all(), unknown()));
        Some(unknown())
    })
    .positional("expression"),
    Cmdlet::new("new-object", new_object)
        .positional("typename argumentlist")
        .valued("property comobject"),
    Cmdlet::new("new-temporaryfile", |shell, _| Some(shell.lower("mktemp", &[]))),
    Cmdlet::new("start-sleep sleep", |shell, bound| {
        Some(shell.lower("sleep", &words(&bound.all())))
    })
    .positional("seconds")
    .valued("milliseconds"),
    Cmdlet::new("get-date", |shell, _| Some(shell.lower("date", &[]))),
    Cmdlet::new("get-command gcm", |shell, bound| Some(shell.lower("which", &bound.words("name"))))
        .positional("name")
        .valued("module commandtype verb noun"),
    // They change no file, and what they print is of no interest.
    Cmdlet::new(
        "set-strictmode clear-host cls clear write-progress get-random new-guid new-timespan get-help get-alias \
         get-module get-host get-culture get-service get-psdrive get-volume get-disk get-partition get-acl \
         get-executionpolicy get-computerinfo get-job wait-job receive-job wait-process read-host",
        |shell, bound| {
            shell.lower_quietly(":", &[], bound.input.as_deref().map(to_lines));
            Some(unknown())
        },
    ),
];

fn move_to(shell: &mut Shell, bound: &Bound, command: &str) -> Option<Values> {
    // On a drive such as `HKCU:`, relative paths name no files.
    let mut folders = paths(shell, bound).unwrap_or_else(|| vec![Word::unknown()]);
    if folders.is_empty() {
        folders.push(if command == "cd" { shell.walker.home() } else { Word::new(".") });
    }
    // `-` is the last folder, and no file name here.
    if bound.word("path").is_some_and(|path| path == *"-") {
        folders = vec![Word::new("-")];
    }
    shell.lower(command, &folders);
    if bound.word("erroraction").is_some_and(|action| action.text.eq_ignore_ascii_case("stop")) {
        shell.walker.scope.cwd_before_cd = None;
    }
    Some(Vec::new())
}

fn run_code(shell: &mut Shell, bound: &Bound) -> Values {
    let args = bound.values("argumentlist");
    let all = bound.all();
    let code = all.iter().filter(|value| matches!(value, Value::Block(_) | Value::Code(_)));
    code.flat_map(|code| shell.invoke_with_values(code, args.to_vec())).collect()
}

fn invoke_command(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    if bound.get("filepath").is_some() {
        return None;
    }
    let parameters = ["computername", "session", "hostname", "vmname", "containerid"];
    let mut hosts = parameters.into_iter().flat_map(|name| bound.values(name));
    let Some(host) = hosts.find(|value| matches!(value, Value::Text(_))) else {
        return Some(run_code(shell, bound));
    };
    shell.walker.record("ssh", &[host.word()]);
    Some(shell.in_process(|shell| {
        shell.walker.scope = Scope::fresh_at(Place::Remote);
        run_code(shell, bound)
    }))
}

fn new_object(shell: &mut Shell, bound: &Bound) -> Option<Values> {
    if let Some(properties) = bound.get("property") {
        return Some(properties.to_vec());
    }
    let name = bound.word("typename")?.text.to_lowercase();
    let args: Vec<Values> =
        bound.values("argumentlist").iter().map(|arg| vec![arg.clone()]).collect();
    Some(shell.static_method(name.rsplit('.').next()?, "new", &args))
}
