//! Reads manifests. A toolchain names the [`Reader`] for each of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use serde_json::Value;

use crate::toolchains::Reader;

/// What the manifests in one folder declare.
#[derive(Default)]
pub(super) struct Declared {
    /// Dependencies, plugins and the keys that show a tool, in lower case.
    pub(super) names: BTreeSet<String>,
    /// The tools that have a section of their own.
    pub(super) sections: BTreeSet<String>,
    pub(super) package_manager: Option<String>,
    pub(super) scripts: BTreeMap<String, String>,
}

impl Declared {
    /// Adds what the file at `path` declares, if there is one.
    pub(super) fn read(&mut self, path: &Path, reader: Reader) -> Result<(), FileError> {
        let Some(text) = files::read(path)? else { return Ok(()) };
        let is_xml = path.extension().is_some_and(|extension| extension == "xml");
        let text = if is_xml { without_xml_comments(&text) } else { text };
        let lines = text.lines().map(str::trim).filter(|line| !is_comment(line));
        match reader {
            Reader::PackageJson => {
                let json =
                    serde_json::from_str(&text).map_err(|error| FileError::json(path, &error))?;
                self.package_json(&json);
            }
            Reader::Toml => self.toml(&parse_toml(path, &text)?),
            Reader::Requirements => {
                for line in lines {
                    self.requirement_or_section(line);
                }
            }
            Reader::SetupPy => {
                let strings = lines.flat_map(quoted);
                self.names.extend(strings.filter(|text| !is_prose(text)).map(requirement));
            }
            Reader::PreCommit => {
                let ids = lines.filter_map(|line| line.split_once("id:"));
                self.names.extend(ids.map(|(_, id)| requirement(id)));
            }
            Reader::GoMod => {
                let direct = lines.filter(|line| !line.ends_with("// indirect"));
                self.names.extend(direct.flat_map(str::split_whitespace).map(str::to_lowercase));
            }
            Reader::Gems => {
                let gems =
                    lines.filter(|line| line.starts_with("gem") || line.contains("dependency"));
                self.names
                    .extend(gems.filter_map(|line| quoted(line).next()).map(str::to_lowercase));
            }
            Reader::JvmBuild => {
                for line in lines {
                    self.jvm_build_line(line);
                }
            }
            Reader::Nothing => {}
        }
        Ok(())
    }

    fn package_json(&mut self, json: &Value) {
        let entries = |key: &str| json[key].as_object().into_iter().flatten();
        let lists =
            ["dependencies", "devDependencies", "peerDependencies"].into_iter().flat_map(entries);
        self.names.extend(lists.map(|(name, _)| name.to_lowercase()));
        self.names.extend(
            ["jest", "eslintConfig", "prettier", "ava", "workspaces"]
                .iter()
                .filter(|key| json.get(key).is_some())
                .map(|key| key.to_lowercase()),
        );
        let manager = json["packageManager"].as_str().and_then(|spec| spec.split('@').next());
        self.package_manager = manager.map(str::to_owned);
        self.scripts = entries("scripts")
            .filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned())))
            .collect();
    }

    fn toml(&mut self, table: &toml::Table) {
        for (tool, settings) in
            table.get("tool").and_then(toml::Value::as_table).into_iter().flatten()
        {
            // `[tool.ruff.format]` alone shows a formatter, and no linter.
            if settings.as_table().is_some_and(|settings| settings.keys().eq(["format"])) {
                self.names.insert(format!("{tool}-format"));
            } else {
                self.sections.insert(tool.clone());
            }
        }
        if table.contains_key("workspace") && !table.contains_key("package") {
            self.names.insert("workspaces".to_owned());
        }
        // A crate that only tests with a framework is not built on it.
        for (key, value) in table.iter().filter(|(key, _)| *key != "dev-dependencies") {
            self.dependencies(None, key, value);
        }
    }

    /// Every TOML manifest keeps them under a key that says so, as a table's keys or as a list.
    /// `parent` is the key of the table that has `key`.
    fn dependencies(&mut self, parent: Option<&str>, key: &str, value: &toml::Value) {
        let is_group = parent.is_some_and(holds_dependencies);
        let opens = holds_dependencies(key);
        let has_groups = matches!(key, "optional-dependencies" | "dependency-groups");
        match value {
            toml::Value::Array(items) if is_group || (opens && key != "packages") => {
                self.names.extend(items.iter().filter_map(toml::Value::as_str).map(requirement));
            }
            toml::Value::Table(table) => {
                for (name, value) in table {
                    if opens && !has_groups && !value.is_array() {
                        self.names.insert(requirement(name));
                    } else if key != "workspace" {
                        self.dependencies(Some(key), name, value);
                    }
                }
            }
            _ => {}
        }
    }

    fn requirement_or_section(&mut self, line: &str) {
        // In an INI file, a list may start on its key's line.
        let list = line.split_once('=').filter(|(key, _)| {
            ["deps", "install_requires", "tests_require"].contains(&&*key.trim().to_lowercase())
        });
        let line = list.map_or(line, |(_, first)| first);
        match line.strip_prefix('[') {
            Some(section) => self.sections.insert(requirement(section.trim_start_matches("tool:"))),
            None => self.names.insert(requirement(line)),
        };
    }

    fn jvm_build_line(&mut self, line: &str) {
        let line = line.to_lowercase();
        let words = line.split(|c: char| !c.is_alphanumeric() && !".-_".contains(c));
        self.names.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
        // Gradle's shorthands `kotlin("jvm")` and `kotlin("test")` are more than one word.
        let unquoted = line.replace('"', "");
        let calls = ["kotlin(", "kotlin(test"].into_iter().filter(|call| unquoted.contains(call));
        self.names.extend(calls.map(str::to_owned));
    }
}

fn holds_dependencies(key: &str) -> bool {
    key.ends_with("dependencies")
        || matches!(key, "dependency-groups" | "packages" | "dev-packages")
}

fn parse_toml(path: &Path, text: &str) -> Result<toml::Table, FileError> {
    text.parse().map_err(|error: toml::de::Error| {
        let line_at = |offset| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        match error.span() {
            Some(span) => FileError::damaged(path, line_at(span.start), error.message()),
            None => FileError::new(path, error.message()),
        }
    })
}

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '/', '*'])
}

fn without_xml_comments(text: &str) -> String {
    text.split("-->").filter_map(|part| part.split("<!--").next()).collect()
}

/// Whether it goes on with a word, as "Black Scholes prices" does and no requirement.
fn is_prose(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next().is_some_and(|first| !first.contains([';', '<', '>', '=', '[']))
        && words.next().is_some_and(|second| second.starts_with(char::is_alphabetic))
}

/// The string literals in a line of code.
fn quoted(line: &str) -> impl Iterator<Item = &str> {
    line.split(['"', '\'']).skip(1).step_by(2)
}

/// The name in `Django[argon2]>=5`.
fn requirement(text: &str) -> String {
    let is_name = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
    text.trim().chars().take_while(is_name).collect::<String>().to_lowercase().replace('_', "-")
}
