//! The aliases in the user's start-up files. The client expands them, and a hook sees the line before that.
//!
//! The files are only read, so an alias counts whatever condition stands around it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use harnesskit_hook::Environment;

const BASH_FILES: [&str; 3] = [".bash_profile", ".bashrc", ".bash_aliases"];
const ZSH_FILES: [&str; 2] = [".zshenv", ".zshrc"];
/// A larger file is a program, such as nvm's.
const MAX_BYTES: u64 = 64 << 10;
const MAX_FILES: usize = 64;

/// The text that the user's shell puts in place of this name.
pub(crate) fn lookup(name: &str) -> Option<String> {
    static ALL: OnceLock<BTreeMap<String, String>> = OnceLock::new();
    ALL.get_or_init(|| load(Environment::Process).unwrap_or_default()).get(name).cloned()
}

struct Reader {
    home: PathBuf,
    aliases: BTreeMap<String, String>,
    seen: Vec<PathBuf>,
}

fn load(environment: Environment) -> Option<BTreeMap<String, String>> {
    let home = environment.home()?;
    let zsh_folder = environment.path("ZDOTDIR").unwrap_or(home.clone());
    let (bash, zsh) = (BASH_FILES.map(|it| home.join(it)), ZSH_FILES.map(|it| zsh_folder.join(it)));
    let files = match environment.text("SHELL") {
        Some(shell) if shell.ends_with("bash") => bash.to_vec(),
        Some(shell) if shell.ends_with("zsh") => zsh.to_vec(),
        _ => [&bash[..], &zsh].concat(),
    };
    let mut reader = Reader { home, aliases: BTreeMap::new(), seen: Vec::new() };
    for file in files {
        reader.read(&file);
    }
    Some(reader.aliases)
}

impl Reader {
    fn read(&mut self, file: &Path) {
        let is_small =
            || std::fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES);
        if self.seen.len() >= MAX_FILES || self.seen.iter().any(|it| it == file) || !is_small() {
            return;
        }
        self.seen.push(file.to_owned());
        let bytes = std::fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        self.read_oh_my_zsh(&text);
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            let is_of_interest = ["alias ", "source ", ". "].iter().any(|word| line.contains(word));
            if !is_of_interest || line.starts_with('#') {
                continue;
            }
            for (command, _) in harnesskit_shell::split(line) {
                self.take_in(&shlex::split(command).unwrap_or_default());
            }
        }
    }

    fn take_in(&mut self, words: &[String]) {
        let mut words = words
            .iter()
            .map(String::as_str)
            .skip_while(|it| ["then", "else", "do", "{"].contains(it));
        match words.next() {
            Some("alias") => {
                let pairs = words.filter_map(|word| word.split_once('='));
                self.aliases.extend(pairs.map(|(name, text)| (name.to_owned(), text.to_owned())));
            }
            Some("unalias") => {
                for name in words {
                    self.aliases.remove(name);
                }
            }
            Some("source" | ".") => {
                let path = words.next().unwrap_or_default();
                let in_home =
                    ["~/", "$HOME/", "${HOME}/"].iter().find_map(|it| path.strip_prefix(it));
                if in_home.is_some() || path.starts_with('/') {
                    self.read(&self.home.join(in_home.unwrap_or(path)));
                }
            }
            _ => {}
        }
    }

    /// Oh My Zsh loads the plugins that a list names. Its `git` has `gpf!`, `grhh` and their kin.
    fn read_oh_my_zsh(&mut self, text: &str) {
        let Some((_, rest)) =
            text.split_once("\nplugins=(").or(text.strip_prefix("plugins=(").map(|it| ("", it)))
        else {
            return;
        };
        let folder = self.home.join(".oh-my-zsh");
        for name in rest.split(')').next().unwrap_or_default().split_whitespace() {
            self.read(&folder.join(format!("plugins/{name}/{name}.plugin.zsh")));
        }
        self.read(&folder.join("custom/aliases.zsh"));
    }
}
