#!/usr/bin/env bash
# Builds the release archive and the npm packages for this machine, into target/dist.
set -euo pipefail
cd "$(dirname "$0")/.."

target=$(rustc -vV | sed -n 's/^host: //p')
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
case $target in
    *-linux-*) os=linux flags="-Ctarget-feature=+crt-static -Crelocation-model=static" ;;
    *-darwin) os=darwin flags="" ;;
    *-windows-*) os=win32 flags="-Ctarget-feature=+crt-static" ;;
    *) echo "There is no release for $target; use cargo install." >&2 && exit 1 ;;
esac
case $target in
    x86_64-*) cpu=x64 ;;
    aarch64-*) cpu=arm64 ;;
    *) echo "There is no release for $target; use cargo install." >&2 && exit 1 ;;
esac

# The paths in panic messages are not to name the machine that built it.
unit=$'\x1f'
CARGO_ENCODED_RUSTFLAGS="${flags// /$unit}${flags:+$unit}--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
    cargo build --locked --release --target "$target" --target-dir target -p harnesskit

name=harnesskit-$version-$target
out=target/dist
stage=$out/stage
rm -rf $out
mkdir -p "$stage/$name/completions" $stage/native/bin $stage/launcher
for source in crates/harnesskit/src/bin/*.rs; do
    binary=target/$target/release/$(basename "$source" .rs)
    [ "$os" != win32 ] || binary=$binary.exe
    # Outside a folder named bin, `init` copies them instead of linking, so the download can go.
    cp "$binary" "$stage/$name/"
    cp "$binary" $stage/native/bin/
done
harnesskit=$stage/$name/harnesskit
"$harnesskit" man "$stage/$name/man"
"$harnesskit" completions bash >"$stage/$name/completions/harnesskit.bash"
"$harnesskit" completions zsh >"$stage/$name/completions/_harnesskit"
"$harnesskit" completions fish >"$stage/$name/completions/harnesskit.fish"
"$harnesskit" completions powershell >"$stage/$name/completions/_harnesskit.ps1"
cp -R README.md LICENSE docs "$stage/$name/"
tar -czf "$out/$name.tar.gz" -C $stage "$name"

cp packaging/npm/harnesskit.js README.md $stage/launcher/
for package in launcher native; do
    cp LICENSE $stage/$package/
    sed "s/@VERSION@/$version/g; s/@OS@/$os/g; s/@CPU@/$cpu/g" packaging/npm/$package.json >$stage/$package/package.json
    npm pack --silent --pack-destination $out ./$stage/$package >/dev/null
done

cd $out
if command -v sha256sum >/dev/null; then sha256sum -- *gz; else shasum -a 256 -- *gz; fi | tee SHA256SUMS
