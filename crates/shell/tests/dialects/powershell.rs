//! PowerShell's words, variables and control flow.

use harnesskit_shell::Dialect::PowerShell;
use harnesskit_shell::{Condition, Word, read_as, read_file_as};

use crate::{check, last, lowered, read, start_in};

#[test]
fn paths_come_out_with_slashes() {
    check(
        PowerShell,
        &[
            (
                r"ri C:\a\b, \\srv\share, \\?\C:\c, \\?\UNC\srv\d",
                "rm -- C:/a/b //srv/share C:/c //srv/d",
            ),
            (
                r"ri ~\a, $HOME\b, $env:home\c, $PWD\d",
                "rm -- /home/dev/a /home/dev/b /home/dev/c /home/dev/app/d",
            ),
            (r"ri (Join-Path a\ \b c)", "rm -- a/b/c"),
            (r"ri (Split-Path (Resolve-Path .\a\b).Path)", "… rm -- /home/dev/app/a"),
            (r"git add src\a.rs; rg '\d+\.rs' '.\a b'", r"git add src/a.rs; rg \d+\.rs './a b'"),
        ],
    );
    assert!(last(PowerShell, "ri 'app/[id]'", "rm").args[1].is_glob());
    assert!(!last(PowerShell, "ri -LiteralPath app/[id]", "rm").args[1].is_glob());

    let script = read_as(PowerShell, r"ri $PWD\a; cd web; ri b", &start_in("C:/Users/dev/app"));
    assert_eq!(lowered(&script), "rm -- C:/Users/dev/app/a; cd web; rm -- b");
    assert_eq!(script.commands[2].cwd.as_str(), "C:/Users/dev/app/web");
}

