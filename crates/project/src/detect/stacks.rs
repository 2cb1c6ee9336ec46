//! What each language's tools leave behind, as tables. To detect one more tool, add a row.

use std::path::Path;

use crate::patterns;

/// A tool, the signs of it, and its command. The first row with a sign wins.
///
/// Signs have spaces between them, and may be globs: `name` is a dependency or a key that the
/// manifest has, `/name` a file in the folder, and `*` alone always holds. In a command, `{run}`
/// runs a tool from the package's environment.
pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) signs: &'static str,
    pub(super) command: &'static str,
}

const fn tool(name: &'static str, signs: &'static str, command: &'static str) -> Tool {
    Tool { name, signs, command }
}

pub(super) struct Stack {
    pub(super) language: &'static str,
    extensions: &'static [&'static str],
    pub(super) manifests: &'static [&'static str],
    pub(super) dialects: &'static [Tool],
    /// Their command is what `{run}` stands for.
    pub(super) managers: &'static [Tool],
    /// Their command starts the development server.
    pub(super) frameworks: &'static [Tool],
    pub(super) testers: &'static [Tool],
    pub(super) linters: &'static [Tool],
    pub(super) formatters: &'static [Tool],
    pub(super) type_checkers: &'static [Tool],
}

impl Stack {
    pub(super) fn is_manifest(&self, name: &str) -> bool {
        self.manifests.iter().any(|manifest| is_named(manifest, name))
    }

    pub(super) fn is_source(&self, file: &Path) -> bool {
        file.extension()
            .is_some_and(|it| self.extensions.iter().any(|known| it.eq_ignore_ascii_case(known)))
    }
}

/// A glob match that is cheap for the one `*` that these tables mostly use.
pub(super) fn is_named(glob: &str, name: &str) -> bool {
    match glob.split_once('*') {
        Some((_, end)) if end.contains('*') => patterns::matches(glob, name),
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => glob == name,
    }
}

pub(super) static WORKSPACES: &[Tool] =
    &[tool("workspace", "workspaces /pnpm-workspace.yaml /settings.gradle* modules", "")];

