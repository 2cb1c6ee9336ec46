//! What a few plain programs print.

use crate::text::{file_name, unescape};
use crate::walker::Walker;
use crate::{Args, Word, listed};

impl Walker<'_> {
    /// `None` if only a run could tell.
    pub(crate) fn known_output(
        &mut self,
        index: usize,
        program: &str,
        words: &[Word],
    ) -> Option<Word> {
        let operand = || Args::parse(words, "").operands.first().copied();
        Some(match program {
            "echo" => echo(words),
            "printf" => self.printf(words)?,
            "cat" => match operand() {
                None => self.streams.stdin.as_deref()?.clone(),
                Some(file) if words.len() == 1 => self.file_or_stdin(file)?,
                Some(_) => return None,
            },
            "tee" => self.tee(words)?,
            "curl" | "wget" => return self.download(index, program, words),
            "true" | "false" | ":" | "mkdir" | "exit" => Word::default(),
            "pwd" => line(&self.scope.cwd),
            "realpath" | "readlink" => line(&self.scope.cwd.join(operand()?)),
            "basename" if words.len() == 1 && !words[0].glob => {
                line(&Word::new(file_name(words[0].literal()?)))
            }
            "dirname" => line(&dirname(operand()?)?),
            "which" => line(operand()?),
            "mktemp" => line(&self.temporary_path(words)),
            "git" => line(&self.git_answer(words)?),
            _ => return None,
        })
    }

    fn tee(&mut self, words: &[Word]) -> Option<Word> {
        let text = self.streams.stdin.as_deref()?.clone();
        let args = Args::parse(words, "");
        for file in &args.operands {
            if !self.spend(text.text.len()) {
                return None;
            }
            self.remember_write(&self.scope.cwd.join(file), text.clone(), args.has("-a"));
        }
        Some(text)
    }

    fn printf(&mut self, words: &[Word]) -> Option<Word> {
        let (format, mut values) = Args::leading(words, "").1.split_first()?;
        let format = unescape(format.as_str());
        let mut printed = Word::default();
        while self.spend(format.len()) {
            let mut pieces = format.split('%');
            printed.text.push_str(pieces.next()?);
            for piece in pieces {
                if let Some((value, rest)) = values.split_first() {
                    printed.push(value);
                    values = rest;
                }
                // The first letter ends the conversion, as in `%-8s`.
                if let Some((_, text)) = piece.split_once(char::is_alphabetic) {
                    printed.text.push_str(text);
                }
            }
            if values.is_empty() || !format.contains('%') {
                break;
            }
        }
        Some(printed)
    }

    /// Notes which files a download fills, in case the line goes on to run one.
    fn download(&mut self, index: usize, program: &str, words: &[Word]) -> Option<Word> {
        let names = if program == "curl" { "-o --output" } else { "-O --output-document" };
        let args = Args::parse(words, names);
        let file = match args.value(names) {
            Some(file) => file.clone(),
            None if program == "wget" || args.has("-O --remote-name") => {
                let url = args.operands.iter().find(|word| word.text.contains("://"))?;
                Word::new(file_name(url.as_str()))
            }
            None => return None,
        };
        if file.text == "-" {
            return None;
        }
        self.remember_file(&self.scope.cwd.join(&file), Word::output_of(index));
        Some(Word::default())
    }

    fn temporary_path(&self, words: &[Word]) -> Word {
        let args = Args::parse(words, "-p");
        let name = args.operands.first().map_or(Word::new("tmp.XXXXXX"), |name| Word::clone(name));
        match args.value("-p --tmpdir") {
            Some(folder) => self.scope.cwd.join(folder).join(&name),
            None if args.operands.is_empty() || args.has("-t --tmpdir") => {
                Word::new("/tmp").join(&name)
            }
            None => self.scope.cwd.join(&name),
        }
    }

    fn git_answer(&self, words: &[Word]) -> Option<Word> {
        match Word::joined(words, " ").as_str() {
            "rev-parse --show-toplevel" => {
                let top = self.start.repository.as_ref()?;
                std::path::Path::new(self.scope.cwd.as_str())
                    .starts_with(top)
                    .then(|| Word::new(top))
            }
            "rev-parse --git-dir" => {
                Some(Word::new(format!("{}/.git", self.start.repository.as_ref()?)))
            }
            "branch --show-current"
            | "rev-parse --abbrev-ref HEAD"
            | "symbolic-ref --short HEAD" => Some(Word::new("HEAD")),
            _ => None,
        }
    }
}

/// The word with a line break after it.
fn line(word: &Word) -> Word {
    word.with_text(format!("{}\n", word.text))
}

fn echo(words: &[Word]) -> Word {
    let count = words.iter().take_while(|word| listed("-n -e -E -ne -en", word.as_str())).count();
    let (flags, operands) = words.split_at(count);
    let text = line(&Word::joined(operands, " "));
    let reads_escapes = flags.iter().any(|flag| flag.text.contains('e'));
    if reads_escapes { text.with_text(unescape(&text.text)) } else { text }
}

fn dirname(path: &Word) -> Option<Word> {
    let folder = match path.literal()?.trim_end_matches('/').rsplit_once('/') {
        None => ".",
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
    };
    Some(path.with_text(folder))
}
