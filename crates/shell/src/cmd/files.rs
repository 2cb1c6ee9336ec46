//! The built-in commands that work on files, lowered to POSIX commands.

use super::words::switches_and_operands;
use crate::bash::walk::Walker;
use crate::windows::{as_path, is_null_device, joined_path, parent};
use crate::word::file_name;
use crate::{Word, listed};

impl Walker<'_> {
    /// `None`, with nothing recorded, if `name` is no such command.
    pub(crate) fn cmd_file_command(&mut self, name: &str, words: &[Word]) -> Option<Word> {
        if !listed("rd rmdir del erase move copy ren rename md mkdir mklink type dir", name) {
            return None;
        }
        let (switches, operands) = switches_and_operands(words);
        let has = |switch: &str| switches.iter().any(|given| given == switch);
        let mut paths: Vec<Word> = operands.iter().map(pattern).collect();
        if listed("move copy", name) && paths.len() == 1 {
            paths.push(Word::new("."));
        }
        Some(match (name, &paths[..]) {
            _ if has("?") => self.run_lowered(":", &[]),
            ("rd" | "rmdir", _) => {
                self.run_lowered(if has("s") { "rm -r --" } else { "rmdir --" }, &paths)
            }
            ("del" | "erase", _) => {
                paths.iter().for_each(|path| self.delete(path, has("s")));
                Word::default()
            }
            // Outside a console of the user's, these two replace a file without asking.
            ("move", _) => self.run_lowered(if has("-y") { "mv -n --" } else { "mv --" }, &paths),
            ("copy", [source, _]) if is_null_device(source) => {
                self.run_lowered("truncate -s 0", &paths[1..])
            }
            ("copy", _) => {
                paths.retain(|path| path != "+");
                self.run_lowered(if has("-y") { "cp -n --" } else { "cp --" }, &paths)
            }
            ("ren" | "rename", [old, new]) => {
                let new = match parent(old) {
                    folder if folder == *"" => new.clone(),
                    folder => joined_path(&[folder, new.clone()]),
                };
                self.run_lowered("mv -n --", &[old.clone(), new])
            }
            ("md" | "mkdir", _) => self.run_lowered("mkdir -p --", &paths),
            ("mklink", [link, target]) => {
                self.run_lowered("ln -s --", &[target.clone(), link.clone()])
            }
            ("type", [path]) if is_null_device(path) => self.run_lowered(":", &[]),
            ("type", _) => self.run_lowered("cat", &paths),
            ("dir", _) => {
                let kind = if has("ad") {
                    "-type d"
                } else if has("a-d") {
                    "-type f"
                } else {
                    ""
                };
                let tests =
                    format!("-mindepth 1 {} {kind}", if has("s") { "" } else { "-maxdepth 1" });
                let paths = if paths.is_empty() { vec![Word::new(".")] } else { paths };
                let listings = paths.iter().map(|path| {
                    // `dir /s name` looks for that name in every folder.
                    let (folder, name) = folder_and_pattern(path, has("s") && has("ad"));
                    self.search(&folder, &tests, &name, "")
                });
                Word::joined(&listings.collect::<Vec<_>>(), "\n")
            }
            // With the wrong number of arguments they do nothing.
            _ => self.run_lowered(":", &[]),
        })
    }

    /// `del` takes a folder for all the files in it, and with `/s` a name for that name at any depth.
    fn delete(&mut self, path: &Word, in_subfolders: bool) {
        let (folder, name) = folder_and_pattern(path, false);
        if in_subfolders {
            self.search(&folder, "-type f", &name, "-delete");
        } else if folder == *path && !path.starts_unknown() {
            self.search(&folder, "-maxdepth 1 -type f", &name, "-delete");
        } else {
            self.run_lowered("rm --", std::slice::from_ref(path));
        }
    }

    /// Records a `find` for the names in `folder` that match `name`.
    pub(super) fn search(&mut self, folder: &Word, tests: &str, name: &Word, action: &str) -> Word {
        let mut words = vec![if folder == "" { Word::new(".") } else { folder.clone() }];
        words.extend(tests.split_whitespace().map(Word::new));
        if name.literal().is_some_and(|name| !listed("* *.* .", name)) {
            words.extend([Word::new("-iname"), Word::new(name.as_str())]);
        }
        words.extend(action.split_whitespace().map(Word::new));
        self.run_lowered("find", &words)
    }
}

/// To cmd, `*.*` matches names without a dot too, and brackets are plain letters.
fn pattern(word: &Word) -> Word {
    let path = as_path(word);
    let text =
        if file_name(path.as_str()) == "*.*" { path.text.replace("*.*", "*") } else { path.text };
    Word { glob: text.contains(['*', '?']), text }
}

/// A path without a wildcard or an extension is taken for a folder, unless it `is_name`.
fn folder_and_pattern(path: &Word, is_name: bool) -> (Word, Word) {
    let name = file_name(path.as_str());
    let has_extension = name.trim_start_matches('.').contains('.')
        || listed(".env .ds_store", &name.to_lowercase());
    match (path.glob || has_extension || (is_name && name != ".")) && !path.text.ends_with('/') {
        true => (parent(path), Word::new(name)),
        false => (path.clone(), Word::new("*")),
    }
}
