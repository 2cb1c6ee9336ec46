#!/usr/bin/env bash
# Builds this machine's part of a release into target/dist: the archive, the install script, the npm
# packages, the wheel and their checksums. It needs npm, and maturin on PATH.
#
# RELEASES is the address at which the files are going to be, for the install script.
set -euo pipefail
cd "$(dirname "$0")/.."

target=$(rustc -vV | sed -n 's/^host: //p')
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
wheel_tags=()
case $target in
    *-linux-gnu)
        os=linux flags="-Ctarget-feature=+crt-static -Crelocation-model=static"
        # A static program asks nothing of the system's C library.
        wheel_tags=(--compatibility manylinux2014 --auditwheel skip)
        ;;
    *-darwin) os=darwin flags="" ;;
    *-windows-*) os=win32 flags="-Ctarget-feature=+crt-static" ;;
    *) echo "There is no release for $target; use cargo install." >&2 && exit 1 ;;
esac
case $target in
    x86_64-*) cpu=x64 ;;
    aarch64-*) cpu=arm64 ;;
    *) echo "There is no release for $target; use cargo install." >&2 && exit 1 ;;
esac

name=harnesskit-$version-$target
out=target/dist
stage=target/dist-stage
rm -rf $out $stage
mkdir -p $out "$stage/$name/completions" $stage/native/bin $stage/launcher

# The wheel's build serves the other packages too. Its panic messages are not to name this machine's paths.
unit=$'\x1f'
(
    export CARGO_ENCODED_RUSTFLAGS="${flags// /$unit}${flags:+$unit}--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
    cd packaging/pypi
    maturin build --locked --release --target "$target" --target-dir ../../target --out ../../$out ${wheel_tags[@]+"${wheel_tags[@]}"}
)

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
sed "s|^version=\"\"|version=$version|; s|^releases=\"\"|releases=\"${RELEASES:-}\"|" install.sh >$out/install.sh

cp packaging/npm/harnesskit.js README.md $stage/launcher/
for package in launcher native; do
    cp LICENSE $stage/$package/
    sed "s/@VERSION@/$version/g; s/@OS@/$os/g; s/@CPU@/$cpu/g" packaging/npm/$package.json >$stage/$package/package.json
    npm pack --silent --pack-destination $out ./$stage/$package >/dev/null
done

cd $out
if command -v sha256sum >/dev/null; then sha256sum -- *gz *.whl; else shasum -a 256 -- *gz *.whl; fi | tee SHA256SUMS
