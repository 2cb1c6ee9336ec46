//! Checks after edits and before commits, through the client.

use crate::client::{Session, bash, edit, project, read, tools, write};
use crate::support::World;

const WEB: &str = r#"{"devDependencies": {"typescript": "5", "eslint": "9", "vitest": "3"}, "scripts": {"test": "vitest run"}}"#;
const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "types": []}, "include": ["src"]}"#;
const API: &str = "[tool.ruff]\n[tool.pytest.ini_options]\n";

fn set_up(files: &[(&str, &str)]) -> World {
    let world = project(files);
    world.cli("init --preset beginner").ok();
    world.git("add -A; commit -qm set-up");
    world
}

#[test]
fn a_failing_test_cannot_be_committed() {
    let world = set_up(&[("pyproject.toml", API)]);
    world.write("test_cart.py", "def test_total():\n    assert 1 == 2\n");
    world.git("add -A");
    let session = Session::play(
        &world,
        ".",
        &[bash("git commit --no-verify -m x"), bash("git -C . commit -m x")],
        &[],
    );
    session.refused(0, "HarnessKit blocked");
    session.refused(1, "test_cart.py::test_total");
    assert_eq!(world.git("log -1 --format=%s"), "set-up\n");
}

#[test]
fn a_gate_stops_a_push_and_lets_the_mended_one_through() {
    let gate =
        r#"{"gates": [{"before": ["push", "pr"], "run": "echo run >> ../runs; ruff check ."}]}"#;
    let world = project(&[(".harnesskit/config.json", gate), ("a.py", "print(1)\n")]);
    world.cli("init").ok();
    world.git("add -A; commit -qm set-up; init -q --bare ../remote; remote add origin ../remote");
    let steps = [
        bash("git switch -c work && echo 'print(total)' > a.py && git commit -am broken"),
        bash("git push origin work"),
        bash("git ls-remote origin > ../between"),
        bash("echo 'print(2)' > a.py && git commit -am mended"),
        // Two handlers match this line.
        bash("git push origin work && (false && gh pr create --fill; true)"),
    ];
    let session = Session::play(&world, ".", &steps, &[]);
    session.refused(1, "Undefined name `total`");
    session.ran(4);
    assert_eq!(world.read("../between"), "");
    assert_eq!(world.git("-C ../remote log -1 --format=%s work"), "mended\n");
    assert_eq!(world.read("../runs"), "run\nrun\n");
}

#[test]
fn a_gate_at_the_end_of_a_turn_speaks_once() {
    let gate = r#"{"gates": [{"before": "stop", "run": "test -e done.txt"}]}"#;
    let world = project(&[(".harnesskit/config.json", gate)]);
    world.cli("init").ok();
    let session = Session::play(&world, ".", &[bash("echo 1 > a.txt")], &[]);
    assert_eq!(session.times_sent("fails at the end of this turn"), 1, "{:#}", session.0);
}

#[test]
fn a_gate_under_pnpm_installs_nothing() {
    let manifest = r#"{"devDependencies": {"left-pad": "1"}, "scripts": {"prepare": "touch prepared", "check": "touch checked"}}"#;
    let gate = r#"{"gates": [{"before": "commit", "run": "pnpm check"}]}"#;
    let mut world = World::with(&[(".harnesskit/config.json", gate), ("package.json", manifest)]);
    world.path = format!("{}:{}", tools().join("node_modules/.bin").display(), world.path);
    world.hook("pre-commit-test", &crate::support::bash("git commit -m a")).ok();
    assert!(world.has("checked"));
    assert!(!world.has("prepared") && !world.has("pnpm-lock.yaml"));
}

