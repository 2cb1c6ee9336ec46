use serde_json::json;

use crate::support::World;

#[test]
fn newer_type_checkers_and_pytests_own_file() {
    for (file, text, tool) in [
        ("ty.toml", "", "ty check"),
        ("pyrefly.toml", "", "pyrefly check"),
        ("requirements.txt", "basedpyright\n", "basedpyright"),
        ("pytest.toml", "", "pytest"),
        ("package.json", r#"{"devDependencies": {"svelte-check": "4"}}"#, "svelte-check"),
    ] {
        World::with(&[("setup.py", ""), (file, text)]).cli("detect").ok().says(tool);
    }
}

#[test]
fn a_polyglot_monorepo() {
    let world = World::with(&[
        (
            "package.json",
            r#"{"devDependencies": {"eslint": "9", "prettier": "3", "typescript": "5"}}"#,
        ),
        ("pnpm-workspace.yaml", ""),
        ("eslint.config.js", ""),
        (
            "apps/web/package.json",
            "\u{feff}{\"dependencies\": {\"next\": \"15\"}, \"devDependencies\": {\"vitest\": \"3\", \"jest\": \"29\"},\r\n\"scripts\": {\"test\": \"jest\", \"dev\": \"next dev\"}}",
        ),
        ("apps/web/tsconfig.json", "{}"),
        (
            "apps/ui/package.json",
            r#"{"devDependencies": {"vite": "7", "vitest": "3"}, "scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#,
        ),
        ("apps/ui/biome.json", "{}"),
        ("apps/ui/tsconfig.json", r#"{"files": [], "references": []}"#),
        ("apps/ui/node_modules/dep/package.json", "{}"),
        (
            "py/api/pyproject.toml",
            "[project]\ndependencies = ['FastAPI[all]>=0.1']\n[dependency-groups]\ndev = ['pytest', 'mypy']\n[tool.ruff]\n",
        ),
        ("py/api/uv.lock", ""),
        ("py/api/app/main.py", "api = FastAPI()\n"),
        (
            "py/site/pyproject.toml",
            "[tool.poetry.dependencies]\nDjango = '5'\n[tool.poetry.group.dev.dependencies]\nblack = '*'\npyright = '*'\n",
        ),
        ("py/site/manage.py", ""),
        ("py/old/Pipfile", "[packages]\nflask = '*'\n[dev-packages]\nflake8 = '*'\n"),
        ("py/plain/requirements.txt", "# pytest and django are not used\r\nflask-cors==4\r\n"),
        ("rs/Cargo.toml", "[package]\nname = 'a'\n[dependencies]\naxum = { version = '0.8' }\n"),
        (
            "go/go.mod",
            "module a\nrequire (\n\tgithub.com/go-chi/chi/v5 v5.0.0\n\tgithub.com/gin-gonic/gin v1.0.0 // indirect\n)\n",
        ),
        ("go/.golangci.yml", ""),
        ("jvm/gradlew", ""),
        (
            "jvm/app/build.gradle.kts",
            "plugins {\n kotlin(\"jvm\")\n id(\"io.ktor.plugin\")\n id(\"io.gitlab.arturbosch.detekt\")\n}\ndependencies { testImplementation(kotlin(\"test\")) }",
        ),
        (
            "java/pom.xml",
            "<groupId>org.springframework.boot</groupId>\n<artifactId>spring-boot-starter-test</artifactId>",
        ),
        (
            "rb/Gemfile",
            "gem 'rails'\ngem \"rspec-rails\"\n# gem 'standard'\ngem 'rubocop', require: false\n",
        ),
        ("tests/fixtures/x/package.json", "{}"),
    ]);
    insta::assert_snapshot!(world.cli("detect").ok().out);
    let only = world.cli("detect py/plain --json").json();
    assert_eq!(
        only["packages"],
        json!([{
            "path": "py/plain", "language": "python", "framework": null, "packageManager": "pip", "testFramework": null,
            "linter": null, "formatter": null, "typeChecker": null, "commands": {},
        }])
    );
}

#[test]
fn nothing_is_an_answer_and_a_broken_manifest_is_named() {
    let world = World::bare();
    assert_eq!(world.cli("detect --json").json()["packages"], json!([]));
    let root = |key: &str| world.cli("detect --json").json()["packages"][0][key].clone();
    world.write(".flake8", "");
    assert_eq!(root("linter"), "flake8");
    world.write("pyproject.toml", "[project]\ndependencies = ['django']\n[tool.ruff.format]\n");
    assert_eq!(root("commands"), json!({"lint": "flake8", "format": "ruff format ."}));
    world.write("pyproject.toml", "[project]\nname = ");
    world.cli("detect").ok().says("pyproject.toml:2");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn the_config_sets_any_command_and_the_jobs_run_it() {
    let world = World::configured(
        json!({"commands": {"web": {"test": "pwd; echo", "lint": null}, "tools/": {"test": "exit 3"}}}),
    );
    world.write_all(&[
        ("web/package.json", r#"{"scripts": {"lint": "eslint ."}}"#),
        ("web/src/a.ts", ""),
        ("tools/Makefile", ""),
    ]);
    world.cli("test web/src/a.ts -- 'a b'").ok().says("app/web\na b");
    assert_eq!(world.cli("test").code, 3);
    assert_eq!(world.cli("lint").says("no lint command").code, 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn commands_are_spelt_so_that_they_run_as_they_stand() {
    let world = World::with(&[
        ("site/manage.py", ""),
        (".venv/pyvenv.cfg", ""),
        ("web/package.json", "{}"),
        ("web/tsconfig.json", r#"{"files": [], "references": [{"path": "./app"}]}"#),
        ("web/app/tsconfig.json", r#"{"references": [{"path": "../lib"}]}"#),
    ]);
    world.script(".venv/bin/python", "echo \"the project's $*\"");
    let found = world.cli("detect --json").json();
    assert_eq!(found["packages"][0]["commands"]["test"], "../.venv/bin/python manage.py test");
    assert_eq!(found["packages"][1]["commands"]["typecheck"], "npx --no-install tsc -b");
    world.cli("test site").ok().says("the project's manage.py test");
}

#[test]
fn only_what_a_package_uses_counts() {
    let world = World::with(&[
        ("crate/Cargo.toml", "[package]\nname = 'a'\n[dev-dependencies]\naxum = '0.8'\n"),
        (
            "jvm/pom.xml",
            "<project>\n<!--\n<a>checkstyle</a>\n-->\n<g>org.jetbrains.kotlin</g><a>kotlin-bom</a>\n<g>io.ktor</g><a>ktor-client-core</a>",
        ),
        (
            "py/setup.py",
            "setup(description='Black Scholes prices', install_requires=['flask >= 3'])",
        ),
        ("py/tox.ini", "[testenv]\ndeps = pytest\n"),
        ("py/requirements/notes.md", "Django is too large for this.\n"),
        ("py/tests/requirements.txt", "mock\n"),
        ("py/w", ""),
    ]);
    world.write("../.gitignore", "*\n");
    let ran = world.cli("detect --json").ok();
    let packages = ran.json()["packages"].as_array().unwrap().clone();
    assert_eq!((packages.len(), &packages[2]["commands"]["test"]), (3, &json!("pytest")));
    let unused = ["axum", "checkstyle", "kotlin", "ktor", "black", "django"];
    unused.iter().fold(ran.says("flask"), |ran, name| ran.never_says(name));
}

#[test]
fn a_package_may_be_called_vendor() {
    let world = World::with(&[
        ("package.json", "{}"),
        ("apps/vendor/package.json", "{}"),
        ("crates/target/Cargo.toml", "[package]\nname = 'target'\n"),
        ("vendor/package.json", "{}"),
        ("static/vendor/chart/package.json", "{}"),
        ("lib/vendor/requirements.txt", "six\n"),
    ]);
    let found = world.cli("detect --json").json();
    let paths: Vec<_> =
        found["packages"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
    assert_eq!(paths, [".", "apps/vendor", "crates/target"]);
}
