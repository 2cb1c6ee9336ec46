//! What the names of widely used servers and their tools do not say.

use super::call::McpCall;

/// Their `query` is SQL.
pub(super) const DATABASES: &[&str] = &[
    "sql",
    "db",
    "database",
    "postgres",
    "postgresql",
    "pg",
    "mysql",
    "mariadb",
    "sqlite",
    "mssql",
    "supabase",
    "neon",
    "planetscale",
    "turso",
    "d1",
    "bigquery",
    "snowflake",
    "clickhouse",
    "duckdb",
    "motherduck",
    "redshift",
    "databricks",
    "dbhub",
    "prisma",
    "oracle",
    "cockroachdb",
];
/// Their paths are on this machine.
pub(super) const LOCAL_FILES: &[&str] = &[
    "filesystem",
    "fs",
    "file",
    "files",
    "commander",
    "serena",
    "jetbrains",
    "vscode",
    "ide",
    "editor",
];
/// Their commands and paths are on another machine, or in a container that lives on.
pub(super) const ELSEWHERE: &[&str] = &["ssh", "remote", "kubernetes", "k8s", "docker", "sftp"];
/// What they run ends with its sandbox.
pub(super) const SANDBOXES: &[&str] = &["e2b", "sandbox", "daytona", "pyodide"];

/// Servers whose deletions only change a page in a browser, a drawing, code or their own notes.
const HARMLESS: &[&str] = &[
    "playwright",
    "puppeteer",
    "chrome",
    "browser",
    "browsermcp",
    "figma",
    "pencil",
    "excalidraw",
    "blender",
    "unity",
    "godot",
    "memory",
    "serena",
    "taskmaster",
    "thinking",
];

/// Servers, their tools, and whether those destroy something.
const TOOLS: &[(&[&str], &[&str], bool)] = &[
    // A branch here is a database with its data.
    (
        &["supabase", "neon", "planetscale"],
        &["delete_branch", "reset_branch", "reset_from_parent"],
        true,
    ),
    // It is tried out on a temporary branch.
    (&["neon"], &["prepare_database_migration", "prepare_query_tuning"], false),
    // The commit stays in the history.
    (&["github", "gitlab", "gitea"], &["delete_file"], false),
    (&["prisma"], &["migrate-reset"], true),
    (&["kubernetes", "k8s"], &["uninstall_helm_chart", "helm_uninstall"], true),
    // One key, like one row.
    (&["redis", "valkey"], &["delete", "json_del"], false),
];

/// Whether the tool destroys something, if the tables know.
pub(super) fn destroys(call: &McpCall) -> Option<bool> {
    let row =
        TOOLS.iter().find(|(servers, tools, _)| call.is_on(servers) && tools.contains(&call.tool));
    row.map(|(.., destroys)| *destroys)
}

pub(super) fn deletes_nothing_lasting(call: &McpCall) -> bool {
    call.is_on(HARMLESS)
}

/// Whether the server works on this machine, or in a sandbox.
pub(super) fn stays_here(call: &McpCall) -> bool {
    call.is_on(HARMLESS)
        || call.is_on(LOCAL_FILES)
        || call.is_on(SANDBOXES)
        || call.has_local_database()
}
