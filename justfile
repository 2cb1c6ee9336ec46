# The programs that the end-to-end suite and the benchmark need go here.
tools := justfile_directory() / "target/tools"

# List the recipes.
default:
    @just --list

# Run the tests. They need only Rust and git.
test:
    cargo test --locked --workspace

# Check formatting, lints and types.
lint: _tools
    [ -e "{{tools}}/lints" ] || micromamba create -qyp "{{tools}}/lints" -c conda-forge actionlint shellcheck
    cargo fmt --all --check
    cargo check --locked --workspace
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked -p harnesskit --test e2e -- -D warnings
    "{{tools}}/venv/bin/ruff" check tests packaging
    "{{tools}}/venv/bin/mypy" --strict --cache-dir "{{tools}}/mypy" tests/e2e/drive_claude.py tests/e2e/drive_agent.py tests/e2e/drive_terminal.py packaging/cross/windows_session.py
    "{{tools}}/lints/bin/shellcheck" install.sh packaging/*.sh .ci/run
    PATH="{{tools}}/lints/bin:$PATH" actionlint .github/workflows/*.yml

# Drive the real clients, offline, with real linters. Needs Linux, npm, micromamba and Python 3.10.
e2e *filter: _tools _clients
    HARNESSKIT_TOOLS="{{tools}}" cargo test --locked -p harnesskit --test e2e -- {{filter}}

# Run the checks with the real Go tools, ShellCheck and RuboCop. Needs micromamba, and `rubocop` on PATH.
linters: _tools
    [ -e "{{tools}}/linters" ] || micromamba create -qyp "{{tools}}/linters" -c conda-forge go-nocgo golangci-lint shellcheck
    PATH="{{tools}}/linters/bin:$PATH" HARNESSKIT_TOOLS="{{tools}}" cargo test --locked -p harnesskit --test e2e -- --ignored commits:: linters:: outcomes::

# Play three days of ordinary work, and count the false alarms. Needs Go, cc, make, uv, sqlite3 and curl.
days:
    cargo test --locked -p harnesskit --test it -- --ignored days::

# Type-check for Windows, macOS and Arm Linux. Needs micromamba.
targets:
    packaging/cross/check.sh

# Link the binaries for both Apple targets and Arm Linux. Needs micromamba.
cross *targets:
    packaging/cross/link.sh {{targets}}

# Run the tests for Windows, and a session of its real client, under Wine. Needs Debian 12, root, npm and micromamba.
windows *filter:
    packaging/cross/windows.sh {{filter}}

# Build this machine's part of a release into target/dist.
dist: _packagers
    PATH="{{tools}}/venv/bin:$PATH" packaging/dist.sh

# Install in each way that there is, and drive the real client after each. `--prebuilt` skips those that need Rust.
routes *flags: dist
    HARNESSKIT_TOOLS="{{tools}}" packaging/routes.sh {{flags}}

# Let each earlier release set a project up and work in it, upgrade, and drive the real client.
upgrade: _tools
    for release in 469d237 8219ceb; do \
        [ -e "{{tools}}/$release/bin" ] || cargo install --locked --debug --git "file://{{justfile_directory()}}" --rev $release --root "{{tools}}/$release" harnesskit || exit; \
        HARNESSKIT_TOOLS="{{tools}}" HARNESSKIT_RELEASED="{{tools}}/$release/bin" cargo test --locked -p harnesskit --test e2e -- --ignored upgrade:: || exit; \
    done

# Time cold hooks beside an empty `main` and two peers. Name sections to run only those.
bench *sections: dist
    cargo install --locked --path crates/harnesskit --root "{{tools}}"
    cargo install --locked --root "{{tools}}" cc-toolgate@0.6.3
    npm install --prefix "{{tools}}/peers" --no-package-lock --no-audit --no-fund --loglevel error cc-safety-net@2.4.5
    [ -e "{{tools}}/jj" ] || micromamba create -qyp "{{tools}}/jj" -c conda-forge jujutsu || echo "Without micromamba, jj is left out."
    echo 'fn main() {}' | rustc -O -C lto -C panic=abort -C strip=symbols -o "{{tools}}/bin/empty" -
    HARNESSKIT_TOOLS="{{tools}}" cargo test --locked -p harnesskit --bench cold -- {{sections}}

# Fuzz each parser, or those named, starting from the tests' samples. Needs nightly Rust and cargo-fuzz.
fuzz seconds="600" *targets="read zsh powershell cmd aliases tasks events output reports repository config store foreign":
    mkdir -p .ci/fuzz/corpus/foreign .ci/fuzz/corpus/config
    cp tests/databases/*.sqlite tests/databases/*.wal "$(git rev-parse --git-path index)" "$(git rev-parse --git-path logs/HEAD)" .ci/fuzz/corpus/foreign
    cp tests/formats/config*.json presets/beginner.json hooks.json .ci/fuzz/corpus/config
    for target in {{targets}}; do \
        mkdir -p .ci/fuzz/corpus/$target; \
        cargo +nightly fuzz run --fuzz-dir .ci/fuzz --sanitizer none $target .ci/fuzz/corpus/$target tests/events tests/agents -- \
            -dict=.ci/fuzz/shell.dict -max_len=$([ $target = foreign ] && echo 70000 || echo 2000) -timeout=5 -max_total_time={{seconds}} || exit; \
    done

# Break the timeline's restoring and clean-up in one place after another, and see that a test fails. Needs cargo-mutants, and many hours.
mutants *flags:
    cargo mutants -p harnesskit-timeline --test-package harnesskit-timeline,harnesskit -f 'crates/timeline/src/{restore,upkeep}/*.rs' --timeout 900 {{flags}} \
        -- --lib --test it -- restore:: upkeep:: checkpoints:: going_back:: undo rescue:: formats::

# Write docs/rules.md, the presets' actions and the schema's rule ids again from the rules.
docs:
    UPDATE_DOCS=1 cargo test -p harnesskit --test it rules::the_generated

_tools:
    mkdir -p "{{tools}}"
    cp tests/e2e/package.json "{{tools}}/"
    npm install --prefix "{{tools}}" --no-package-lock --no-audit --no-fund --loglevel error
    python3 -m venv "{{tools}}/venv"
    "{{tools}}/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/e2e/requirements.txt

_packagers: _tools
    "{{tools}}/venv/bin/pip" install --quiet --disable-pip-version-check -r packaging/pypi/requirements.txt pipx uv

# The other clients need a newer Node than the linters do, so they have a folder of their own.
_clients:
    mkdir -p "{{tools}}/agents"
    cp tests/e2e/agents.package.json "{{tools}}/agents/package.json"
    npm install --prefix "{{tools}}/agents" --no-package-lock --no-audit --no-fund --loglevel error
    [ -e "{{tools}}/shells" ] || micromamba create -qyp "{{tools}}/shells" -c conda-forge powershell=7.6.6 zsh=5.9
    [ -e "{{tools}}/sandbox" ] || micromamba create -qyp "{{tools}}/sandbox" -c conda-forge bubblewrap socat
