//! What a package's folder, and those above it, show: file names, dependencies and scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::stacks::{Stack, Tool, is_named};
use crate::files::{self, FileError};

/// Files beside the manifests that also name a Python package's tools.
const PYTHON_EXTRAS: &[&str] =
    &["tox.ini", ".pre-commit-config.yaml", "*-requirements.txt", "requirements*.in"];

/// One folder's evidence.
#[derive(Default)]
struct Level {
    folder: PathBuf,
    files: Vec<String>,
    /// Dependencies and telling keys, in lower case.
    names: BTreeSet<String>,
    scripts: BTreeMap<String, String>,
}

pub(super) struct Clues {
    pub(super) folder: PathBuf,
    /// From the folder that the search started in up to the root.
    levels: Vec<Level>,
    /// The package's own level.
    own: usize,
    has_manifest: bool,
    pub(super) unread: Vec<FileError>,
}

pub(super) fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

impl Clues {
    /// `start` is `folder` or lies below it: a linter's config may be nearer to a file than its manifest.
    pub(super) fn gather(stack: &Stack, root: &Path, folder: &Path, start: &Path) -> Self {
        let mut clues = Self {
            folder: folder.to_owned(),
            levels: Vec::new(),
            own: 0,
            has_manifest: false,
            unread: Vec::new(),
        };
        for above in
            start.ancestors().take_while(|it| it.starts_with(root) || it.starts_with(folder))
        {
            let mut level =
                Level { folder: above.to_owned(), files: names_in(above), ..Level::default() };
            let is_extra = |name: &str| {
                stack.language == "python" && PYTHON_EXTRAS.iter().any(|it| is_named(it, name))
            };
            let mut sources: Vec<String> = level
                .files
                .iter()
                .filter(|it| stack.is_manifest(it) || is_extra(it))
                .cloned()
                .collect();
            if stack.language == "python" && level.files.iter().any(|it| it == "requirements") {
                sources.extend(
                    names_in(&above.join("requirements"))
                        .iter()
                        .map(|it| format!("requirements/{it}")),
                );
            }
            let unread =
                sources.iter().filter_map(|name| level.read(&above.join(name)).err()).collect();
            if above == folder {
                (clues.own, clues.unread) = (clues.levels.len(), unread);
                clues.has_manifest = level.files.iter().any(|name| stack.is_manifest(name));
            }
            clues.levels.push(level);
        }
        clues
    }

    pub(super) fn script(&self, name: &str) -> Option<&str> {
        self.levels[self.own].scripts.get(name).map(String::as_str)
    }

    /// The first tool that the package's own folder shows, unless its `script` names another.
    pub(super) fn own_first<'t>(&self, tools: &'t [Tool], script: &str) -> Option<&'t Tool> {
        self.named_by(tools, script).or_else(|| self.levels[self.own].first(tools))
    }

    /// The same, but a workspace's root speaks for a package that shows none.
    pub(super) fn nearest<'t>(&self, tools: &'t [Tool], script: &str) -> Option<&'t Tool> {
        let default = || {
            tools
                .iter()
                .find(|tool| self.has_manifest && tool.signs.split(' ').any(|sign| sign == "*"))
        };
        self.named_by(tools, script)
            .or_else(|| self.levels.iter().find_map(|level| level.first(tools)))
            .or_else(default)
    }

    fn named_by<'t>(&self, tools: &'t [Tool], script: &str) -> Option<&'t Tool> {
        let script = self.script(script)?;
        // `"test": "npm run test:unit"` names its tool one step further.
        let called = script.split(' ').filter_map(|word| self.script(word));
        let text = [script]
            .into_iter()
            .chain(called)
            .fold(" ".to_owned(), |all, it| all + &it.replace(['/', ';', '"'], " ") + " ");
        tools.iter().find(|tool| {
            let phrases = tool.signs.split(' ').filter_map(|sign| sign.strip_prefix("script:"));
            phrases
                .chain([tool.name])
                .any(|phrase| text.contains(&format!(" {} ", phrase.replace('+', " "))))
        })
    }

    /// How many folders up the nearest file of this name lies.
    pub(super) fn levels_up_to(&self, name: &str) -> Option<usize> {
        self.levels[self.own..].iter().position(|level| level.files.iter().any(|file| file == name))
    }
}

