#!/usr/bin/env bash
# Installs HarnessKit in each way that there is, and runs the main job through the real client.
# Run it with `just routes`. The routes that need Rust use the last commit, and `--prebuilt` leaves them out.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Not kept between runs: cargo would take an older commit's build for a newer one's.
build=$work/build
dist=$PWD/target/dist

test_with() {
    HARNESSKIT_INSTALL=$2 HARNESSKIT_RELEASES=file://$dist cargo test --quiet --locked -p harnesskit --test e2e -- --ignored --nocapture "$1"
}

# The line runs in a fresh project, with a scratch HOME and no cargo on PATH.
try() {
    echo "== $1"
    test_with after_an_install "$2"
}

(cd "$dist" && sha256sum --quiet --check SHA256SUMS)
cp -R "$dist" "$work/download"
files=$work/download
try "the archive" "tar -xzf '$files'/*.tar.gz -C ~; ~/harnesskit-*/harnesskit init; rm -r ~/harnesskit-*"
try "the script, beside the archive" "sh '$files/install.sh' init"
try "the script, through a pipe" "cat '$files/install.sh' | HARNESSKIT_RELEASES='file://$files' sh -s init"
try "npx" "npx --yes --offline $(printf -- "--package '%s' " "$files"/*.tgz) harnesskit init; rm -r ~/.npm"
python=$HARNESSKIT_TOOLS/venv/bin
try "uvx" "'$python/uvx' --offline --no-index --python '$python/python' --find-links '$files' --from harnesskit-hooks harnesskit init; rm -r ~/.cache/uv"
try "pipx" "PATH='$python':\$PATH UV_OFFLINE=1 pipx install --backend uv '$files'/*.whl; ~/.local/bin/harnesskit init"
echo "== /harnesskit:setup"
test_with the_setup_skill ""
[ "${1:-}" != --prebuilt ] || exit 0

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

git clone --quiet . "$work/checkout"
try "the script, in a checkout" "PATH='$(dirname "$(rustup which cargo)")':\$PATH CARGO_HOME='${CARGO_HOME:-$HOME/.cargo}' CARGO_NET_OFFLINE=true CARGO_TARGET_DIR='$build' sh '$work/checkout/install.sh' init"
