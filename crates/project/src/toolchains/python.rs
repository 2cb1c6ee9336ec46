//! Python.

use super::edit_check::{CheckScope, EditCheck, OutputFormat};
use super::tool::Sign::{Fallback, File, Name, Section};
use super::tool::tool;
use super::toolchain::Marker::Anywhere;
use super::toolchain::{
    Advice, LaunchWhen, Launcher, Manifest, Reader, SkipMarkers, TestCommand, Toolchain,
};

pub(super) static TOOLCHAIN: Toolchain = Toolchain {
    language: "python",
    extensions: &["py", "pyi", "ipynb"],
    manifests: &[
        Manifest { name: "pyproject.toml", reader: Reader::Toml },
        Manifest { name: "Pipfile", reader: Reader::Toml },
        Manifest { name: "setup.py", reader: Reader::SetupPy },
        Manifest { name: "setup.cfg", reader: Reader::Requirements },
        Manifest { name: "requirements*.txt", reader: Reader::Requirements },
        Manifest { name: "manage.py", reader: Reader::Nothing },
    ],
    extra_manifests: &[
        Manifest { name: "tox.ini", reader: Reader::Requirements },
        Manifest { name: ".pre-commit-config.yaml", reader: Reader::PreCommit },
        Manifest { name: "*-requirements.txt", reader: Reader::Requirements },
        Manifest { name: "requirements*.in", reader: Reader::Requirements },
    ],
    requirement_folders: &["requirements"],
    // Python has no one way to declare a workspace.
    has_implicit_workspaces: true,
    managers: &[
        tool("uv", &[File("uv.lock")], "uv run "),
        tool("poetry", &[File("poetry.lock"), Section("poetry")], "poetry run "),
        tool("pipenv", &[File("Pipfile"), File("Pipfile.lock")], "pipenv run "),
        tool("pdm", &[File("pdm.lock")], "pdm run "),
        tool("uv", &[Section("uv"), File("uv.toml")], "uv run "),
        tool("pip", &[File("requirements*.txt"), Fallback], ""),
    ],
    frameworks: &[
        tool("django", &[Name("django"), File("manage.py")], "{run}python {manage.py} runserver"),
        tool("fastapi", &[Name("fastapi")], "{run}uvicorn {app} --reload"),
        tool("flask", &[Name("flask")], "{run}flask run --debug"),
        tool("streamlit", &[Name("streamlit")], ""),
    ],
    testers: &[
        tool(
            "pytest",
            &[
                Name("pytest"),
                Name("pytest-*"),
                Section("pytest"),
                File("pytest.ini"),
                File("pytest.toml"),
                File(".pytest.toml"),
                File("conftest.py"),
            ],
            "{run}pytest",
        ),
        tool("django-test", &[File("manage.py")], "{run}python manage.py test"),
    ],
    linters: &[
        tool(
            "ruff",
            &[Section("ruff"), File("ruff.toml"), File(".ruff.toml")],
            "{run}ruff check .",
        )
        .after_edit(&RUFF),
        tool("flake8", &[Section("flake8"), File(".flake8")], "{run}flake8").after_edit(&FLAKE8),
        tool("ruff", &[Name("ruff"), Name("ruff-check")], "{run}ruff check .").after_edit(&RUFF),
        tool("flake8", &[Name("flake8")], "{run}flake8").after_edit(&FLAKE8),
        tool(
            "pylint",
            &[Name("pylint"), Section("pylint"), File(".pylintrc")],
            "{run}pylint --recursive=y .",
        ),
    ],
    formatters: &[
        tool("black", &[Name("black"), Section("black")], "{run}black ."),
        tool(
            "ruff",
            &[
                Name("ruff"),
                Name("ruff-format"),
                Section("ruff"),
                File("ruff.toml"),
                File(".ruff.toml"),
            ],
            "{run}ruff format .",
        ),
    ],
    type_checkers: &[
        tool("mypy", &[Section("mypy"), File("mypy.ini"), File(".mypy.ini")], "{run}mypy .")
            .after_edit(&MYPY),
        tool("ty", &[Section("ty"), File("ty.toml")], "{run}ty check").after_edit(&TY),
        tool("pyrefly", &[Section("pyrefly"), File("pyrefly.toml")], "{run}pyrefly check")
            .after_edit(&PYREFLY),
        // It reads pyright's config too, so its name alone outweighs that.
        tool("basedpyright", &[Section("basedpyright"), Name("basedpyright")], "{run}basedpyright")
            .after_edit(&BASEDPYRIGHT),
        tool("pyright", &[Section("pyright"), File("pyrightconfig.json")], "{run}pyright")
            .after_edit(&PYRIGHT),
        tool("mypy", &[Name("mypy")], "{run}mypy .").after_edit(&MYPY),
        tool("ty", &[Name("ty")], "{run}ty check").after_edit(&TY),
        tool("pyrefly", &[Name("pyrefly"), Name("pyrefly-check")], "{run}pyrefly check")
            .after_edit(&PYREFLY),
        tool("pyright", &[Name("pyright")], "{run}pyright").after_edit(&PYRIGHT),
    ],
    environment_folders: &[
        ".venv/bin",
        "venv/bin",
        "env/bin",
        ".venv/Scripts",
        "venv/Scripts",
        "env/Scripts",
    ],
    runner_prefixes: &["uv run ", "poetry run ", "pipenv run ", "pdm run "],
    launchers: &[
        Launcher { manager: "poetry", prefix: "poetry run ", when: LaunchWhen::NotFound },
        Launcher { manager: "pipenv", prefix: "pipenv run ", when: LaunchWhen::NotFound },
    ],
    unattended_variables: &[
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("UV_NO_SYNC", "1"),
        ("UV_OFFLINE", "1"),
    ],
    missing_tool_messages: &[
        "Failed to spawn: `",
        "Command not found: ",
        "could not be found within PATH",
        "Couldn't import Django",
    ],
    leave_out_options: &[("pytest", "--ignore={folder}")],
    test_runners: &["pytest", "py.test", "unittest", "tox", "nox"],
    test_commands: &[
        TestCommand { programs: &["hatch", "manage.py"], patterns: &["test"] },
        TestCommand { programs: &["python", "python3"], patterns: &["*manage.py|artisan test"] },
        TestCommand { programs: &["coverage"], patterns: &["run .. pytest|unittest"] },
    ],
    checker_words: &["mypy", "pyright", "basedpyright", "ty", "pyrefly", "ruff", "pdb"],
    generated_folders: &[
        "__pycache__",
        ".venv",
        "venv",
        ".tox",
        ".nox",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        "htmlcov",
        ".eggs",
    ],
    generated_suffixes: &[".egg-info"],
    skip_markers: Some(SkipMarkers {
        extensions: &["py", "ipynb"],
        comment: "#",
        tests: &["def test", "async def test"],
        markers: &[
            Anywhere("pytest.mark.skip"),
            Anywhere("pytest.mark.xfail"),
            Anywhere("@mark.skip"),
            Anywhere("pytest.skip("),
            Anywhere("pytest.xfail("),
            Anywhere("unittest.skip"),
            Anywhere("unittest.expectedFailure"),
            Anywhere("unittest.SkipTest"),
            Anywhere("@skip("),
            Anywhere("self.skipTest("),
        ],
    }),
    plugins: &[Advice { used_with: &["python"], lines: &["pyright-lsp"] }],
    ignore_lines: &[Advice {
        used_with: &["python"],
        lines: &["__pycache__/", "*.pyc", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/"],
    }],
    instructions: &[
        Advice {
            used_with: &["django"],
            lines: &[
                "Django: run `makemigrations` after changing a model. Never edit a migration that has been applied.",
            ],
        },
        Advice {
            used_with: &["fastapi"],
            lines: &[
                "FastAPI: describe requests and responses with Pydantic models. Do no blocking I/O in an `async def` route.",
            ],
        },
        Advice {
            used_with: &["flask"],
            lines: &[
                "Flask: test routes through `app.test_client()`. Debug mode is for local use only.",
            ],
        },
    ],
    instructions_rank: 2,
    ..Toolchain::EMPTY
};

const RUFF: EditCheck = EditCheck::new(
    &["py", "pyi", "ipynb"],
    "ruff check --no-fix --no-fix-only --no-cache --force-exclude --output-format json --stdin-filename {file} -",
    CheckScope::Text,
    OutputFormat::RuffJson,
);

const FLAKE8: EditCheck = EditCheck::new(
    &["py", "pyi"],
    "flake8 --format default --stdin-display-name {file} -",
    CheckScope::Text,
    OutputFormat::Lines,
);

/// It is given files by name: on a whole tree it often cannot start.
const MYPY: EditCheck = EditCheck {
    exit_codes: &[0, 1, 2],
    stops_at_syntax_error: true,
    unread_config: &["mypy.ini: ", ".mypy.ini: ", "pyproject.toml: ", "setup.cfg: "],
    ..EditCheck::new(
        &["py", "pyi"],
        "mypy --no-pretty --no-error-summary --no-color-output {file}",
        CheckScope::Package,
        OutputFormat::Lines,
    )
};

const PYRIGHT: EditCheck = EditCheck {
    unread_config: &["Config \"", "Config file "],
    ..EditCheck::new(
        &["py", "pyi"],
        "pyright --level error",
        CheckScope::Package,
        OutputFormat::Lines,
    )
};

const BASEDPYRIGHT: EditCheck = EditCheck { command: "basedpyright --level error", ..PYRIGHT };

const TY: EditCheck = EditCheck::new(
    &["py", "pyi"],
    "ty check --output-format concise",
    CheckScope::Package,
    OutputFormat::Lines,
);

const PYREFLY: EditCheck = EditCheck::new(
    &["py", "pyi"],
    "pyrefly check --output-format min-text",
    CheckScope::Package,
    OutputFormat::Lines,
);
