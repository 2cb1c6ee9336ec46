//! The built-in commands that work on files, lowered to POSIX commands.

use super::words::switches_and_operands;
use crate::text::file_name;
use crate::walker::Walker;
use crate::windows::{as_path, is_null_device, joined_path, parent};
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
                for path in &paths {
                    self.delete(path, has("s"));
                }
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
            ("dir", []) => self.dir(&[Word::new(".")], &switches),
            ("dir", _) => self.dir(&paths, &switches),
            // With the wrong number of arguments they do nothing.
            _ => self.run_lowered(":", &[]),
        })
    }

    fn dir(&mut self, paths: &[Word], switches: &[String]) -> Word {
        let has = |switch: &str| switches.iter().any(|given| given == switch);
        let depth = if has("s") { "" } else { "-maxdepth 1" };
        let kind = if has("ad") {
            "-type d"
        } else if has("a-d") {
            "-type f"
        } else {
            ""
        };
        let tests = format!("-mindepth 1 {depth} {kind}");
        // `dir /s /ad name` looks for that name in every folder.
        let plain_name = if has("s") && has("ad") { PlainName::Pattern } else { PlainName::Folder };
        let mut listings = Vec::new();
        for path in paths {
            let (folder, name) = folder_and_pattern(path, plain_name);
            listings.push(self.search(&folder, &tests, &name, ""));
        }
        Word::joined(&listings, "\n")
    }

    /// `del` takes a folder for all the files in it, and with `/s` a name for that name at any depth.
    fn delete(&mut self, path: &Word, in_subfolders: bool) {
        let (folder, name) = folder_and_pattern(path, PlainName::Folder);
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

/// What a name without a wildcard or an extension is taken for.
#[derive(Clone, Copy, PartialEq)]
enum PlainName {
    Folder,
    Pattern,
}

/// The folder to look in, and the pattern for the names in it.
fn folder_and_pattern(path: &Word, plain_name: PlainName) -> (Word, Word) {
    let name = file_name(path.as_str());
    let has_extension = name.trim_start_matches('.').contains('.')
        || listed(".env .ds_store", &name.to_lowercase());
    let is_pattern =
        path.glob || has_extension || (plain_name == PlainName::Pattern && name != ".");
    if is_pattern && !path.text.ends_with('/') {
        (parent(path), Word::new(name))
    } else {
        (path.clone(), Word::new("*"))
    }
}
