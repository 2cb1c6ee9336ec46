//! What detection finds out about one package.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

/// One language's package in one folder.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    /// From the project's root, which is `.`.
    pub path: String,
    /// Such as `python` or `typescript`. It is `other` for a package that only the config names.
    pub language: &'static str,
    /// The application framework, such as `django`.
    pub framework: Option<&'static str>,
    /// The package manager or build tool, such as `pnpm`.
    pub package_manager: Option<&'static str>,
    /// The test framework, such as `pytest`.
    pub test_framework: Option<&'static str>,
    /// The linter, such as `eslint`.
    pub linter: Option<&'static str>,
    /// The formatter, such as `prettier`.
    pub formatter: Option<&'static str>,
    /// The type checker, such as `tsc`.
    pub type_checker: Option<&'static str>,
    /// By job: `test`, `lint`, `typecheck`, `format`, `dev`. They run in the package's folder.
    pub commands: BTreeMap<String, String>,
    /// The jobs that the config has set or switched off.
    #[serde(skip)]
    pub overridden: BTreeSet<String>,
    /// Whether it is the root of a workspace, whose commands take in the packages below it.
    #[serde(skip)]
    pub runs_members: bool,
    /// The text of the `package.json` script that is all that the test command runs.
    #[serde(skip)]
    pub test_script: Option<String>,
}
