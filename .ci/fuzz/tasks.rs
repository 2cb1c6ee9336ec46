//! No line may crash the rules, and no file that a line runs may crash its reader.

#![no_main]

#[path = "../../crates/guard/src/fake.rs"]
#[allow(dead_code, reason = "the unit tests use the rest")]
mod fake;

use fake::{ENVIRONMENT, FakeFacts, ROOT};
use harnesskit_guard::Guard;
use harnesskit_hook::Call;
use harnesskit_project::config::Config;
use harnesskit_shell::Start;

/// Each file, with a line that runs it.
const FILES: [(&str, &str); 9] = [
    ("Makefile", "make test A=b"),
    ("justfile", "just test a"),
    ("package.json", "npm test -- a"),
    (".git/config", "git test a"),
    ("a.sh", "sh a.sh test"),
    ("a.sql", "psql -f a.sql"),
    ("a.py", "python a.py"),
    ("a.js", "node a.js"),
    ("a.rb", "ruby a.rb"),
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    // The first character picks a file, or else makes the text the line itself.
    let mut characters = input.chars();
    let picked = characters.next().and_then(|first| FILES.get(first.to_digit(10)? as usize));
    let (text, mut facts) = (characters.as_str(), FakeFacts::new());
    let line = picked.map_or(text, |(file, line)| {
        facts.file(file, text);
        line
    });
    let start = Start::new(ROOT.into(), Some(ROOT.into()), ENVIRONMENT.lookup());
    Guard::new(&facts, &Config::default(), &start).explaining().judge_call(&Call::shell(line));
});
