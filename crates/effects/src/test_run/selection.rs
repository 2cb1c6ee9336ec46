//! Which tests a runner's words choose.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_project::log::{TestResult, TestRun};
use harnesskit_project::toolchains;
use harnesskit_shell::{Args, Command, listed};

/// How many of a command's words one record has.
const MAX_WORDS: usize = 20;
const MAX_WORD_LENGTH: usize = 200;
/// Options whose value is a part of the names of the tests to run.
const NAME_FILTERS: &str = "-k -t --testNamePattern --test-name-pattern -g --grep -run --filter \
    --example --tests";
/// Other options that leave tests out: those with a value, and those without.
const OTHER_FILTERS: &str = "-m --deselect --ignore --ignore-glob --skip --exclude --package \
    --bin --pattern --project --shard --testPathPattern --testPathPatterns --tag";
const NARROWING_FLAGS: &str = "--lf! --last-failed! --lib! --doc! --bins! --onlyChanged! --changed! \
    --only-failures! -short!";
/// Options with a value that leave no test out.
const OTHER_VALUED: &str = "-n -c -p -j -r -o -W --tb --cov --cov-report --maxfail --timeout \
    --reporter --config --features --color --durations --test-threads --settings --parallel -count -timeout";
const STOPS_EARLY: &str = "-x --exitfirst --maxfail --bail --failfast --fail-fast -failfast";
/// Operands that are a runner's verbs, or that name all tests.
const WHOLE: &[&str] = &["run", "discover", "nextest", "", "...", "test", "tests", "spec"];

/// Which tests the command runs, as a result that lacks only its outcome. `None` outside the project at `root`.
pub fn test_selection(command: &Command, root: &Path) -> Option<TestResult> {
    let folder = Path::new(command.cwd.literal()?).strip_prefix(root).ok()?;
    // What follows `--` is for the runner behind a script, and is read like the rest.
    let words: Vec<_> = command.args.iter().filter(|word| *word != "--").cloned().collect();
    let valued = [NAME_FILTERS, OTHER_FILTERS, NARROWING_FLAGS, OTHER_VALUED].join(" ");
    let args = Args::parse(&words, &valued);
    let mut operands: Vec<&str> = args.operands.iter().map(|word| word.as_str()).collect();
    if !toolchains::is_test_runner(&command.program)
        && let Some(verb) = operands.iter().position(|word| matches!(*word, "test" | "t"))
    {
        operands.drain(..=verb);
    }
    let only = operands
        .into_iter()
        .map(|operand| relative(operand, root))
        .filter(|path| *path != "." && !WHOLE.contains(path));

    let mut filters: Vec<String> = args.values(NAME_FILTERS).map(ToString::to_string).collect();
    // No test has such a name, so these include only what the same command did.
    let other_filters = if listed("cargo unittest", &command.program) {
        &format!("{OTHER_FILTERS} -p")
    } else {
        OTHER_FILTERS
    };
    filters.extend(args.values(other_filters).map(|value| format!("({value})")));
    filters.extend(command.variable("PYTEST_ADDOPTS").map(|value| format!("({value})")));
    let flags = NARROWING_FLAGS.split_whitespace().map(|flag| flag.trim_end_matches('!'));
    filters.extend(flags.filter(|flag| args.has(flag)).map(str::to_owned));

    Some(TestResult {
        run: TestRun {
            runner: text::excerpt(&command.program, 80),
            folder: text::clip(&spelling::for_shell(folder), MAX_WORD_LENGTH),
        },
        only: only.take(MAX_WORDS).map(|path| text::excerpt(path, MAX_WORD_LENGTH)).collect(),
        filters: filters
            .iter()
            .take(MAX_WORDS)
            .map(|filter| text::excerpt(filter, MAX_WORD_LENGTH))
            .collect(),
        is_cut: args.has(STOPS_EARLY),
        ..TestResult::default()
    })
}

/// The operand without the project's root, a leading `./` or a trailing slash.
fn relative<'a>(operand: &'a str, root: &Path) -> &'a str {
    let inside = Path::new(operand).strip_prefix(root).ok().and_then(Path::to_str);
    inside.unwrap_or(operand).trim_start_matches("./").trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use harnesskit_shell::Start;

    use super::*;

    fn chosen(line: &str) -> String {
        let script = harnesskit_shell::read(line, &Start::new("/app".into(), None, |_| None));
        let result = test_selection(script.commands.last().unwrap(), Path::new("/app")).unwrap();
        [result.only, result.filters].concat().join(" ")
    }

    #[test]
    fn a_whole_suite_is_told_from_a_part() {
        for line in [
            "pytest -q --tb short -n 4 tests/",
            "python -m pytest -xvs",
            "python3 -m unittest discover -v",
            "python manage.py test",
            "npm run test -- --reporter dot",
            "npx vitest run",
            "go test ./... -count 1",
            "cargo test --workspace -- --nocapture",
            "node --test",
            "make test",
        ] {
            assert_eq!(chosen(line), "", "{line}");
        }
        for (line, part) in [
            ("pytest ./tests/test_a.py -k adds", "tests/test_a.py adds"),
            ("pytest --lf", "--lf"),
            ("pytest --deselect t.py::a", "(t.py::a)"),
            ("npm test -- -t cart", "cart"),
            ("cargo test -p shop cart", "cart (shop)"),
            ("go test -run TestA ./cart", "cart TestA"),
        ] {
            assert_eq!(chosen(line), part, "{line}");
        }
    }
}
