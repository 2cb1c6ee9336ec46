//! Each checker's flags and output, against the real tool: an old error, then a new one.

use crate::client::project;
use crate::support::{World, stop};

/// `text` holds an old error and `END`, which `added` replaces. `expected` is the whole report.
fn reports(world: &World, hook: &str, file: &str, added: &str, expected: &str) {
    let ran = world
        .hook(hook, &world.edit(file, "END", &format!("END\n{added}")))
        .ok()
        .says(expected)
        .says("1 new error");
    assert!(ran.json().get("systemMessage").is_none(), "{ran:?}");
}

const JS: (&str, &str) = ("a.js", "debugger;\n// END\n");

#[test]
fn eslint() {
    let world = project(&[
        ("package.json", "{}"),
        (
            "eslint.config.mjs",
            "export default [{rules: {'no-debugger': 'error', 'no-console': 'warn'}}];",
        ),
        JS,
    ]);
    reports(&world, "post-edit-lint", "a.js", "console.log(1); debugger;", "a.js:3: no-debugger");
}

#[test]
fn biome() {
    reports(
        &project(&[("package.json", "{}"), ("biome.json", "{}"), JS]),
        "post-edit-lint",
        "a.js",
        "debugger;",
        "a.js:3: lint/suspicious/noDebugger",
    );
}

#[test]
fn oxlint() {
    reports(
        &project(&[("package.json", "{}"), (".oxlintrc.json", "{}"), JS]),
        "post-edit-lint",
        "a.js",
        "debugger;",
        "a.js:3: `debugger`",
    );
}

#[test]
fn flake8() {
    reports(
        &project(&[(".flake8", "[flake8]\n"), ("a.py", "print(old)\n# END\n")]),
        "post-edit-lint",
        "a.py",
        "print(new)",
        "a.py:3: F821",
    );
}

#[test]
fn pythons_type_checkers() {
    for tool in ["mypy", "pyright", "basedpyright", "ty", "pyrefly"] {
        let world = project(&[
            ("pyproject.toml", &format!("[tool.{tool}]\n")),
            ("a.py", "old: int = ''\n# END\n"),
        ]);
        reports(&world, "post-edit-typecheck", "a.py", "new: int = ''", "a.py:3: ");
    }
}

#[test]
fn svelte_check() {
    let world = project(&[
        ("package.json", r#"{"devDependencies": {"svelte": "5", "svelte-check": "4"}}"#),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"moduleResolution": "bundler", "module": "esnext"}}"#,
        ),
        (
            "A.svelte",
            "<script lang=\"ts\">\nlet old: number = '';\n// END\n</script>\n<img src=\"a\">\n",
        ),
    ]);
    let added = "let added: string = 1;";
    reports(&world, "post-edit-typecheck", "A.svelte", added, "A.svelte:4: Type 'number'");
}

#[test]
fn an_altered_signature_brings_errors_in_its_body_and_its_callers() {
    let world = project(&[
        ("pyproject.toml", "[tool.mypy]\n"),
        ("m.py", "def g(x: int) -> int:\n    return x\n\nold: int = ''\n"),
        ("n.py", "from m import g\n\ng(1)\nolder: int = ''\n"),
    ]);
    let edit = world.edit("m.py", "x: int", "x: bytes");
    world.hook("post-edit-typecheck", &edit).says("2 new errors").says("m.py:2").says("n.py:3");
}

#[test]
fn mending_an_error_that_hid_the_old_ones_makes_none_of_them_new() {
    let world = project(&[
        ("ruff.toml", ""),
        ("a.py", "import os\n\ndef f():\n    return old\n"),
        ("tsconfig.json", r#"{"compilerOptions": {"types": []}, "include": ["*.ts"]}"#),
        ("a.ts", "export function f() {}\n"),
        ("b.ts", "export const old: number = '';\n"),
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n"),
        ("src/lib.rs", "pub fn f() {}\npub fn old() -> u8 {\n    return 1;\n}\n"),
    ]);
    for (hook, file, broken) in [
        ("post-edit-lint", "a.py", "f("),
        ("post-edit-typecheck", "a.ts", "f("),
        ("post-edit-lint", "src/lib.rs", "f(_: Gone)"),
    ] {
        world.hook(hook, &world.edit(file, "f()", broken)).ok();
        world.hook(hook, &world.edit(file, broken, "f()")).is_silent();
        world.hook(hook, &stop()).is_silent();
    }
}

#[test]
fn tsc_with_project_references() {
    let world = project(&[
        ("package.json", "{}"),
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#),
        (
            "tsconfig.app.json",
            r#"{"compilerOptions": {"noEmit": true, "types": []}, "include": ["src"]}"#,
        ),
        ("src/a.ts", "export const old: number = '';\n// END\n"),
    ]);
    reports(
        &world,
        "post-edit-typecheck",
        "src/a.ts",
        "export const added: number = '';",
        "src/a.ts:3: error TS2322",
    );
}

#[test]
#[ignore = "needs shellcheck; `just linters` runs it"]
fn shellcheck() {
    reports(
        &project(&[("a.sh", "#!/bin/sh\ncd old\n# END\n")]),
        "post-edit-lint",
        "a.sh",
        "cd new",
        "a.sh:4: warning",
    );
}

#[test]
#[ignore = "needs rubocop; `just linters` runs it"]
fn rubocop() {
    let world = project(&[("Gemfile", "gem 'rubocop'\n"), ("a.rb", "puts \"old\"\n# END\n")]);
    reports(
        &world,
        "post-edit-lint",
        "a.rb",
        "puts \"new\"",
        "a.rb:3: C: [Correctable] Style/StringLiterals",
    );
}

#[test]
#[ignore = "needs go and golangci-lint; `just linters` runs it"]
fn go_vet_and_golangci_lint() {
    let source =
        "package a\n\nimport \"fmt\"\n\nfunc A() {\n\tfmt.Printf(\"%d\", \"old\")\n\t// END\n}\n";
    for config in ["unused.txt", ".golangci.yml"] {
        let world = project(&[
            ("go.mod", "module a\n\ngo 1.21\n"),
            (config, "version: \"2\"\n"),
            ("a.go", source),
        ]);
        reports(&world, "post-edit-lint", "a.go", "\tfmt.Printf(\"%s\", 1)", "a.go:8:");
    }
}
