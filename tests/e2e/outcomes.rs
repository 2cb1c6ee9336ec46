//! Each real checker with a new error, a syntax error, a broken config and an ignored file.

use crate::client;
use crate::support::{World, stop};

struct Tool {
    hook: &'static str,
    /// The file to edit comes first. It ends in `END`, and has a `}` or a `)` before that.
    files: &'static [(&'static str, &'static str)],
    new_error: &'static str,
    config: &'static str,
    /// Configs that it cannot use.
    broken: &'static [&'static str],
    /// A config that leaves the file out, if it heeds one for a file that it is given.
    ignoring: Option<&'static str>,
}

const LINT: &str = "post-edit-lint";
const TYPECHECK: &str = "post-edit-typecheck";
const SCRIPT: &str = "export function f() {\n  return 1;\n}\n// END\n";
const PYTHON: (&str, &str) = ("a.py", "print(\n    1\n)\n# END\n");
const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "types": []}, "include": ["*.ts"]}"#;

/// A busy machine must not turn a result into a timeout.
fn project(files: &[(&str, &str)]) -> World {
    let config = (".harnesskit/config.json", r#"{"timeouts": {"lint": 300, "typecheck": 300}}"#);
    client::project(&[files, &[config]].concat())
}

fn has_three_outcomes(tool: &Tool) {
    let (file, text) = tool.files[0];
    let add_error = |world: &World| {
        world
            .hook(tool.hook, &world.edit(file, "END\n", &format!("END\n{}\n", tool.new_error)))
            .ok()
    };
    let world = project(tool.files);
    world.hook(tool.hook, &world.edit(file, "1", "2")).is_silent();
    add_error(&world).says("new error").says(file).never_says("could not check");

    let world = project(tool.files);
    let closing = if text.contains("\n}\n") { "}\n" } else { ")\n" };
    world
        .hook(tool.hook, &world.edit(file, &format!("\n{closing}"), "\n"))
        .says("new error")
        .says(file);

    for config in tool.broken {
        let world = project(tool.files);
        world.write(tool.config, config);
        let after_edit =
            world.hook(tool.hook, &world.edit(file, "1", "2")).ok().says("could not check");
        let answers = [
            after_edit,
            world.hook(tool.hook, &world.edit(file, "2", "3")),
            world.hook(tool.hook, &stop()),
        ];
        assert_eq!(
            answers.iter().filter(|answer| answer.out.contains("systemMessage")).count(),
            1,
            "{answers:#?}"
        );
    }
    if let Some(config) = tool.ignoring {
        let world = project(tool.files);
        world.write(tool.config, config);
        add_error(&world).is_silent();
        world.hook(tool.hook, &stop()).is_silent();
    }
}

#[test]
fn eslint() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[
            ("a.js", SCRIPT),
            ("eslint.config.mjs", "export default [{rules: {'no-debugger': 'error'}}];"),
        ],
        new_error: "debugger;",
        config: "eslint.config.mjs",
        broken: &["export default [{", "export default [{rules: {'no/such': 'error'}}];"],
        ignoring: Some("export default [{ignores: ['a.js']}, {rules: {'no-debugger': 'error'}}];"),
    });
}

#[test]
fn typescript_eslint_with_a_project() {
    const CONFIG: &str = "import ts from 'typescript-eslint';\nexport default [{files: ['*.ts'], plugins: {ts: ts.plugin}, \
        languageOptions: {parser: ts.parser, parserOptions: {project: './tsconfig.json'}}, rules: {'ts/no-floating-promises': 'error'}}];";
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[
            ("a.ts", SCRIPT),
            ("eslint.config.mjs", CONFIG),
            ("tsconfig.json", TSCONFIG),
            ("b.ts", ""),
        ],
        new_error: "(async () => {})();",
        config: "tsconfig.json",
        broken: &[r#"{"files": ["b.ts"]}"#],
        ignoring: None,
    });
}

#[test]
fn biome() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[("a.js", SCRIPT), ("biome.json", "{}")],
        new_error: "debugger;",
        config: "biome.json",
        broken: &[r#"{"linter": "#, r#"{"linterr": {}}"#],
        ignoring: Some(r#"{"files": {"includes": ["**", "!a.js"]}}"#),
    });
}

#[test]
fn oxlint() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[("a.js", SCRIPT), (".oxlintrc.json", "{}")],
        new_error: "debugger;",
        config: ".oxlintrc.json",
        broken: &[r#"{"rules": ["#],
        ignoring: Some(r#"{"ignorePatterns": ["a.js"]}"#),
    });
}