impl Level {
    fn first<'t>(&self, tools: &'t [Tool]) -> Option<&'t Tool> {
        let shows = |sign: &str| match sign.strip_prefix('/') {
            Some(path) if path.contains('/') => self.folder.join(path).exists(),
            Some(glob) => self.files.iter().any(|name| is_named(glob, name)),
            None if sign.contains('*') => {
                sign != "*" && self.names.iter().any(|name| is_named(sign, name))
            }
            None => self.names.contains(sign),
        };
        tools.iter().find(|tool| tool.signs.split(' ').any(shows))
    }

    fn read(&mut self, path: &Path) -> Result<(), FileError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(text) = files::read(path)? else { return Ok(()) };
        match &*name {
            "package.json" => self
                .package_json(&serde_json::from_str(&text).map_err(|e| FileError::json(path, &e))?),
            "pyproject.toml" | "Pipfile" | "Cargo.toml" => {
                let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
                    let line = error.span().map(|span| {
                        text.bytes().take(span.start).filter(|b| *b == b'\n').count() + 1
                    });
                    FileError { line, ..FileError::new(path, error.message()) }
                })?;
                let tools = table.get("tool").and_then(toml::Value::as_table).into_iter().flatten();
                self.names.extend(tools.map(|(tool, settings)| {
                    let only_formats =
                        settings.as_table().is_some_and(|it| it.keys().eq(["format"]));
                    if only_formats { format!("{tool}-format") } else { format!("tool.{tool}") }
                }));
                let is_virtual = table.contains_key("workspace") && !table.contains_key("package");
                self.names.extend(is_virtual.then(|| "workspaces".to_owned()));
                table.iter().for_each(|(key, value)| self.dependencies(key, value, false));
            }
            "manage.py" => {}
            _ => text
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with(['#', '/', '*']) && !line.starts_with("<!--"))
                .for_each(|line| self.line(&name, line)),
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
        let manager = json["packageManager"].as_str().and_then(|it| it.split('@').next());
        self.names.extend(manager.map(|name| format!("packagemanager:{name}")));
        self.scripts = entries("scripts")
            .filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned())))
            .collect();
    }

    /// Every TOML manifest keeps them under a key that says so, as a table's keys or as a list.
    fn dependencies(&mut self, key: &str, value: &toml::Value, inside: bool) {
        let opens = key.ends_with("dependencies")
            || matches!(key, "dependency-groups" | "packages" | "dev-packages");
        let has_groups = matches!(key, "optional-dependencies" | "dependency-groups");
        match value {
            toml::Value::Array(items) if inside || (opens && key != "packages") => {
                self.names.extend(items.iter().filter_map(toml::Value::as_str).map(requirement));
            }
            toml::Value::Table(table) => {
                for (name, value) in table {
                    if opens && !has_groups && !value.is_array() {
                        self.names.insert(requirement(name));
                    } else if key != "workspace" {
                        self.dependencies(name, value, opens);
                    }
                }
            }
            _ => {}
        }
    }

    /// A line of a manifest that is code or plain text.
    fn line(&mut self, file: &str, line: &str) {
        let mut quoted = line.split(['"', '\'']).skip(1).step_by(2);
        match file {
            "go.mod" if !line.ends_with("// indirect") => {
                self.names.extend(line.split_whitespace().map(str::to_lowercase))
            }
            "go.mod" => {}
            "setup.py" => self.names.extend(quoted.map(requirement)),
            ".pre-commit-config.yaml" => {
                self.names.extend(line.split_once("id:").map(|(_, id)| requirement(id)))
            }
            _ if file == "Gemfile" || file.ends_with(".gemspec") => {
                self.names.extend(
                    quoted
                        .next()
                        .filter(|_| line.starts_with("gem") || line.contains("dependency"))
                        .map(str::to_lowercase),
                );
            }
            _ if file == "pom.xml" || file.contains(".gradle") => {
                let line = line.to_lowercase();
                let words = line.split(|c: char| !c.is_alphanumeric() && !".-_".contains(c));
                self.names.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
                self.names.extend(
                    ["kotlin(", "kotlin(test"]
                        .iter()
                        .filter(|it| line.replace('"', "").contains(*it))
                        .map(|it| it.to_string()),
                );
            }
            // An INI section, or a requirement.
            _ => match line.strip_prefix('[') {
                Some(section) => self
                    .names
                    .extend([format!("tool.{}", requirement(section.trim_start_matches("tool:")))]),
                None => self.names.extend([requirement(line)]),
            },
        }
    }
}

/// The name in `Django[argon2]>=5`.
fn requirement(text: &str) -> String {
    let is_name = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
    text.trim().chars().take_while(is_name).collect::<String>().to_lowercase().replace('_', "-")
}
