//! The aliases in the user's start-up files. The client expands them, and a hook sees the line before that.
//!
//! The files are only read, so an alias counts whatever condition stands around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use harnesskit_base::{Environment, files, text};

const BASH_FILES: [&str; 3] = [".bash_profile", ".bashrc", ".bash_aliases"];
const ZSH_FILES: [&str; 2] = [".zshenv", ".zshrc"];
/// A larger file is a program, such as nvm's.
const MAX_BYTES: u64 = 64 << 10;
const MAX_FILES: usize = 64;

/// The text that the user's shell puts in place of this name.
pub fn lookup(name: &str) -> Option<String> {
    static ALL: OnceLock<BTreeMap<String, String>> = OnceLock::new();
    ALL.get_or_init(|| load(Environment::Process).unwrap_or_default()).get(name).cloned()
}

/// The aliases that a start-up file with this text sets, for the fuzzer.
#[cfg(fuzzing)]
pub fn of_text(text: &str) -> BTreeMap<String, String> {
    let mut reader = Reader { home: "/no/home".into(), ..Reader::default() };
    reader.read_text(text);
    reader.aliases
}

#[derive(Default)]
struct Reader {
    home: PathBuf,
    aliases: BTreeMap<String, String>,
    /// What the files have set so far. The variable of a loop has all of its values.
    variables: BTreeMap<String, Vec<String>>,
    seen: Vec<PathBuf>,
}

fn load(environment: Environment) -> Option<BTreeMap<String, String>> {
    let home = environment.home()?;
    let zsh_folder = environment.path("ZDOTDIR").unwrap_or(home.clone());
    let bash = BASH_FILES.map(|name| home.join(name));
    let zsh = ZSH_FILES.map(|name| zsh_folder.join(name));
    let files = match environment.text("SHELL") {
        Some(shell) if shell.ends_with("bash") => bash.to_vec(),
        Some(shell) if shell.ends_with("zsh") => zsh.to_vec(),
        _ => [&bash[..], &zsh].concat(),
    };
    let mut reader = Reader { home, ..Reader::default() };
    for file in files {
        reader.read(&file);
    }
    Some(reader.aliases)
}

fn is_small(file: &Path) -> bool {
    std::fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES)
}

/// Splits `${NAME}rest`, `$NAME/rest` or `~rest` into the variable's name and the rest.
fn leading_variable(word: &str) -> Option<(&str, &str)> {
    if let Some(braced) = word.strip_prefix("${") {
        return Some(braced.rsplit_once('}').unwrap_or((braced, "")));
    }
    if let Some(bare) = word.strip_prefix('$') {
        return Some(bare.split_at(bare.find('/').unwrap_or(bare.len())));
    }
    Some(("HOME", word.strip_prefix('~')?))
}

/// The names in `folder` that fit the glob `start*end`, in order.
fn names_matching(folder: &str, start: &str, end: &str) -> BTreeSet<String> {
    files::entries_in(Path::new(folder))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(start) && name.ends_with(end))
        .collect()
}

impl Reader {
    fn read(&mut self, file: &Path) {
        if self.seen.len() >= MAX_FILES
            || self.seen.iter().any(|seen| seen == file)
            || !is_small(file)
        {
            return;
        }
        self.seen.push(file.to_owned());
        let Ok(bytes) = std::fs::read(file) else { return };
        self.read_text(&String::from_utf8_lossy(&bytes));
    }

    fn read_text(&mut self, text: &str) {
        let text = text.replace("\\\n", "");
        self.read_oh_my_zsh(&text);
        for line in text::without_bom(&text).lines().map(str::trim) {
            let sets_a_path = line.contains('=') && (line.contains("HOME") || line.contains("~/"));
            let is_of_interest =
                ["alias ", "source ", ". ", "for "].iter().any(|word| line.contains(word));
            if !(is_of_interest || sets_a_path) || line.starts_with('#') {
                continue;
            }
            for (command, _) in harnesskit_shell::split(line) {
                if let Some(words) = shlex::split(command) {
                    self.interpret(&words);
                }
            }
        }
    }

    fn interpret(&mut self, words: &[String]) {
        let mut words = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| ["then", "else", "do", "{"].contains(word));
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
            Some("source" | ".") => self.read_all(words.next().unwrap_or_default()),
            Some("for") => {
                let name = words.next().unwrap_or_default().to_owned();
                self.variables.insert(name, words.skip(1).map(str::to_owned).collect());
            }
            Some(first) => {
                let word = if first == "export" { words.next() } else { Some(first) };
                if let Some((name, value)) = word.and_then(|word| word.split_once('=')) {
                    self.variables.insert(name.to_owned(), self.expanded(value));
                }
            }
            None => {}
        }
    }

    /// The word with the variable at its start filled in.
    fn expanded(&self, word: &str) -> Vec<String> {
        let Some((name, rest)) = leading_variable(word) else { return vec![word.to_owned()] };
        let starts = if let Some((_, default)) = name.split_once(":-") {
            self.expanded(default)
        } else if name == "HOME" {
            vec![self.home.to_string_lossy().into_owned()]
        } else {
            // A variable that the files have not set leads to no file.
            self.variables.get(name).cloned().unwrap_or_default()
        };
        starts.into_iter().map(|start| start + rest).collect()
    }

    /// Reads the files that a word names. Its last part may be a glob, or a list in braces.
    fn read_all(&mut self, word: &str) {
        let paths: Vec<String> =
            self.expanded(word).iter().flat_map(|once| self.expanded(once)).collect();
        for path in paths {
            let Some((folder, name)) = path.rsplit_once('/') else { continue };
            if let Some((start, rest)) = name.split_once('{')
                && let Some((list, end)) = rest.split_once('}')
            {
                for item in list.split(',') {
                    self.read(Path::new(&format!("{folder}/{start}{item}{end}")));
                }
            } else if let Some((start, end)) = name.split_once('*') {
                for name in names_matching(folder, start, end) {
                    self.read(&Path::new(folder).join(name));
                }
            } else {
                self.read(Path::new(&path));
            }
        }
    }

    /// Oh My Zsh loads the plugins that a list names. Its `git` has `gpf!`, `grhh` and their kin.
    fn read_oh_my_zsh(&mut self, text: &str) {
        let from_list =
            text.split_once("\nplugins=(").map(|(_, rest)| rest).or(text.strip_prefix("plugins=("));
        let list = from_list.and_then(|rest| rest.split(')').next()).unwrap_or("");
        for name in list.split_whitespace() {
            self.read_all(&format!("~/.oh-my-zsh/plugins/{name}/{name}.plugin.zsh"));
        }
        if text.contains("oh-my-zsh.sh") {
            self.read_all("~/.oh-my-zsh/custom/*.zsh");
        }
    }
}