const TSC: Tool = Tool {
    hook: TYPECHECK,
    files: &[("a.ts", SCRIPT), ("tsconfig.json", TSCONFIG), ("b.ts", "")],
    new_error: "export const added: number = '';",
    config: "tsconfig.json",
    broken: &[
        r#"{"compilerOptions": {"importsNotUsedAsValues": "error", "types": []}}"#,
        r#"{"compilerOptions": {"types": ["absent"]}}"#,
    ],
    ignoring: Some(r#"{"compilerOptions": {"types": []}, "files": ["b.ts"]}"#),
};

#[test]
fn tsc() {
    has_three_outcomes(&TSC);
}

#[test]
fn vue_tsc() {
    const MANIFEST: (&str, &str) = ("package.json", r#"{"devDependencies": {"vue-tsc": "3"}}"#);
    has_three_outcomes(&Tool {
        files: &[("a.ts", SCRIPT), ("tsconfig.json", TSCONFIG), ("b.ts", ""), MANIFEST],
        ..TSC
    });
}

#[test]
fn tsc_that_refuses_a_chain_of_projects_or_stops_at_an_old_syntax_error() {
    let world = project(&[
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "lib"}, {"path": "app"}]}"#),
        ("lib/tsconfig.json", r#"{"compilerOptions": {"composite": true, "types": []}}"#),
        (
            "app/tsconfig.json",
            r#"{"compilerOptions": {"composite": true, "types": []}, "references": [{"path": "../lib"}]}"#,
        ),
        ("lib/a.ts", "export const old: number = '';\n"),
        ("app/a.ts", "export const a: number = 1;\n"),
    ]);
    world.hook(TYPECHECK, &world.edit("app/a.ts", "1", "''")).ok();
    world.hook(TYPECHECK, &stop()).says("systemMessage").says("TS6310");

    let world = project(TSC.files);
    world.write("b.ts", "function (");
    world
        .hook(TYPECHECK, &world.edit("a.ts", "// END", TSC.new_error))
        .says("stops at an older syntax error: b.ts:1");
}

#[test]
fn ruff() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[PYTHON, ("ruff.toml", "")],
        new_error: "print(absent)",
        config: "ruff.toml",
        broken: &["line-length = ", "no-such-key = 1"],
        ignoring: Some("exclude = ['a.py']"),
    });
}

#[test]
fn flake8() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[PYTHON, (".flake8", "[flake8]\n")],
        new_error: "print(absent)",
        config: ".flake8",
        broken: &["[flake8]\nmax-line-length = long\n"],
        ignoring: Some("[flake8]\nper-file-ignores = a.py:F821\n"),
    });
}

#[test]
fn mypy() {
    has_three_outcomes(&Tool {
        hook: TYPECHECK,
        files: &[PYTHON, ("mypy.ini", "[mypy]\n")],
        new_error: "added: int = ''",
        config: "mypy.ini",
        broken: &["[mypy]\nplugins = absent\n", "[mypy\n"],
        ignoring: Some("[mypy]\n[mypy-a]\nignore_errors = True\n"),
    });
}

#[test]
fn pyright() {
    has_three_outcomes(&Tool {
        hook: TYPECHECK,
        files: &[PYTHON, ("pyrightconfig.json", "{}"), ("b.py", "")],
        new_error: "added: int = ''",
        config: "pyrightconfig.json",
        broken: &[r#"{"include": ["#, r#"{"typeCheckingMode": 3}"#],
        ignoring: Some(r#"{"include": ["b.py"]}"#),
    });
}

#[test]
fn clippy_and_cargo_check() {
    const MANIFEST: &str = "[package]\nname = 'a'\nedition = '2021'\n";
    for (hook, new_error) in
        [(LINT, "pub fn g() -> u8 { return 0; }"), (TYPECHECK, "pub fn g() -> u8 { true }")]
    {
        has_three_outcomes(&Tool {
            hook,
            files: &[
                ("src/lib.rs", "pub fn f() -> u8 {\n    1\n}\n// END\n"),
                ("Cargo.toml", MANIFEST),
                ("other.rs", ""),
            ],
            new_error,
            config: "Cargo.toml",
            broken: &["[package]\nname = ", "[package]\nname = 'a'\nedition = 'none'\n"],
            ignoring: Some("[package]\nname = 'a'\nedition = '2021'\n[lib]\npath = 'other.rs'\n"),
        });
    }
}

#[test]
#[ignore = "needs shellcheck; `just linters` runs it"]
fn shellcheck() {
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[("a.sh", "#!/bin/sh\nf() {\n  echo 1\n}\n# END\n"), (".shellcheckrc", "")],
        new_error: "cd new",
        config: ".shellcheckrc",
        broken: &["no such \"\n"],
        ignoring: Some("disable=all\n"),
    });
}

#[test]
#[ignore = "needs rubocop; `just linters` runs it"]
fn rubocop() {
    const CONFIG: &str =
        "AllCops:\n  NewCops: disable\nStyle/FrozenStringLiteralComment:\n  Enabled: false\n";
    has_three_outcomes(&Tool {
        hook: LINT,
        files: &[("a.rb", "puts(\n  1\n)\n# END\n"), (".rubocop.yml", CONFIG)],
        new_error: "puts \"new\"",
        config: ".rubocop.yml",
        broken: &["AllCops: [", "No/Such:\n  Enabled: true\n"],
        ignoring: Some("AllCops:\n  NewCops: disable\n  Exclude: [a.rb]\n"),
    });
}

#[test]
#[ignore = "needs go and golangci-lint; `just linters` runs it"]
fn go_vet_and_golangci_lint() {
    const SOURCE: (&str, &str) = ("a.go", "package a\n\nfunc A() int {\n\treturn 1\n}\n\n// END\n");
    const MODULE: (&str, &str) = ("go.mod", "module a\n\ngo 1.21\n");
    let vet = Tool {
        hook: LINT,
        files: &[SOURCE, MODULE],
        new_error: "func B(x int) bool { return x != 0 || x != 3 }",
        config: "go.mod",
        broken: &["module a\n\nno such\n", "module a\n\ngo 1.999.0\n"],
        ignoring: None,
    };
    has_three_outcomes(&vet);
    has_three_outcomes(&Tool {
        files: &[SOURCE, MODULE, (".golangci.yml", "version: \"2\"\n")],
        config: ".golangci.yml",
        broken: &["version: ["],
        ignoring: Some("version: \"2\"\nlinters:\n  exclusions:\n    paths: [a.go]\n"),
        ..vet
    });
}
