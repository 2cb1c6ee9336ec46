//! The programs that come with Windows, lowered to the POSIX commands with the same effect.

use super::command_line::split_arguments;
use super::paths::{as_path, device, joined_path};
use crate::bash::walk::Walker;
use crate::{Word, listed};

/// Arguments in the style of Windows: switches such as `/MIR` and `/FS:NTFS`, and operands.
struct Switches<'w>(&'w [Word]);

impl Switches<'_> {
    /// The name in lower case. Git Bash users double the slash, and `/a/b` is a path.
    fn name(word: &Word) -> Option<String> {
        let name = word.text.strip_prefix(['/', '-'])?.trim_start_matches('/').split(':').next()?;
        (!name.is_empty() && !name.contains(['/', '\\', '.', '*'])).then(|| name.to_lowercase())
    }

    fn has(&self, names: &str) -> bool {
        self.0.iter().filter_map(Self::name).any(|name| listed(names, &name))
    }

    /// The words before the first switch, or after this one and before the next.
    fn after(&self, switch: &str) -> Vec<Word> {
        let (mut current, mut found) = (String::new(), Vec::new());
        for word in self.0 {
            match Self::name(word) {
                Some(name) => current = name,
                None if current == switch => found.push(word.clone()),
                None => {}
            }
        }
        found
    }

    fn operands(&self) -> Vec<Word> {
        self.0.iter().filter(|word| Self::name(word).is_none()).cloned().collect()
    }
}

impl Walker<'_> {
    /// `None`, with nothing recorded, if `program` is none of them.
    pub(crate) fn windows_program(&mut self, program: &str, words: &[Word]) -> Option<Word> {
        let args = Switches(words);
        let paths =
            || args.operands().iter().map(|word| as_path(word).as_glob()).collect::<Vec<_>>();
        if args.has("?") {
            return None;
        }
        Some(match program {
            "robocopy" => self.robocopy(&args)?,
            "xcopy" if !args.has("l") => {
                self.run_lowered(if args.has("s e") { "cp -r --" } else { "cp --" }, &paths())
            }
            "taskkill" => self.taskkill(&args),
            "tasklist" => self.run_lowered("ps -A", &[]),
            "format" => {
                let drive = args
                    .operands()
                    .into_iter()
                    .find(|it| it.text.contains(':') || it.starts_unknown())?;
                self.run_lowered("mkfs", &[device(&drive)])
            }
            "diskpart" => {
                let script = match args.after("s").first() {
                    Some(file) => self.known_file(&as_path(file))?,
                    None => self.streams.stdin.as_deref()?.clone(),
                };
                script
                    .text
                    .to_lowercase()
                    .split_whitespace()
                    .find(|word| listed("clean format delete", word))?;
                self.run_lowered("wipefs -a", &[device(&Word::unknown())])
            }
            "findstr" => {
                let phrases = words.iter().filter(|it| it.text.to_lowercase().starts_with("/c:"));
                let mut operands: Vec<Word> =
                    phrases.take(1).map(|it| Word::new(&it.text[3..])).collect();
                let patterns = usize::from(operands.is_empty());
                operands.extend(args.operands().into_iter().take(patterns));
                operands.extend(paths().into_iter().skip(patterns));
                let lists = if args.has("m") { "-l" } else { "" };
                self.run_lowered(
                    &format!("grep {lists} {} --", if args.has("s") { "-r" } else { "" }),
                    &operands,
                )
            }
            "where" => self.run_lowered("which", &args.operands()),
            "timeout" if args.has("t nobreak") || words.len() == 1 => {
                self.run_lowered("sleep", &args.operands())
            }
            "runas" => {
                let command = split_arguments(args.operands().last()?.as_str());
                self.run_lowered("sudo", &command)
            }
            _ => return None,
        })
    }

    fn robocopy(&mut self, args: &Switches) -> Option<Word> {
        let operands = args.after("");
        let [source, target] = [operands.first()?, operands.get(1)?].map(as_path);
        if args.has("l") {
            return Some(self.run_lowered("ls", &[source, target]));
        }
        let mut words: Vec<Word> = Vec::new();
        for name in [args.after("xd"), args.after("xf")].concat() {
            words.extend([Word::new("--exclude"), as_path(&name)]);
        }
        let contents = |folder: &Word, name: &Word| joined_path(&[folder.clone(), name.as_glob()]);
        let sources: Vec<Word> = match &operands[2..] {
            [] => vec![contents(&source, &Word::default())],
            names => names.iter().map(|name| contents(&source, name)).collect(),
        };
        words.extend(sources.into_iter().chain([contents(&target, &Word::default())]));
        let deletes = if args.has("mir purge") { "--delete" } else { "" };
        let moves = if args.has("mov move") { "--remove-source-files" } else { "" };
        Some(self.run_lowered(&format!("rsync -a {deletes} {moves}"), &words))
    }

    fn taskkill(&mut self, args: &Switches) -> Word {
        let mut names = args.after("im");
        for filter in args.after("fi") {
            let lower = filter.text.to_lowercase();
            names.extend(lower.strip_prefix("imagename eq ").map(Word::new));
        }
        let picks_one = |filter: &Word| {
            ["windowtitle", "pid"].iter().any(|key| filter.text.to_lowercase().starts_with(key))
        };
        if args.after("fi").iter().any(picks_one) {
            names.clear();
        }
        for name in &names {
            self.run_lowered("pkill", &[process_pattern(name)]);
        }
        let ids = args.after("pid");
        if !ids.is_empty() || names.is_empty() {
            self.run_lowered("kill", &if ids.is_empty() { vec![Word::unknown()] } else { ids });
        }
        Word::default()
    }
}

/// A process's name, which may have wildcards, as `pkill` takes it.
pub(crate) fn process_pattern(name: &Word) -> Word {
    let is_program = name.text.to_lowercase().ends_with(".exe");
    match name.text[..name.text.len() - if is_program { 4 } else { 0 }].trim_matches('*') {
        "" => Word::new("."),
        stem => Word::new(stem.replace('*', ".*")),
    }
}
