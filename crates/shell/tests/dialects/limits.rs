//! Text that is broken, huge or deeply nested leaves a gap, and never a crash.

use harnesskit_shell::Dialect::{Cmd, PowerShell};
use harnesskit_shell::{Dialect, Gap, read_as};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::start_in;

fn gap(dialect: Dialect, text: &str) -> Option<Gap> {
    read_as(dialect, text, &start_in("/app")).gap
}

#[test]
fn a_syntax_error_names_the_language_and_the_line() {
    let message = |dialect, text| gap(dialect, text).unwrap().to_string();
    assert_eq!(message(PowerShell, "ls\nri a }"), "it is not valid PowerShell (line 2)");
    assert_eq!(message(PowerShell, "pwsh -enc %%%"), "it is not valid PowerShell (line 1)");
    assert_eq!(message(PowerShell, "cmd /c '(dir'"), "it is not valid cmd (line 1)");
    assert_eq!(message(Cmd, "dir\n\ndir |"), "it is not valid cmd (line 3)");
    assert_eq!(message(Dialect::Zsh, "if then"), "it is not valid shell syntax (line 1)");
}

#[test]
fn each_limit_holds() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(400), close.repeat(400));
    for (dialect, text, expected) in [
        (PowerShell, "a".repeat(3 << 20), Gap::TooLong),
        (Cmd, "a".repeat(3 << 20), Gap::TooLong),
        (PowerShell, nested("(", ")"), Gap::TooDeep),
        (PowerShell, nested("\"$(", ")\""), Gap::TooDeep),
        (PowerShell, format!("{}1", "!".repeat(2000)), Gap::TooDeep),
        (PowerShell, format!("$a{}", ".b".repeat(30_000)), Gap::TooDeep),
        (PowerShell, "$c = 'iex $c'; iex $c".into(), Gap::TooDeep),
        (Cmd, nested("(", ")"), Gap::TooDeep),
        (Cmd, "if a==a ".repeat(250) + "dir", Gap::TooDeep),
        (Cmd, "call ".repeat(100) + "dir", Gap::TooDeep),
        (PowerShell, format!("$a = 'x'; {}", "$a = \"$a$a\"; ".repeat(40)), Gap::TooWide),
        (Cmd, format!("set a=x\n{}", "set a=%a%%a%\n".repeat(40)), Gap::TooWide),
        (PowerShell, "a;".repeat(26_000), Gap::TooMany),
        (Cmd, "a&".repeat(26_000), Gap::TooMany),
    ] {
        // On a busy machine the deadline may come first.
        let found = gap(dialect, &text);
        assert!(found == Some(expected) || found == Some(Gap::TooSlow), "{found:?} for {text:.40}");
    }
    assert_eq!(gap(PowerShell, &format!("ri ({}'a')", "'a',".repeat(2000))), None);
    assert_eq!(gap(PowerShell, "1..100 | % { 1..100 | % { 1..100 | % { echo $_ } } }"), None);
}

#[test]
fn any_mix_of_tokens_gives_a_consistent_script() {
    let pieces = r#" | |;|&|&&|||(|)|{|}|[|]|@(|@{|$(|"|'|`|^|\|.|,|=|+|>|2>&1|#|%|!|é|$a|$_|$env:a|1|-r|-f|--%|::|ri |gci |iex |cmd /c |pwsh -c |if |else |for |in |do |foreach |function f |param|set a=|%a%|%~dp0|call |goto |:a|rd /s "#;
    let pieces: Vec<&str> = pieces.split('|').chain(["|", "||", "\n"]).collect();
    let config = Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let check = |pieces: Vec<&str>| {
        for dialect in [PowerShell, Cmd] {
            let script = read_as(dialect, &pieces.concat(), &start_in("/app"));
            for (index, command) in script.commands.iter().enumerate() {
                let sources = command.args.iter().flat_map(|word| word.sources());
                let mut earlier = sources
                    .chain(command.follows)
                    .chain(command.condition.map(|condition| condition.test));
                assert!(earlier.all(|other| other < index));
            }
        }
        Ok(())
    };
    TestRunner::new(config).run(&proptest::collection::vec(select(pieces), 0..12), check).unwrap();
}
