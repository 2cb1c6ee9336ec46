//! cmd's lines and batch files, and how PowerShell hands it a line.

use harnesskit_shell::Dialect::{Cmd, PowerShell};
use harnesskit_shell::{Condition, Word, read_as, read_file_as};

use crate::{check, last, lowered, start_in};

#[test]
fn built_ins_are_lowered() {
    check(
        Cmd,
        &[
            (r#"RD/S/Q "old build" a\b"#, "rm -r -- 'old build' a/b"),
            ("rmdir a", "rmdir -- a"),
            (r"del /f a.txt,src\*.*", "rm -- a.txt; rm -- src/*"),
            ("del /s /q *.pyc", "find . -type f -iname *.pyc -delete"),
            ("del /q logs", "find logs -maxdepth 1 -type f -delete"),
            (r#"move * "..\new home""#, "mv -- * '../new home'"),
            (r"ren src\a b", "mv -n -- src/a src/b"),
            ("format D: /FS:NTFS /Q", "mkfs /dev/D"),
            ("(echo select disk 1& echo clean) | diskpart", "… wipefs -a /dev/$(…)"),
            ("type .env | findstr /i KEY", "cat .env; grep -- KEY"),
            ("type nul > a.txt 2>nul", ": > a.txt"),
            ("rd /?", ":"),
        ],
    );
    assert_eq!(last(Cmd, "cd a & rd /s b", "rm").to_string(), "rd /s b");
}

#[test]
fn quotes_carets_and_control_flow() {
    check(
        Cmd,
        &[
            ("echo a^& rd x", "echo 'a& rd x'"),
            (r#"git commit -m "a & b" & npm.cmd test"#, "git commit -m 'a & b'; npm test"),
            ("rem rd a & rd b", ""),
            ("if exist a (rd a) else (md a)", "test -e a; rmdir -- a; mkdir -p -- a"),
            (r#"for %f in (a.txt "b c.txt") do del %f"#, "rm -- a.txt; rm -- 'b c.txt'"),
            (
                r#"for /d %d in (old*) do rd /s "%d""#,
                "find . -mindepth 1 -maxdepth 1 -type d -iname old*; rm -r -- $(…)",
            ),
            (
                r#"for /f "delims=" %f in ('dir /b /s *.tmp') do del "%f""#,
                "find . -mindepth 1 -iname *.tmp; rm -- $(…)",
            ),
            (r"rd /s %UserProfile%\a", "rm -r -- /home/dev/a"),
            // The whole line is expanded before `set` runs.
            ("set X=a& rd %X%", "rmdir -- %X%"),
            ("cmd /v:on /c \"set X=a& rd !X!\"", "… rmdir -- a"),
            (r#"start "" /wait powershell -c "ri \"a b\"""#, "… rm -- 'a b'"),
        ],
    );
    let rm = last(Cmd, r"cd /d my app && rd /s out", "rm");
    assert_eq!(
        (rm.cwd.as_str(), rm.condition, rm.decides_status),
        ("/home/dev/app/my app", Some(Condition { test: 0, needs_success: true }), true)
    );
    let script = read_as(Cmd, r"rd %CD%\a", &start_in("C:/Users/dev/app"));
    assert_eq!(lowered(&script), "rmdir -- C:/Users/dev/app/a");
}

#[test]
fn a_backslash_before_a_quote_leaves_the_root() {
    check(
        PowerShell,
        &[
            (r#"cmd /c "rmdir /s /q \"old build\"""#, "… rm -r -- / old build/"),
            (r#"$d = 'C:\a'; cmd.exe /c "rd /s /q \"$d\"""#, "… rm -r -- / C:/a/"),
            (r#"cmd /c "rd /s /q \".cache\"""#, "… rm -r -- / /"),
            (r#"cmd /c 'rd /s /q \"a\"'"#, "… rm -r -- /a/"),
            // These are quoted rightly.
            (r#"cmd /c "rd /s /q `"old build`"""#, "… rm -r -- 'old build'"),
            (r#"cmd /c 'rd /s /q "old build"'"#, "… rm -r -- 'old build'"),
            (r#"cmd /c rd /s /q "old build""#, "… rm -r -- 'old build'"),
            (r#"cmd --% /c rd /s /q "old build""#, "… rm -r -- 'old build'"),
            (r#"& $env:ComSpec /d /c "C:\my tools\a.exe" b"#, "… a b"),
        ],
    );
}

#[test]
fn a_batch_file_follows_its_arguments_labels_and_subroutines() {
    let text = "@echo off\r\nsetlocal\r\n:: a note\r\nset \"OUT=%~dp0out\"\r\n\
        if \"%1\"==\"all\" goto all\r\ncall :clean \"%OUT%\\%~2\"\r\ngoto :eof\r\n\
        del never.txt\r\n\
        :all\r\nfor %%d in (a b) do (\r\n  call :clean %%d\r\n)\r\nrd /s %NOPE%\\\r\nexit /b 0\r\n\
        :clean\r\nrd /s /q %1\r\nexit /b\r\n";
    let args = ["one", "x y"].map(Word::new);
    let script = read_file_as(Cmd, text, &Word::new("tools/clean.bat"), &args, &start_in("/app"));
    assert_eq!(script.gap, None);
    let deleted = script.commands.iter().filter(|command| command.program == "rm");
    let paths: Vec<String> = deleted.map(|rm| rm.args.last().unwrap().to_string()).collect();
    assert_eq!(paths, ["/app/tools/out/x y", "a", "b", "$NOPE/"]);
}