#[rustfmt::skip]
pub(super) static STACKS: &[Stack] = &[
    Stack {
        language: "javascript",
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"],
        manifests: &["package.json"],
        dialects: &[tool("typescript", "typescript /tsconfig.json", "")],
        managers: &[
            tool("pnpm", "packagemanager:pnpm", "pnpm exec "),
            tool("yarn", "packagemanager:yarn", "yarn "),
            tool("bun", "packagemanager:bun", "bun run "),
            tool("npm", "packagemanager:npm", "npx --no-install "),
            tool("pnpm", "/pnpm-lock.yaml /pnpm-workspace.yaml", "pnpm exec "),
            tool("yarn", "/yarn.lock /.yarnrc.yml", "yarn "),
            tool("bun", "/bun.lock /bun.lockb /bunfig.toml", "bun run "),
            tool("npm", "/package-lock.json /npm-shrinkwrap.json *", "npx --no-install "),
        ],
        frameworks: &[
            tool("nextjs", "next /next.config.*", "{run}next dev"),
            tool("nuxt", "nuxt /nuxt.config.*", "{run}nuxt dev"),
            tool("sveltekit", "@sveltejs/kit", "{run}vite dev"),
            tool("remix", "@remix-run/react", ""),
            tool("astro", "astro", "{run}astro dev"),
            tool("angular", "@angular/core", "{run}ng serve"),
            tool("gatsby", "gatsby", "{run}gatsby develop"),
            tool("nestjs", "@nestjs/core", "{run}nest start --watch"),
            tool("expo", "expo", "{run}expo start"),
            tool("react-native", "react-native", ""),
            tool("electron", "electron", ""),
            tool("vite", "/vite.config.*", "{run}vite"),
            tool("express", "express", ""),
            tool("fastify", "fastify", ""),
            tool("hono", "hono", ""),
            tool("koa", "koa", ""),
            tool("vite", "vite", "{run}vite"),
            tool("react", "react", ""),
            tool("vue", "vue", ""),
            tool("svelte", "svelte", ""),
        ],
        testers: &[
            tool("vitest", "vitest /vitest.config.* /vitest.workspace.*", "{run}vitest run"),
            tool("jest", "jest ts-jest jest-expo /jest.config.* script:react-scripts+test", "{run}jest"),
            tool("mocha", "mocha /.mocharc*", "{run}mocha"),
            tool("ava", "ava", "{run}ava"),
            tool("karma", "karma", ""),
            tool("jasmine", "jasmine", "{run}jasmine"),
            tool("bun-test", "script:bun+test", "bun test"),
            tool("node-test", "script:--test", "node --test"),
            tool("playwright", "@playwright/test script:playwright", "{run}playwright test"),
            tool("cypress", "cypress", "{run}cypress run"),
        ],
        linters: &[
            tool("eslint", "/eslint.config.* /.eslintrc* eslintconfig", "{run}eslint ."),
            tool("biome", "/biome.json /biome.jsonc", "{run}biome lint ."),
            tool("oxlint", "oxlint /.oxlintrc.json", "{run}oxlint"),
            tool("biome", "@biomejs/biome script:biome", "{run}biome lint ."),
            tool("eslint", "eslint", "{run}eslint ."),
        ],
        formatters: &[
            tool("prettier", "prettier /.prettierrc* /prettier.config.*", "{run}prettier --write ."),
            tool("biome", "@biomejs/biome /biome.json /biome.jsonc", "{run}biome format --write ."),
            tool("dprint", "dprint /dprint.json", "{run}dprint fmt"),
        ],
        type_checkers: &[
            tool("vue-tsc", "vue-tsc", "{run}vue-tsc {projects}--noEmit"),
            tool("tsc", "/tsconfig.json", "{run}tsc {projects}--noEmit"),
        ],
    },
    Stack {
        language: "python",
        extensions: &["py", "pyi", "ipynb"],
        manifests: &["pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "requirements*.txt", "manage.py"],
        dialects: &[],
        managers: &[
            tool("uv", "/uv.lock", "uv run "),
            tool("poetry", "/poetry.lock tool.poetry", "poetry run "),
            tool("pipenv", "/Pipfile /Pipfile.lock", "pipenv run "),
            tool("pdm", "/pdm.lock", "pdm run "),
            tool("uv", "tool.uv /uv.toml", "uv run "),
            tool("pip", "/requirements*.txt *", ""),
        ],
        frameworks: &[
            tool("django", "django /manage.py", "{run}python {manage.py} runserver"),
            tool("fastapi", "fastapi", "{run}uvicorn {app} --reload"),
            tool("flask", "flask", "{run}flask run --debug"),
            tool("streamlit", "streamlit", ""),
        ],
        testers: &[
            tool("pytest", "pytest pytest-* tool.pytest /pytest.ini /conftest.py", "{run}pytest"),
            tool("django-test", "/manage.py", "{run}python manage.py test"),
        ],
        linters: &[
            tool("ruff", "tool.ruff /ruff.toml /.ruff.toml", "{run}ruff check ."),
            tool("flake8", "tool.flake8 /.flake8", "{run}flake8"),
            tool("ruff", "ruff ruff-check", "{run}ruff check ."),
            tool("flake8", "flake8", "{run}flake8"),
            tool("pylint", "pylint tool.pylint /.pylintrc", "{run}pylint --recursive=y ."),
        ],
        formatters: &[
            tool("black", "black tool.black", "{run}black ."),
            tool("ruff", "ruff ruff-format tool.ruff /ruff.toml /.ruff.toml", "{run}ruff format ."),
        ],
        type_checkers: &[
            tool("mypy", "tool.mypy /mypy.ini /.mypy.ini", "{run}mypy ."),
            tool("pyright", "tool.pyright /pyrightconfig.json", "{run}pyright"),
            tool("mypy", "mypy", "{run}mypy ."),
            tool("pyright", "pyright", "{run}pyright"),
        ],
    },
    Stack {
        language: "rust",
        extensions: &["rs"],
        manifests: &["Cargo.toml"],
        dialects: &[],
        managers: &[tool("cargo", "/Cargo.toml", "")],
        frameworks: &[
            tool("tauri", "tauri", "cargo tauri dev"),
            tool("leptos", "leptos", ""),
            tool("axum", "axum", "cargo run"),
            tool("actix-web", "actix-web", "cargo run"),
            tool("rocket", "rocket", "cargo run"),
            tool("bevy", "bevy", "cargo run"),
        ],
        testers: &[tool("cargo-test", "/Cargo.toml", "cargo test")],
        linters: &[tool("clippy", "/Cargo.toml", "cargo clippy --all-targets")],
        formatters: &[tool("rustfmt", "/Cargo.toml", "cargo fmt")],
        type_checkers: &[tool("cargo-check", "/Cargo.toml", "cargo check --all-targets")],
    },
    Stack {
        language: "go",
        extensions: &["go"],
        manifests: &["go.mod"],
        dialects: &[],
        managers: &[tool("go", "/go.mod", "")],
        frameworks: &[
            tool("gin", "github.com/gin-gonic/gin", ""),
            tool("echo", "github.com/labstack/echo*", ""),
            tool("fiber", "github.com/gofiber/fiber*", ""),
            tool("chi", "github.com/go-chi/chi*", ""),
        ],
        testers: &[tool("go-test", "/go.mod", "go test ./...")],
        linters: &[
            tool("golangci-lint", "/.golangci.*", "golangci-lint run"),
            tool("go-vet", "*", "go vet ./..."),
        ],
        formatters: &[tool("gofmt", "/go.mod", "gofmt -w .")],
        type_checkers: &[],
    },
    Stack {
        language: "java",
        extensions: &["java", "kt"],
        manifests: &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
        dialects: &[tool("kotlin", "org.jetbrains.kotlin* kotlin-maven-plugin kotlin-android kotlin( libs.plugins.kotlin* /src/main/kotlin", "")],
        managers: &[
            tool("gradle", "/build.gradle* /settings.gradle*", "gradle "),
            tool("maven", "/pom.xml", "mvn "),
        ],
        frameworks: &[
            tool("spring-boot", "org.springframework.boot* spring-boot-starter* libs.plugins.spring*boot*", "{run}{bootRun|spring-boot:run}"),
            tool("quarkus", "io.quarkus*", "{run}{quarkusDev|quarkus:dev}"),
            tool("micronaut", "io.micronaut*", "{run}{run|mn:run}"),
            tool("ktor", "io.ktor*", "{run}{run|exec:java}"),
            tool("android", "com.android.* libs.plugins.android*", ""),
        ],
        testers: &[
            tool("kotest", "io.kotest*", "{run}test"),
            tool("testng", "*testng*", "{run}test"),
            tool("spock", "org.spockframework*", "{run}test"),
            tool("junit", "*junit* spring-boot-starter-test", "{run}test"),
            tool("kotlin-test", "kotlin-test* kotlin(test", "{run}test"),
        ],
        linters: &[
            tool("detekt", "*detekt*", "{run}{detekt|detekt:check}"),
            tool("ktlint", "*ktlint*", "{run}{ktlintCheck|ktlint:check}"),
            tool("checkstyle", "*checkstyle*", "{run}{checkstyleMain|checkstyle:check}"),
            tool("pmd", "pmd maven-pmd-plugin", "{run}{pmdMain|pmd:check}"),
        ],
        formatters: &[
            tool("spotless", "*spotless*", "{run}{spotlessApply|spotless:apply}"),
            tool("ktlint", "*ktlint*", "{run}{ktlintFormat|ktlint:format}"),
        ],
        type_checkers: &[],
    },
    Stack {
        language: "ruby",
        extensions: &["rb", "rake"],
        manifests: &["Gemfile", "*.gemspec"],
        dialects: &[],
        managers: &[tool("bundler", "/Gemfile", "bundle exec ")],
        frameworks: &[
            tool("rails", "rails railties", "{run}rails server"),
            tool("sinatra", "sinatra", ""),
            tool("hanami", "hanami", "{run}hanami server"),
            tool("jekyll", "jekyll", "{run}jekyll serve"),
        ],
        testers: &[
            tool("rspec", "rspec rspec-* /.rspec", "{run}rspec"),
            tool("minitest", "/test/application_system_test_case.rb /test/controllers", "{run}rails test"),
            tool("minitest", "minitest minitest-* /test/test_helper.rb", "{run}rake test"),
        ],
        linters: &[
            tool("standard", "standard standard-rails /.standard.yml", "{run}standardrb"),
            tool("rubocop", "rubocop rubocop-* /.rubocop.yml", "{run}rubocop"),
        ],
        formatters: &[
            tool("standard", "standard standard-rails /.standard.yml", "{run}standardrb --fix"),
            tool("rubocop", "rubocop rubocop-* /.rubocop.yml", "{run}rubocop -x"),
        ],
        type_checkers: &[tool("sorbet", "sorbet sorbet-static-and-runtime", "{run}srb tc")],
    },
];
