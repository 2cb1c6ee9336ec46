//! What a few plain programs print, and what the line has written to files.

use crate::bash::walk::Walker;
use crate::escapes::unescape;
use crate::word::file_name;
use crate::{Args, Word, listed};

impl Walker<'_> {
    pub(crate) fn remember_file(&mut self, path: &Word, text: Word, append: bool) {
        let known = self.files.entry(path.text.replace("/./", "/")).or_default();
        if !append {
            known.text.clear();
        }
        known.push(&text);
    }

    pub(crate) fn known_file(&mut self, path: &Word) -> Option<Word> {
        let text = self.files.get(&self.scope.cwd.join(path).text.replace("/./", "/"))?.clone();
        self.spend(text.text.len()).then_some(text)
    }

    pub(crate) fn file_or_stdin(&mut self, path: &Word) -> Option<Word> {
        match listed("- /dev/stdin", path.as_str()) {
            true => self.streams.stdin.as_deref().cloned(),
            false => self.known_file(path),
        }
    }

    pub(crate) fn known_output(
        &mut self,
        index: usize,
        program: &str,
        words: &[Word],
    ) -> Option<Word> {
        let line = |word: &Word| word.with_text(format!("{}\n", word.text));
        let operand = || Args::parse(words, "").operands.first().copied();
        Some(match program {
            "echo" => {
                let flags =
                    words.iter().take_while(|w| listed("-n -e -E -ne -en", w.as_str())).count();
                let text = line(&Word::joined(&words[flags..], " "));
                let escapes = words[..flags].iter().any(|flag| flag.text.contains('e'));
                if escapes { text.with_text(unescape(&text.text)) } else { text }
            }
            "printf" => self.printf(words)?,
            "cat" => match operand() {
                None => self.streams.stdin.as_deref()?.clone(),
                Some(file) if words.len() == 1 => self.file_or_stdin(file)?,
                Some(_) => return None,
            },
            "tee" => {
                let (text, args) = (self.streams.stdin.as_deref()?.clone(), Args::parse(words, ""));
                for file in &args.operands {
                    self.spend(text.text.len()).then_some(())?;
                    self.remember_file(&self.scope.cwd.join(file), text.clone(), args.has("-a"));
                }
                text
            }
            "curl" | "wget" => return self.download(index, program, words),
            "true" | "false" | ":" | "mkdir" | "exit" => Word::default(),
            "pwd" => line(&self.scope.cwd),
            "realpath" | "readlink" => line(&self.scope.cwd.join(operand()?)),
            "basename" if words.len() == 1 && !words[0].glob => {
                line(&Word::new(file_name(words[0].literal()?)))
            }
            "dirname" => {
                let path = operand()?;
                let parent = path.literal()?.trim_end_matches('/').rsplit_once('/');
                line(
                    &path
                        .with_text(parent.map_or(".", |(p, _)| if p.is_empty() { "/" } else { p })),
                )
            }
            "which" => line(operand()?),
            "mktemp" => line(&self.temporary_path(words)),
            "git" => line(&self.git_answer(words)?),
            _ => return None,
        })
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
                printed
                    .text
                    .push_str(piece.split_once(char::is_alphabetic).map_or("", |(_, text)| text));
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
        let url = args.operands.iter().find(|word| word.text.contains("://"));
        let by_url = url.filter(|_| program == "wget" || args.has("-O --remote-name"));
        let by_url = by_url.map(|url| Word::new(file_name(url.as_str())));
        let file = args.value(names).cloned().or(by_url).filter(|file| file != "-")?;
        self.remember_file(&self.scope.cwd.join(&file), Word::output_of(index), false);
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
