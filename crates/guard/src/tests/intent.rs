use std::path::PathBuf;

use harnesskit_effects::{Intent, Purpose};
use harnesskit_hook::Call;
use harnesskit_project::config::Config;
use harnesskit_shell::Start;

use crate::fake::{ENVIRONMENT, FakeFacts, ROOT};
use crate::guard::Guard;

fn intent(line: &str) -> Intent {
    let facts = FakeFacts::new();
    let config = Config::default();
    let start = Start::new(ROOT.into(), Some(ROOT.into()), ENVIRONMENT.lookup());
    let guard = Guard::new(&facts, &config, &start).predicting();
    guard.judge_call(&Call::shell(line)).footprint.intent
}

#[test]
fn a_line_has_the_purpose_of_its_least_repeatable_program() {
    for (line, purpose) in [
        ("uv run pytest -q 2>&1 | tail -5", Purpose::Tests),
        ("npx vitest run -u", Purpose::Build),
        ("rm -rf dist && npm run build:prod && npm test", Purpose::Build),
        ("./scripts/build.sh", Purpose::Build),
        ("python manage.py makemigrations && pytest", Purpose::Scaffold),
        ("python generate_report.py && pytest", Purpose::Other),
        ("python -c 'print(open(\"a\").read())' && pytest", Purpose::Other),
        ("cp -r a b", Purpose::Other),
    ] {
        assert_eq!(intent(line).purpose(), purpose, "{line}");
    }
}

#[test]
fn git_sweeps_unless_it_is_given_less_than_the_whole_folder() {
    for line in ["git reset --hard", "git checkout .", "git restore :/", "git clean -fd"] {
        assert!(intent(line).is_sweep, "{line}");
    }
    for line in ["git checkout -- a.py", "git clean -fd examples", "git reset", "rm -rf src"] {
        assert!(!intent(line).is_sweep, "{line}");
    }
}

#[test]
fn a_programs_output_is_no_text_of_the_agents() {
    let captured = intent("echo a > a; ./report > b; sed -i s/x/y/ c").captured;
    assert_eq!(captured, [PathBuf::from(ROOT).join("b")]);
}
