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
pub(super) const REMOTE: &[&str] = &["ssh", "remote", "kubernetes", "k8s", "docker", "sftp"];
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

/// Servers, and some of their tools.
type Tools = [(&'static [&'static str], &'static [&'static str])];

/// They destroy data, although their names do not say so.
const DESTRUCTIVE_TOOLS: &Tools = &[
    // A branch here is a database with its data.
    (&["supabase", "neon", "planetscale"], &["delete_branch", "reset_branch", "reset_from_parent"]),
    (&["prisma"], &["migrate-reset"]),
    (&["kubernetes", "k8s"], &["uninstall_helm_chart", "helm_uninstall"]),
];

/// They destroy nothing, although their names or arguments say so.
const HARMLESS_TOOLS: &Tools = &[
    // It is tried out on a temporary branch.
    (&["neon"], &["prepare_database_migration", "prepare_query_tuning"]),
    // The commit stays in the history.
    (&["github", "gitlab", "gitea"], &["delete_file"]),
    // One key, like one row.
    (&["redis", "valkey"], &["delete", "json_del"]),
];

fn is_among(table: &Tools, call: &McpCall) -> bool {
    table.iter().any(|(servers, tools)| call.is_on(servers) && tools.contains(&call.tool))
}

pub(super) fn is_known_destructive(call: &McpCall) -> bool {
    is_among(DESTRUCTIVE_TOOLS, call)
}

pub(super) fn is_known_harmless(call: &McpCall) -> bool {
    is_among(HARMLESS_TOOLS, call)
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
