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
    cargo fmt --all --check
    cargo check --locked --workspace
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked -p harnesskit --test e2e -- -D warnings
    "{{tools}}/venv/bin/ruff" check tests packaging
    "{{tools}}/venv/bin/mypy" --strict --cache-dir "{{tools}}/mypy" tests/e2e/drive_claude.py tests/e2e/drive_agent.py tests/e2e/drive_terminal.py packaging/cross/windows_session.py packaging/start_up.py

# Drive the real clients, offline, with real linters. Needs Linux, npm, micromamba and Python 3.10.
e2e *filter: _tools _clients
    HARNESSKIT_TOOLS="{{tools}}" cargo test --locked -p harnesskit --test e2e -- {{filter}}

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

# Build the release archive and the npm packages for this machine, into target/dist.
dist:
    packaging/dist.sh

# Install in each way that there is, and drive the real client after each.
routes: _tools dist
    HARNESSKIT_TOOLS="{{tools}}" packaging/routes.sh

# Let the first release set a project up and work in it, upgrade, and drive the real client.
upgrade: _tools
    [ -e "{{tools}}/released/bin" ] || cargo install --locked --debug --git "file://{{justfile_directory()}}" --rev 469d237 --root "{{tools}}/released" harnesskit
    HARNESSKIT_TOOLS="{{tools}}" HARNESSKIT_RELEASED="{{tools}}/released/bin" cargo test --locked -p harnesskit --test e2e -- --ignored upgrade::

# Time cold hooks beside an empty `main` and two peers. Name sections to run only those.
bench *sections: dist
    cargo install --locked --path crates/harnesskit --root "{{tools}}"
    cargo install --locked --root "{{tools}}" cc-toolgate@0.6.3
    npm install --prefix "{{tools}}/peers" --no-package-lock --no-audit --no-fund --loglevel error cc-safety-net@2.4.5
    [ -e "{{tools}}/jj" ] || micromamba create -qyp "{{tools}}/jj" -c conda-forge jujutsu || echo "Without micromamba, jj is left out."
    echo 'fn main() {}' | rustc -O -C lto -C panic=abort -C strip=symbols -o "{{tools}}/bin/empty" -
    HARNESSKIT_TOOLS="{{tools}}" cargo test --locked -p harnesskit --bench cold -- {{sections}}

# Trace the hooks, and write the order of their code again. Needs x86-64 Linux and valgrind.
start-up:
    for hook in guardrails session-log; do cargo rustc --locked --release -p harnesskit --bin $hook -- -Cstrip=none; done
    python3 packaging/start_up.py target/release

# Fuzz each parser, or those named, starting from the tests' samples. Needs nightly Rust and cargo-fuzz.
fuzz seconds="600" *targets="read zsh powershell cmd tasks events output reports repository":
    for target in {{targets}}; do \
        mkdir -p .ci/fuzz/corpus/$target; \
        cargo +nightly fuzz run --fuzz-dir .ci/fuzz --sanitizer none $target .ci/fuzz/corpus/$target tests/events tests/agents -- \
            -dict=.ci/fuzz/shell.dict -max_len=2000 -timeout=5 -max_total_time={{seconds}} || exit; \
    done

# Write docs/rules.md, the presets' actions and the schema's rule ids again from the rules.
docs:
    UPDATE_DOCS=1 cargo test -p harnesskit --test it rules::the_generated

_tools:
    mkdir -p "{{tools}}"
    cp tests/e2e/package.json "{{tools}}/"
    npm install --prefix "{{tools}}" --no-package-lock --no-audit --no-fund --loglevel error
    python3 -m venv "{{tools}}/venv"
    "{{tools}}/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/e2e/requirements.txt

# The other clients need a newer Node than the linters do, so they have a folder of their own.
_clients:
    mkdir -p "{{tools}}/agents"
    cp tests/e2e/agents.package.json "{{tools}}/agents/package.json"
    npm install --prefix "{{tools}}/agents" --no-package-lock --no-audit --no-fund --loglevel error
    [ -e "{{tools}}/shells" ] || micromamba create -qyp "{{tools}}/shells" -c conda-forge powershell=7.6.6 zsh=5.9