#[test]
fn an_import_survives_until_its_use_and_is_reported_only_if_it_stays_unused() {
    let world = set_up(&[
        ("pyproject.toml", "[tool.ruff]\nfix = true\nlint.select = ['F']\n"),
        ("a.py", "print(old_error)\n"),
    ]);
    let file = "{project}/a.py";
    let steps = [
        read(file),
        edit(file, "print(", "import json\nprint("),
        edit(file, "error)", "error)\njson.dumps({})"),
    ];
    let session = Session::play(&world, ".", &steps, &[]);
    assert_eq!(world.read("a.py"), "import json\nprint(old_error)\njson.dumps({})\n");
    assert!(
        !session.context().contains("F401") && !session.context().contains("F821"),
        "{}",
        session.context()
    );

    let session = Session::play(
        &world,
        ".",
        &[read(file), edit(file, "import json", "import json\nimport os")],
        &[],
    );
    assert!(!session.printed("PostToolUse").contains("F401"));
    assert_eq!(session.printed("Stop").matches("`os` imported but unused").count(), 1);
    session.told_model("F401");
}

#[test]
fn five_quick_edits_are_type_checked_once_and_only_the_new_error_is_shown() {
    let old: String = (0..50).map(|n| format!("export const old{n}: number = 'text';\n")).collect();
    let world = set_up(&[
        ("apps/web/package.json", "{}"),
        ("apps/web/tsconfig.json", TSCONFIG),
        ("apps/web/src/old.ts", &old),
        ("apps/web/src/new.ts", "// end\n"),
    ]);
    let tsc = tools().join("node_modules/.bin/tsc");
    world.script(
        "apps/web/node_modules/.bin/tsc",
        &format!("pwd >> \"$HOME/runs\"; exec '{}' \"$@\"", tsc.display()),
    );
    let file = "{project}/apps/web/src/new.ts";
    let add = |line: &str| edit(file, "// end", &format!("export const {line};\n// end"));
    let steps =
        [read(file), add("a = 1"), add("b: boolean = 2"), add("c = 3"), add("d = 4"), add("e = 5")];
    let session = Session::play(&world, ".", &steps, &[]);
    assert_eq!(world.read("../../runs"), format!("{}\n", world.root.join("apps/web").display()));
    session.told_model("apps/web/src/new.ts:2: error TS2322");
    assert!(!session.context().contains("old.ts"), "{}", session.context());

    world.write(".harnesskit/config.local.json", r#"{"timeouts": {"typecheck": 1}}"#);
    world.script("apps/web/node_modules/.bin/tsc", "sleep 30");
    let session = Session::play(&world, ".", &[read(file), add("f = 6")], &[]);
    assert!(session.0["notices"].to_string().contains("timed out after 1 s"), "{:#}", session.0);
}

#[test]
fn each_file_of_a_monorepo_gets_its_own_packages_tools() {
    let world = set_up(&[
        ("apps/web/package.json", WEB),
        ("apps/web/eslint.config.mjs", "export default [{rules: {'no-debugger': 'error'}}];\n"),
        ("services/api/pyproject.toml", API),
    ]);
    let steps = [
        write(
            "{project}/apps/web/a.test.js",
            "import {test} from 'vitest';\ntest('adds up', () => { debugger; throw 1; });\n",
        ),
        bash("git add -A && git commit -m web"),
        bash("rm apps/web/a.test.js"),
        write("{project}/services/api/test_a.py", "def test_sums():\n    assert missing\n"),
        bash("git add -A && git commit -m api"),
    ];
    let session = Session::play(&world, ".", &steps, &[]);
    session.told_model("apps/web/a.test.js:2: no-debugger");
    session.refused(1, "adds up");
    session.told_model("services/api/test_a.py:2: F821");
    session.refused(4, "test_sums");
}

#[test]
fn cargo_reports_in_the_background_and_at_the_end_of_the_turn() {
    let manifest = "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n";
    let world = set_up(&[
        ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['a']\n"),
        ("a/Cargo.toml", manifest),
        ("a/src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n"),
    ]);
    let file = "{project}/a/src/lib.rs";
    let session = Session::play(
        &world,
        ".",
        &[read(file), edit(file, "1", "\"1\""), bash("sleep 8"), bash("true")],
        &[],
    );
    assert!(
        session.printed("PostToolUse").contains("a/src/lib.rs:2: error[E0308]"),
        "{:#}",
        session.0
    );
    assert_eq!(session.printed("Stop").matches("E0308").count(), 1);
    let session = Session::play(&world, ".", &[read(file), edit(file, "\"1\"", "return 1;")], &[]);
    session.told_model("unneeded `return`");
}