#[test]
fn variables_loops_and_functions_are_followed() {
    check(
        PowerShell,
        &[
            (r#"$D = 'a'; $d += '\b'; ri "$($d)\c""#, "rm -- a/b/c"),
            ("$l = @('a'); $l += 'b'; ri $l; ri $l[-1]", "rm -- a b; rm -- b"),
            (r#"foreach ($d in 'a', 'b') { ri "$d\bin" }"#, "rm -- a/bin; rm -- b/bin"),
            (r"$c = @{ Out = 'a' }; ri ('{0}\{1}' -f $c.out, 'b')", "rm -- a/b"),
            (
                "function f($a, $b = 'y', [switch]$r) { ri $a, $b -Recurse:$r }; f x; f -b z -r w",
                "rm -- x y; rm -r -- w z",
            ),
            ("$a = 'x'; function f { $a = 'y'; $script:b = 'z'; f2 }; f; ri $a, $b", "… rm -- x z"),
            ("function f { ri x; f }; f", "rm -- x; f"),
            ("$b = { ri $args }; & $b x", "rm -- x"),
            ("iex 'ri x'", "… rm -- x"),
            ("switch ($a) { 1 { ri x } default { ri y } }", "rm -- x; rm -- y"),
            // The assignment fails, and the script goes on.
            ("$home = 'tmp'; ri $home", "rm -- /home/dev"),
            ("echo 'ri x' # ri y", "echo 'ri x'"),
        ],
    );
    assert_eq!(last(PowerShell, "$env:husky = 0; git commit", "git").variable("HUSKY"), Some("0"));

    let names: Vec<String> = (0..300).map(|number| format!("'d{number}'")).collect();
    let line = format!("{} | % {{ ri \"$_/bin\" }}", names.join(","));
    assert_eq!(last(PowerShell, &line, "rm").args[1].as_str(), "d299/bin");
}

#[test]
fn an_unset_variable_may_lead_to_the_root() {
    let if_unset = |line: &str| {
        let path = last(PowerShell, line, "rm").args.pop().unwrap();
        path.if_unset().map(|(name, bare)| format!("{name} {bare}"))
    };
    assert_eq!(if_unset(r"Remove-Item $env:Nope\* -Recurse").as_deref(), Some("Nope /*"));
    assert_eq!(if_unset(r#"ri "$PSScriptRoot\out""#).as_deref(), Some("psscriptroot /out"));
    assert_eq!(if_unset(r"if (-not $dir) { throw }; ri $dir\*"), None);
    assert_eq!(if_unset("ri (Join-Path $dir *)"), None);
}

#[test]
fn programs_and_other_shells_are_seen_through() {
    check(
        PowerShell,
        &[
            ("npx.cmd rimraf a", "npx rimraf a; rimraf a"),
            (r#"& "C:\Git\bin\bash.exe" -c 'rm -rf a'"#, "… rm -rf a"),
            ("docker exec db psql -c 'DROP TABLE a'", "… psql -c 'DROP TABLE a'"),
            ("$a = 'push', '-f'; git @a", "git push -f"),
            ("powershell -nop -ep Bypass -c 'ri a;' ri b", "… rm -- a; rm -- b"),
            ("pwsh { ri a }", "… rm -- a"),
            ("pwsh -enc cgBpACAAYQA=", "… rm -- a"),
            ("'param($p) ri $p' > a.ps1; pwsh -File a.ps1 -p x", "… rm -- x"),
        ],
    );
    assert_eq!(last(PowerShell, "pwsh -c 'cd a'; ri x", "rm").cwd.as_str(), "/home/dev/app");
}

#[test]
fn order_conditions_and_status() {
    let deciding = |line: &str| {
        let commands = read(PowerShell, line).commands.into_iter();
        commands.filter(|it| it.decides_status).map(|it| it.program).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(deciding("a; b && c"), "b c");
    assert_eq!(deciding("a || b && c"), "c");
    assert_eq!(deciding("a | Select-Object -Last 5"), "tail");
    assert_eq!(deciding("try { a } catch { b }"), "");
    assert_eq!(deciding("a &"), "");
    assert!(last(PowerShell, "a | b", "a").piped);

    let copy = last(PowerShell, "if (-not (Test-Path .env)) { cpi a .env }", "cp");
    assert_eq!(
        (copy.follows, copy.condition),
        (Some(0), Some(Condition { test: 0, needs_success: false }))
    );
    assert_eq!(
        last(PowerShell, "a; if ($?) { b }", "b").condition,
        Some(Condition { test: 0, needs_success: true })
    );
    assert_eq!(last(PowerShell, "a; if ($x) { b }; c", "c").follows, Some(0));

    let fallback = |line: &str| last(PowerShell, line, "rm").cwd_if_cd_failed;
    assert_eq!(fallback("cd out; ri *"), Some(Word::new("/home/dev/app")));
    assert_eq!(fallback("cd out && ri *"), None);
    assert_eq!(fallback("cd out -ea Stop; ri *"), None);
    assert_eq!(fallback("$ErrorActionPreference = 'Stop'; cd out; ri *"), None);
}

#[test]
fn output_is_shown_unless_something_takes_it() {
    let reaches_screen = |line: &str| {
        let commands = read(PowerShell, line).commands;
        commands.iter().enumerate().any(|(index, command)| {
            let is_fed = command
                .args
                .iter()
                .chain(&command.stdin)
                .any(|word| word.sources().any(|it| it == 0));
            command.shown && (index == 0 || is_fed)
        })
    };
    for line in [
        "gc .env",
        "$a = gc .env; $a",
        "gc .env | ft",
        "(gc a.json | ConvertFrom-Json).key",
        "$a = Write-Host (gc .env)",
    ] {
        assert!(reaches_screen(line), "{line}");
    }
    for line in ["$a = gc .env", "gc .env | Out-Null", "gc .env > $null", "(gc .env).Count"] {
        assert!(!reaches_screen(line), "{line}");
    }
}

#[test]
fn a_script_file_gets_its_folder_and_arguments() {
    let text = "\u{feff}[CmdletBinding()]\r\nparam([string]$Name = 'out', [switch]$All)\r\n\
        Remove-Item \"$PSScriptRoot\\$Name\" `\r\n  -Recurse:$All\r\n";
    let run = |args: &[&str]| {
        let args: Vec<Word> = args.iter().copied().map(Word::new).collect();
        lowered(&read_file_as(
            PowerShell,
            text,
            &Word::new("tools/clean.ps1"),
            &args,
            &start_in("/app"),
        ))
    };
    assert_eq!(run(&[]), "rm -- /app/tools/out");
    assert_eq!(run(&["-All", "-n", "dist"]), "rm -r -- /app/tools/dist");
}
