#!/usr/bin/env bash
# Installs HarnessKit in each way that there is, and runs the main job through the real client.
# Run it with `just routes`. It uses the last commit for the two cargo routes.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Not kept between runs: cargo would take an older commit's build for a newer one's.
build=$work/build
dist=$PWD/target/dist

# The line runs in a fresh project, with a scratch HOME and no cargo on PATH.
try() {
    echo "== $1"
    HARNESSKIT_INSTALL=$2 cargo test --quiet --locked -p harnesskit --test e2e -- --ignored after_an_install
}

cargo install --quiet --locked --git "file://$PWD" --root "$work/git" --target-dir "$build"
try "cargo install --git" "'$work/git/bin/harnesskit' init"

# The packaged crates name each other by version alone, as they would in a registry.
cargo package --quiet --locked --workspace --no-verify --target-dir "$work"
patches=()
for crate in "$work"/package/*.crate; do
    tar -xzf "$crate" -C "$work"
    folder=$(basename "$crate" .crate)
    case ${folder%-*} in
        harnesskit) main=$work/$folder ;;
        *) patches+=(--config "patch.crates-io.${folder%-*}.path='$work/$folder'") ;;
    esac
done
cargo install --quiet --path "$main" "${patches[@]}" --root "$work/crates" --target-dir "$build"
try "cargo package" "'$work/crates/bin/harnesskit' init"

(cd "$dist" && sha256sum --quiet --check SHA256SUMS)
try "the archive" "tar -xzf '$dist'/*.tar.gz -C ~; ~/harnesskit-*/harnesskit init; rm -r ~/harnesskit-*"
try "npm" "npx --yes --offline $(printf -- "--package '%s' " "$dist"/*.tgz) harnesskit init; rm -r ~/.npm"
