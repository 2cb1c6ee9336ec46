//! The programs that come with Windows, lowered to the POSIX commands with the same effect.

use super::command_line::split_arguments;
use super::paths::{as_path, device, has_extension, joined_path};
use crate::walker::Walker;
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
        let mut current = String::new();
        let mut found = Vec::new();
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

    /// The operands as paths, whose wildcards the program expands.
    fn paths(&self) -> Vec<Word> {
        self.operands().iter().map(|word| as_path(word).as_glob()).collect()
    }
}

impl Walker<'_> {
    /// `None`, with nothing recorded, if `program` is none of them.
    pub(crate) fn windows_program(&mut self, program: &str, words: &[Word]) -> Option<Word> {
        let args = Switches(words);

        if args.has("?") {
            return None;
        }
        Some(match program {
            "robocopy" => self.robocopy(&args)?,
            "xcopy" if !args.has("l") => {
                self.run_lowered(if args.has("s e") { "cp -r --" } else { "cp --" }, &args.paths())
            }
            "taskkill" => self.taskkill(&args),
            "tasklist" => self.run_lowered("ps -A", &[]),
            "format" => {
                let drive = args
                    .operands()
                    .into_iter()
                    .find(|word| word.text.contains(':') || word.starts_unknown())?;
                self.run_lowered("mkfs", &[device(&drive)])
            }
            "diskpart" => self.diskpart(&args)?,
            "findstr" => self.findstr(&args),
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

    /// `None` unless its script is known, and erases something.
    fn diskpart(&mut self, args: &Switches) -> Option<Word> {
        let script = match args.after("s").first() {
            Some(file) => self.known_file(&as_path(file))?,
            None => self.streams.stdin.as_deref()?.clone(),
        };
        let script = script.text.to_lowercase();
        if !script.split_whitespace().any(|word| listed("clean format delete", word)) {
            return None;
        }
        Some(self.run_lowered("wipefs -a", &[device(&Word::unknown())]))
    }

    fn findstr(&mut self, args: &Switches) -> Word {
        let mut operands = args.paths();
        // The pattern is given as `/c:phrase`, or else it is the first operand, and no path.
        if let Some(phrase) = args.0.iter().find(|word| word.text.to_lowercase().starts_with("/c:"))
        {
            operands.insert(0, Word::new(&phrase.text["/c:".len()..]));
        } else if let Some(pattern) = args.operands().into_iter().next() {
            operands[0] = pattern;
        }
        let lists = if args.has("m") { "-l" } else { "" };
        let recurses = if args.has("s") { "-r" } else { "" };
        self.run_lowered(&format!("grep {lists} {recurses} --"), &operands)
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
            if let Some(name) = lower.strip_prefix("imagename eq ") {
                names.push(Word::new(name));
            }
        }
        if args.after("fi").iter().any(picks_one_process) {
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

/// Whether a filter of `taskkill` narrows it from all processes of a name to one.
fn picks_one_process(filter: &Word) -> bool {
    let filter = filter.text.to_lowercase();
    filter.starts_with("windowtitle") || filter.starts_with("pid")
}

/// A process's name, which may have wildcards, as `pkill` takes it.
pub(crate) fn process_pattern(name: &Word) -> Word {
    let mut name = name.as_str();
    if has_extension(name, &[".exe"]) {
        name = &name[..name.len() - ".exe".len()];
    }
    match name.trim_matches('*') {
        "" => Word::new("."),
        stem => Word::new(stem.replace('*', ".*")),
    }
}
