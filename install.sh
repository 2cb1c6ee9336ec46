#!/bin/sh
# Installs HarnessKit by the quickest route that this machine has, then runs it with the arguments given:
#
#     sh install.sh init        installs, and sets up the project in the current folder
#
# Nothing happens until the last line, so a download that is cut short does no harm.
set -eu

# A release fills these two in. In a checkout, they come from Cargo.toml and from git's remote.
version=""
releases=""
# The maintainer sets this to yes once the packages on npm and PyPI are theirs.
registries=no

names="guardrails session-start session-log session-end post-edit-lint post-edit-typecheck pre-commit-test harnesskit"
exe=""

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Sets `target` to the name of this machine's release, or to nothing.
find_target() {
    case $(uname -m) in
        x86_64 | amd64) cpu=x86_64 ;;
        arm64 | aarch64) cpu=aarch64 ;;
        *) cpu="" ;;
    esac
    case $(uname -s) in
        Linux) target=${cpu:+$cpu-unknown-linux-gnu} ;;
        Darwin) target=${cpu:+$cpu-apple-darwin} ;;
        MINGW* | MSYS* | CYGWIN*) target=x86_64-pc-windows-msvc exe=.exe ;;
        *) target="" ;;
    esac
}

# The release that belongs to this checkout, if it was cloned from GitHub.
releases_of_checkout() {
    [ -e "$here/.git" ] || return 0
    git -C "$here" remote get-url origin 2>/dev/null |
        sed -En "s#[.]git\$##; s#^(https://|git@)github[.]com[:/](.+)#https://github.com/\\2/releases/download/v$version#p"
}

# Puts the release's file of this name into the work folder.
fetch() {
    if [ -f "$here/$archive" ]; then
        cp "$here/$1" "$work/$1"
    elif [ -z "$releases" ]; then
        return 1
    elif has curl; then
        curl --fail --silent --location --connect-timeout 10 --output "$work/$1" "$releases/$1"
    else
        has wget && wget -q -T 30 -O "$work/$1" "$releases/$1"
    fi
}

checksum() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Each route sets `found` to a folder that holds the programs, or fails.
from_archive() {
    archive=harnesskit-$version-$target.tar.gz
    [ -n "$target" ] || return 1
    if ! fetch "$archive"; then
        [ -z "$releases" ] || echo "There is no $archive to be had at $releases." >&2
        return 1
    fi
    fetch SHA256SUMS || fail "the release has no SHA256SUMS beside $archive, so nothing was installed"
    grep -q "^$(checksum <"$work/$archive") [ *]$archive\$" "$work/SHA256SUMS" ||
        fail "$archive does not match its checksum, so nothing was installed; download it again"
    tar -xzf "$work/$archive" -C "$work" && found=$work/${archive%.tar.gz}
}

from_npm() {
    [ "$registries" = yes ] && has npm || return 1
    npm install --silent --no-audit --no-fund --prefix "$work" "harnesskit@$version" </dev/null || return 1
    found=$(echo "$work"/node_modules/@harnesskit/*/bin)
    [ -d "$found" ]
}

from_pypi() {
    [ "$registries" = yes ] || return 1
    set -- install --quiet --only-binary :all: --target "$work/wheel" "harnesskit-hooks==$version"
    { has uv && uv pip "$@"; } || { has python3 && python3 -m pip "$@"; } || return 1
    found=$work/wheel/bin
}

from_source() {
    [ -d "$here/crates/harnesskit" ] && has cargo || return 1
    echo "Building HarnessKit from its source. That takes a few minutes."
    # The PATH keeps cargo from advising to add the work folder to it.
    PATH=$PATH:$work/built/bin cargo install --quiet --locked --path "$here/crates/harnesskit" \
        --root "$work/built" --target-dir "${CARGO_TARGET_DIR:-$work/target}" ||
        fail "the build failed. It needs Rust 1.93 or later, and a C linker"
    found=$work/built/bin
}

# A running session is blocked while the folder is there and its guard is not, so each step is a rename.
place() {
    mkdir "$work/bin"
    for name in $names; do
        # A copy of the bytes alone has no mark of quarantine on macOS.
        cat "$found/$name$exe" >"$work/bin/$name$exe"
        chmod 755 "$work/bin/$name$exe"
    done
    "$work/bin/harnesskit" --version >/dev/null || fail "the programs do not run on this machine"
    # A link here leads to programs that something else has installed, and those stay as they are.
    if [ -L "$bin" ]; then rm "$bin"; fi
    if [ -d "$bin" ]; then
        for name in $names; do mv -f "$work/bin/$name$exe" "$bin/"; done
    else
        mv "$work/bin" "$bin"
    fi
    command=$HOME/.local/bin/harnesskit
    if [ -z "$exe" ] && [ ! -e "$command" ]; then
        mkdir -p "$HOME/.local/bin"
        ln -sf "$bin/harnesskit" "$command"
    fi
    installed=$("$bin/harnesskit" --version)
    echo "Installed $installed in $bin."
    if has harnesskit && [ "$(harnesskit --version)" != "$installed" ]; then
        echo "Your PATH has another version first, at $(command -v harnesskit). Remove or upgrade that one."
    fi
}

main() {
    case ${1:-} in -h | --help)
        echo "Usage: sh install.sh [init [OPTIONS]]. It installs HarnessKit, and then runs harnesskit with these arguments."
        return
    esac
    # Under `curl | sh` there is no file, and the current folder is the user's project.
    here=/nonexistent
    case $0 in *install.sh) here=$(CDPATH="" cd "$(dirname "$0")" && pwd) ;; esac
    find_target
    if [ -z "$version" ]; then
        [ -f "$here/Cargo.toml" ] || fail "run this in place, in a checkout of HarnessKit"
        version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$here/Cargo.toml")
        releases=$(releases_of_checkout)
    fi
    releases=${HARNESSKIT_RELEASES:-$releases}

    bin=$HOME/.local/share/harnesskit/bin
    mkdir -p "${bin%/bin}" || fail "it cannot write there. In an agent's sandbox, run it in a terminal of your own"
    work=$(mktemp -d "${bin%/bin}/install.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    trap 'exit 130' INT TERM
    from_archive || from_npm || from_pypi || from_source ||
        fail "there is no release for this machine to be had, and no cargo to build one. Install Rust from https://rustup.rs, and run this again"
    place

    [ $# -gt 0 ] || return 0
    # Under `curl | sh`, the script is the standard input, and the answers come from the terminal.
    if [ "$here" = /nonexistent ] && [ -t 2 ]; then exec </dev/tty; fi
    "$bin/harnesskit" "$@"
}

main "$@"
