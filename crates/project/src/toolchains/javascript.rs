//! JavaScript and TypeScript.

use super::edit_check::{CheckScope, EditCheck, OutputFormat};
use super::tool::Sign::{Fallback, File, Name, PackageManager, Script};
use super::tool::tool;
use super::toolchain::Marker::Anywhere;
use super::toolchain::{
    Advice, LaunchWhen, Launcher, Manifest, Reader, SkipMarkers, TestCommand, Toolchain,
};

pub(super) static TOOLCHAIN: Toolchain = Toolchain {
    language: "javascript",
    extensions: SOURCES,
    manifests: &[Manifest { name: "package.json", reader: Reader::PackageJson }],
    workspace_signs: &[Name("workspaces"), File("pnpm-workspace.yaml")],
    // In a workspace, the root's test runner and tsconfig say nothing about one package.
    inherits_test_and_typecheck: false,
    dialects: &[tool("typescript", &[Name("typescript"), File("tsconfig.json")], "")],
    managers: &[
        tool("pnpm", &[PackageManager("pnpm")], "pnpm exec "),
        tool("yarn", &[PackageManager("yarn")], "yarn "),
        tool("bun", &[PackageManager("bun")], "bun run "),
        tool("npm", &[PackageManager("npm")], "npx --no-install "),
        tool("pnpm", &[File("pnpm-lock.yaml"), File("pnpm-workspace.yaml")], "pnpm exec "),
        tool("yarn", &[File("yarn.lock"), File(".yarnrc.yml")], "yarn "),
        tool("bun", &[File("bun.lock"), File("bun.lockb"), File("bunfig.toml")], "bun run "),
        tool(
            "npm",
            &[File("package-lock.json"), File("npm-shrinkwrap.json"), Fallback],
            "npx --no-install ",
        ),
    ],
    frameworks: &[
        tool("nextjs", &[Name("next"), File("next.config.*")], "{run}next dev"),
        tool("nuxt", &[Name("nuxt"), File("nuxt.config.*")], "{run}nuxt dev"),
        tool("sveltekit", &[Name("@sveltejs/kit")], "{run}vite dev"),
        tool("remix", &[Name("@remix-run/react")], ""),
        tool("astro", &[Name("astro")], "{run}astro dev"),
        tool("angular", &[Name("@angular/core")], "{run}ng serve"),
        tool("gatsby", &[Name("gatsby")], "{run}gatsby develop"),
        tool("nestjs", &[Name("@nestjs/core")], "{run}nest start --watch"),
        tool("expo", &[Name("expo")], "{run}expo start"),
        tool("react-native", &[Name("react-native")], ""),
        tool("electron", &[Name("electron")], ""),
        tool("vite", &[File("vite.config.*")], "{run}vite"),
        tool("express", &[Name("express")], ""),
        tool("fastify", &[Name("fastify")], ""),
        tool("hono", &[Name("hono")], ""),
        tool("koa", &[Name("koa")], ""),
        tool("vite", &[Name("vite")], "{run}vite"),
        tool("react", &[Name("react")], ""),
        tool("vue", &[Name("vue")], ""),
        tool("svelte", &[Name("svelte")], ""),
    ],
    testers: &[
        tool(
            "vitest",
            &[Name("vitest"), File("vitest.config.*"), File("vitest.workspace.*")],
            "{run}vitest run",
        ),
        tool(
            "jest",
            &[
                Name("jest"),
                Name("ts-jest"),
                Name("jest-expo"),
                File("jest.config.*"),
                Script("react-scripts test"),
            ],
            "{run}jest",
        ),
        tool("mocha", &[Name("mocha"), File(".mocharc*")], "{run}mocha"),
        tool("ava", &[Name("ava")], "{run}ava"),
        tool("karma", &[Name("karma")], ""),
        tool("jasmine", &[Name("jasmine")], "{run}jasmine"),
        tool("bun-test", &[Script("bun test")], "bun test"),
        tool("node-test", &[Script("--test")], "node --test"),
        tool(
            "playwright",
            &[Name("@playwright/test"), Script("playwright")],
            "{run}playwright test",
        ),
        tool("cypress", &[Name("cypress")], "{run}cypress run"),
    ],
    linters: &[
        tool(
            "eslint",
            &[File("eslint.config.*"), File(".eslintrc*"), Name("eslintconfig")],
            "{run}eslint .",
        )
        .after_edit(&ESLINT),
        tool("biome", &[File("biome.json"), File("biome.jsonc")], "{run}biome lint .")
            .after_edit(&BIOME),
        tool("oxlint", &[Name("oxlint"), File(".oxlintrc.json")], "{run}oxlint")
            .after_edit(&OXLINT),
        tool("biome", &[Name("@biomejs/biome"), Script("biome")], "{run}biome lint .")
            .after_edit(&BIOME),
        tool("eslint", &[Name("eslint")], "{run}eslint .").after_edit(&ESLINT),
    ],
    formatters: &[
        tool(
            "prettier",
            &[Name("prettier"), File(".prettierrc*"), File("prettier.config.*")],
            "{run}prettier --write .",
        ),
        tool(
            "biome",
            &[Name("@biomejs/biome"), File("biome.json"), File("biome.jsonc")],
            "{run}biome format --write .",
        ),
        tool("dprint", &[Name("dprint"), File("dprint.json")], "{run}dprint fmt"),
    ],
    type_checkers: &[
        tool("svelte-check", &[Name("svelte-check")], "{run}svelte-check")
            .after_edit(&SVELTE_CHECK),
        tool("vue-tsc", &[Name("vue-tsc")], "{run}vue-tsc {tsc mode}").after_edit(&VUE_TSC),
        tool("tsc", &[File("tsconfig.json")], "{run}tsc {tsc mode}").after_edit(&TSC),
    ],
    environment_folders: &["node_modules/.bin"],
    runner_prefixes: &["pnpm exec ", "npx --no-install "],
    launchers: &[Launcher {
        manager: "yarn",
        prefix: "yarn run -T ",
        when: LaunchWhen::LoaderFile(".pnp.cjs"),
    }],
    unattended_variables: &[
        ("npm_config_yes", "false"),
        ("npm_config_offline", "true"),
        ("npm_config_manage_package_manager_versions", "false"),
        // From version 11 on, pnpm reads only its own names, and installs before it runs a script.
        ("pnpm_config_offline", "true"),
        ("pnpm_config_verify_deps_before_run", "false"),
        ("COREPACK_ENABLE_NETWORK", "0"),
        // Under `CI`, typescript-eslint would read the file from disk, and not from standard input.
        ("TSESTREE_SINGLE_RUN", "false"),
    ],
    missing_tool_messages: &[
        "ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL",
        "npx canceled due to missing packages",
        "ENOTCACHED",
        "Network access disabled by the environment",
    ],
    leave_out_options: &[
        ("vitest", "--exclude={folder}/**"),
        ("jest", "--modulePathIgnorePatterns=<rootDir>/{folder}/"),
    ],
    test_runners: &["vitest", "jest", "mocha", "ava"],
    test_commands: &[
        TestCommand {
            programs: &["npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna"],
            patterns: &["t|test|test:*", "run|run-script|-r test|test:*", "workspace * test"],
        },
        TestCommand { programs: &["deno", "playwright", "ng"], patterns: &["test"] },
        TestCommand { programs: &["node"], patterns: &["--test"] },
        TestCommand { programs: &["cypress"], patterns: &["run"] },
    ],
    checker_words: &["tsc", "vue-tsc", "svelte-check", "eslint"],
    generated_folders: &[
        "node_modules",
        "bower_components",
        ".pnpm-store",
        ".next",
        ".nuxt",
        ".output",
        ".svelte-kit",
        ".turbo",
        ".parcel-cache",
        ".vite",
        ".angular",
        ".astro",
        ".docusaurus",
        ".expo",
        ".nyc_output",
        "playwright-report",
        "storybook-static",
    ],
    skip_markers: Some(SkipMarkers {
        extensions: &["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "vue", "svelte"],
        comment: "//",
        tests: &[
            "it(",
            "it.",
            "xit(",
            "test(",
            "xtest(",
            "test.each",
            "test.skip",
            "test.only",
            "test.todo",
            "test.fixme",
            "test.fail",
            "test.concurrent",
            "test.runIf",
            "Deno.test",
        ],
        markers: &[
            Anywhere("it.skip"),
            Anywhere("test.skip"),
            Anywhere("describe.skip"),
            Anywhere("context.skip"),
            Anywhere("suite.skip"),
            Anywhere("it.only"),
            Anywhere("test.only"),
            Anywhere("describe.only"),
            Anywhere("it.todo"),
            Anywhere("test.todo"),
            Anywhere("test.fixme"),
            Anywhere("describe.fixme"),
            Anywhere("it.concurrent.skip"),
            Anywhere("test.concurrent.skip"),
            Anywhere("test.describe.skip"),
            Anywhere("this.skip("),
            Anywhere("t.skip("),
            Anywhere("xit("),
            Anywhere("xit."),
            Anywhere("xtest("),
            Anywhere("xtest."),
            Anywhere("xdescribe("),
            Anywhere("xdescribe."),
            Anywhere("xcontext("),
            Anywhere("fdescribe("),
            Anywhere("Deno.test.ignore"),
        ],
    }),
    plugins: &[
        Advice { used_with: &["javascript", "typescript"], lines: &["typescript-lsp"] },
        Advice {
            used_with: &[
                "nextjs",
                "nuxt",
                "sveltekit",
                "remix",
                "astro",
                "angular",
                "vite",
                "react",
                "vue",
                "svelte",
            ],
            lines: &["frontend-design"],
        },
    ],
    ignore_lines: &[
        Advice {
            used_with: &["javascript", "typescript"],
            lines: &[
                "*.min.js",
                "*.min.css",
                "*.js.map",
                "*.css.map",
                "*.tsbuildinfo",
                ".eslintcache",
                ".turbo/",
            ],
        },
        Advice { used_with: &["nextjs"], lines: &[".next/cache/"] },
    ],
    instructions: &[
        Advice {
            used_with: &["nextjs"],
            lines: &[
                "Next.js: components run on the server unless marked `\"use client\"`. Every `NEXT_PUBLIC_` variable is sent to the browser.",
            ],
        },
        Advice {
            used_with: &["nuxt"],
            lines: &[
                "Nuxt: `.nuxt/` is generated. Secrets belong in `runtimeConfig`, outside its `public` key.",
            ],
        },
        Advice {
            used_with: &["sveltekit"],
            lines: &[
                "SvelteKit: keep secrets and database calls in `.server` files or `$lib/server`.",
            ],
        },
        Advice {
            used_with: &["vite"],
            lines: &[
                "Vite: every `VITE_` variable is sent to the browser. The dev server does not check types.",
            ],
        },
        Advice {
            used_with: &["angular"],
            lines: &["Angular: create components and services with `ng generate`."],
        },
        Advice {
            used_with: &["nestjs"],
            lines: &["NestJS: list each new provider in its module, and validate input with DTOs."],
        },
        Advice {
            used_with: &["express"],
            lines: &[
                "Express: validate request data in the route, and pass errors on to the error handler.",
            ],
        },
    ],
    instructions_rank: 1,
    ..Toolchain::EMPTY
};

const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
/// Scripts, and the component files that hold scripts.
const SOURCES: &[&str] =
    &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];

