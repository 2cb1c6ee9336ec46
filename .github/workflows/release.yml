name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - if: runner.os != 'Windows'
        run: cargo test --locked --workspace
      - run: packaging/dist.sh
      - name: The built guard blocks a force push
        run: |
          event='{"tool_name":"Bash","tool_input":{"command":"git push --force origin main"}}'
          code=0
          target/dist/stage/native/bin/guardrails <<<"$event" >answer.json || code=$?
          test "$code" = 2 && grep git_push_force answer.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*gz

  # A draft, which a maintainer publishes by hand. Nothing goes to npm or crates.io from here.
  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: parts
      # Each platform packs the same launcher, so one copy of it stays.
      - run: mkdir dist && find parts -type f -exec cp {} dist/ ';' && cd dist && sha256sum -- *gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
