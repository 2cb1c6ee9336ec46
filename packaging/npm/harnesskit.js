#!/usr/bin/env node
// Starts the native command line from this platform's package. The hooks never come through here:
// `harnesskit init` copies the native binaries to a folder that lasts.
"use strict";

const { spawnSync } = require("node:child_process");
const { constants } = require("node:os");

const native = `@harnesskit/${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`${native}/bin/harnesskit${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  console.error(
    `harnesskit: the package ${native} is not installed. Install again without --omit=optional, ` +
      "or build HarnessKit with cargo if there is no package for this platform.",
  );
  process.exit(1);
}

const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) {
  console.error(`harnesskit: cannot start ${program}: ${error.message}`);
}
process.exit(status ?? (signal ? 128 + constants.signals[signal] : 1));
