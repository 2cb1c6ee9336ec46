//! The aliases in the user's start-up files. The client expands them, and a hook sees the line before that.
//!
//! The files are only read, so an alias counts whatever condition stands around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use harnesskit_base::Environment;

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
    /// What the files have set so far. The variable of a loop has all of its values.
    variables: BTreeMap<String, Vec<String>>,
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
    let mut reader =
        Reader { home, aliases: BTreeMap::new(), variables: BTreeMap::new(), seen: Vec::new() };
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
        let text = String::from_utf8_lossy(&bytes).replace("\\\n", "");
        self.read_oh_my_zsh(&text);
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            let sets_a_path = line.contains('=') && (line.contains("HOME") || line.contains("~/"));
            let is_of_interest =
                ["alias ", "source ", ". ", "for "].iter().any(|word| line.contains(word));
            if !(is_of_interest || sets_a_path) || line.starts_with('#') {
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
            Some("source" | ".") => self.read_all(words.next().unwrap_or_default()),
            Some("for") => {
                let name = words.next().unwrap_or_default().to_owned();
                self.variables.insert(name, words.skip(1).map(str::to_owned).collect());
            }
            Some(first) => {
                let word = if first == "export" { words.next() } else { Some(first) };
                if let Some((name, value)) = word.and_then(|it| it.split_once('=')) {
                    self.variables.insert(name.to_owned(), self.expanded(value));
                }
            }
            None => {}
        }
    }

    /// The word with the variable at its start filled in.
    fn expanded(&self, word: &str) -> Vec<String> {
        let (name, rest) =
            match (word.strip_prefix("${"), word.strip_prefix('$'), word.strip_prefix('~')) {
                (Some(braced), ..) => braced.rsplit_once('}').unwrap_or((braced, "")),
                (_, Some(bare), _) => bare.split_at(bare.find('/').unwrap_or(bare.len())),
                (.., Some(rest)) => ("HOME", rest),
                _ => return vec![word.to_owned()],
            };
        let starts = match (name.split_once(":-"), self.variables.get(name)) {
            (Some((_, default)), _) => self.expanded(default),
            _ if name == "HOME" => vec![self.home.to_string_lossy().into_owned()],
            (_, values) => values.cloned().unwrap_or_default(),
        };
        starts.into_iter().map(|start| start + rest).collect()
    }

    /// Reads the files that a word names. Its last part may be a glob, or a list in braces.
    fn read_all(&mut self, word: &str) {
        let paths: Vec<String> =
            self.expanded(word).iter().flat_map(|it| self.expanded(it)).collect();
        for path in paths {
            let Some((folder, name)) = path.rsplit_once('/') else { continue };
            if let Some((start, (list, end))) =
                name.split_once('{').and_then(|it| Some((it.0, it.1.split_once('}')?)))
            {
                for item in list.split(',') {
                    self.read(Path::new(&format!("{folder}/{start}{item}{end}")));
                }
            } else if let Some((start, end)) = name.split_once('*') {
                let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
                let fits = |name: &String| name.starts_with(start) && name.ends_with(end);
                let names: BTreeSet<String> = entries
                    .filter_map(|it| it.file_name().into_string().ok())
                    .filter(fits)
                    .collect();
                for name in names {
                    self.read(&Path::new(folder).join(name));
                }
            } else {
                self.read(Path::new(&path));
            }
        }
    }

    /// Oh My Zsh loads the plugins that a list names. Its `git` has `gpf!`, `grhh` and their kin.
    fn read_oh_my_zsh(&mut self, text: &str) {
        let list = text.split_once("\nplugins=(").map(|it| it.1).or(text.strip_prefix("plugins=("));
        for name in list.and_then(|it| it.split(')').next()).unwrap_or_default().split_whitespace()
        {
            self.read_all(&format!("~/.oh-my-zsh/plugins/{name}/{name}.plugin.zsh"));
        }
        if text.contains("oh-my-zsh.sh") {
            self.read_all("~/.oh-my-zsh/custom/*.zsh");
        }
    }
}
