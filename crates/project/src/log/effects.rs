//! What the log keeps of a command's effects, so that no reader has to parse a clipped command.

use std::ops::Not;

use serde::{Deserialize, Serialize};

/// What a shell line does as a whole.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Effects {
    /// It only shows files or lists them.
    #[serde(skip_serializing_if = "Not::not")]
    pub looks: bool,
    /// It runs tests, a linter, a type checker or a debugger.
    #[serde(skip_serializing_if = "Not::not")]
    pub checks: bool,
    /// It can succeed although such a check has failed, as `pytest | tail` does.
    #[serde(skip_serializing_if = "Not::not")]
    pub hides_status: bool,
    /// The tests that have passed if it has succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestRun>,
    /// It makes a git commit.
    #[serde(skip_serializing_if = "Not::not")]
    pub commits: bool,
    /// It runs `git stash`, with any subcommand.
    #[serde(skip_serializing_if = "Not::not")]
    pub stashes: bool,
}

/// One run of a test runner.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default)]
pub struct TestRun {
    /// The runner's name.
    pub runner: String,
    /// From the project's root.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
}
