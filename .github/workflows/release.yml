# A tag such as v1.2.3 builds all that a release has. Nothing is published until the repository's
# variable PUBLISH is "true": without it, the files only go into a draft. packaging/README.md has the steps.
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
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable && rustup default stable && pip install -r packaging/pypi/requirements.txt
      - if: runner.os != 'Windows'
        run: cargo test --locked --workspace
      - run: packaging/dist.sh
        env:
          RELEASES: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      - name: The installed guard blocks a force push
        run: |
          sh target/dist/install.sh
          event='{"tool_name":"Bash","tool_input":{"command":"git push --force origin main"}}'
          code=0
          ~/.local/share/harnesskit/bin/guardrails <<<"$event" >answer.json || code=$?
          test "$code" = 2 && grep git_push_force answer.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist

  github:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: parts
      # Each platform has the same script and the same npm launcher. Linux's come last, and stay.
      - run: |
          mkdir dist
          for part in parts/windows-* parts/macos-* parts/ubuntu-*; do cp "$part"/* dist/; done
          cd dist && sha256sum -- *gz *.whl >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft="$DRAFT" --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
          DRAFT: ${{ vars.PUBLISH != 'true' }}

  npm:
    if: vars.PUBLISH == 'true'
    needs: github
    runs-on: ubuntu-24.04
    environment: npm
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # The launcher comes last, so that it never names a package that is not there yet.
      - run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./harnesskit-[a-z]*.tgz ./harnesskit-[0-9]*.tgz; do npm publish --access public "$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}

  pypi:
    if: vars.PUBLISH == 'true'
    needs: github
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: mkdir dist && mv ./*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