const ESLINT: EditCheck = EditCheck::new(
    SOURCES,
    "eslint --format json --stdin --stdin-filename {file}",
    CheckScope::Text,
    OutputFormat::EslintJson,
);

const BIOME: EditCheck = EditCheck::new(
    SCRIPTS,
    "biome lint --reporter=github --no-errors-on-unmatched --max-diagnostics=500 {file}",
    CheckScope::File,
    OutputFormat::GithubAnnotations,
);

const OXLINT: EditCheck = EditCheck {
    ignored_file: Some("No files found to lint"),
    ..EditCheck::new(SOURCES, "oxlint --format unix {file}", CheckScope::File, OutputFormat::Lines)
};

const SVELTE_CHECK: EditCheck = EditCheck::new(
    &["svelte", "ts", "mts", "js"],
    "svelte-check --output machine --threshold error",
    CheckScope::Package,
    OutputFormat::SvelteMachine,
);

const VUE_TSC: EditCheck = EditCheck {
    extensions: &["ts", "tsx", "mts", "cts", "vue"],
    command: "vue-tsc {projects} --noEmit --pretty false",
    ..TSC
};

const TSC: EditCheck = EditCheck {
    exit_codes: &[0, 1, 2],
    stops_at_syntax_error: true,
    // A project that this one refers to has not been built.
    setup_errors: &["error TS6305"],
    // An error about the project as a whole has no place in front of it.
    unread_config: &["error TS"],
    ..EditCheck::new(
        &["ts", "tsx", "mts", "cts"],
        "tsc {projects} --noEmit --pretty false",
        CheckScope::Package,
        OutputFormat::Lines,
    )
};
