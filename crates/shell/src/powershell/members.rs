//! Properties and methods of strings, files, lists and other objects.

use super::shell::Shell;
use super::value::{Value, Values, derived, is_false, nth_text, one, unknown, words};
use crate::text::file_name;
use crate::windows::{as_path, parent};
use crate::{Word, listed};

/// They give the object again, in the form in which we keep it.
const SAME: &str = "fullname path pspath providerpath source content rawcontent line value id \
    owningprocess processid";

impl Shell<'_, '_> {
    pub(super) fn property(&mut self, targets: &[Value], name: &str) -> Values {
        if listed("count length", name) {
            return unknown();
        }
        targets.iter().flat_map(|target| self.property_of(target, name)).collect()
    }

    fn property_of(&mut self, target: &Value, name: &str) -> Values {
        match target {
            Value::Table(entries) if name == "values" => {
                entries.values().flatten().cloned().collect()
            }
            Value::Table(entries) => entries.get(name).cloned().unwrap_or_else(unknown),
            Value::Type(owner) => self.static_property(owner, name),
            Value::Text(word) => {
                one(self.text_property(word, name).unwrap_or_else(|| derived([target])))
            }
            _ => unknown(),
        }
    }

    fn text_property(&self, word: &Word, name: &str) -> Option<Word> {
        if listed(SAME, name) || (name == "name" && self.lists_working_folder(word)) {
            return Some(word.clone());
        }
        // `"rd /s \".cache\""` asks a string for the property `cache`. That is a slip in the
        // quoting and never meant, so we keep the command that the string begins.
        if word.text.ends_with(" \\") {
            return Some(word.clone());
        }
        if word.glob {
            return None;
        }
        let path = as_path(word);
        let leaf = file_name(path.literal()?);
        match name {
            "name" => Some(Word::new(leaf)),
            "basename" => Some(Word::new(leaf.rsplit_once('.').map_or(leaf, |(stem, _)| stem))),
            "parent" | "directory" | "directoryname" => Some(parent(&path)),
            _ => None,
        }
    }

    /// Whether `word` is a listing in which each file's name is also a path to it.
    fn lists_working_folder(&self, word: &Word) -> bool {
        self.listing_behind(word).is_some_and(|find| {
            find.args.first().is_some_and(|root| root == ".")
                && find.options("-maxdepth").value("-maxdepth").is_some_and(|depth| depth == "1")
        })
    }

    pub(super) fn method(&mut self, targets: &[Value], name: &str, args: &[Values]) -> Values {
        let arg = |index: usize| nth_text(args, index);
        match (name, targets) {
            (_, [Value::Type(owner)]) => self.static_method(owner, name, args),
            ("invoke" | "invokereturnasis", [Value::Block(_) | Value::Code(_)]) => {
                self.invoke_with_values(&targets[0], args.concat())
            }
            ("foreach", _) => {
                self.loop_over(targets, |shell, item| shell.run_blocks(&args.concat(), item))
            }
            ("where", _) => {
                self.run_blocks(&args.concat(), targets.to_vec());
                targets.to_vec()
            }
            ("delete", [Value::Text(_), ..]) => {
                let is_recursive = args.first().is_some_and(|flag| !is_false(flag));
                let command = if is_recursive { "rm -r --" } else { "rm --" };
                self.lower_quietly(command, &self.paths(targets), None)
            }
            ("moveto" | "copyto", [Value::Text(_), ..]) => {
                let operands = [self.paths(targets), vec![self.path(&arg(0))]].concat();
                let command = if name == "moveto" { "mv --" } else { "cp --" };
                self.lower_quietly(command, &operands, None)
            }
            ("kill", [Value::Text(_), ..]) => self.lower_quietly("kill", &words(targets), None),
            ("downloadstring" | "downloaddata" | "getstringasync", _) => {
                self.lower("curl", &[arg(0)])
            }
            ("downloadfile", _) => self.lower("curl -o", &[self.path(&arg(1)), arg(0)]),
            ("tostring" | "toarray" | "getenumerator" | "getnewclosure", _) if args.is_empty() => {
                targets.to_vec()
            }
            ("replace", _) => self.replace(targets, &arg(0), &arg(1)),
            ("split", _) => self.split(targets, &arg(0)),
            ("trim" | "trimend" | "trimstart" | "tolower" | "toupper", _) => {
                let letters: String = args.iter().flatten().map(|arg| arg.word().text).collect();
                words(targets)
                    .iter()
                    .map(|word| Value::Text(reworded(word, name, &letters)))
                    .collect()
            }
            ("substring", _) => one(derived(targets)),
            _ => {
                self.run_blocks(&args.concat(), unknown());
                // It may change anything, so the line must not pass for one that only reads.
                if !is_query(name) {
                    self.walker.record(&format!(".{name}"), &words(&args.concat()));
                }
                unknown()
            }
        }
    }
}

/// Whether the method's name says that it changes nothing outside the script.
fn is_query(method: &str) -> bool {
    let starts = [
        "get",
        "to",
        "is",
        "contains",
        "startswith",
        "endswith",
        "indexof",
        "lastindexof",
        "pad",
        "equals",
        "compare",
        "add",
    ];
    starts.iter().any(|start| method.starts_with(start))
}

/// Applies one of the string methods that trim `letters` or change the case.
fn reworded(word: &Word, method: &str, letters: &str) -> Word {
    let is_cut = |letter: char| {
        if letters.is_empty() { letter.is_whitespace() } else { letters.contains(letter) }
    };
    match (method, word.literal()) {
        ("trim", _) => word.with_text(word.text.trim_matches(is_cut)),
        ("trimend", _) => word.with_text(word.text.trim_end_matches(is_cut)),
        ("trimstart", _) => word.with_text(word.text.trim_start_matches(is_cut)),
        ("tolower", Some(text)) => word.with_text(text.to_lowercase()),
        ("toupper", Some(text)) => word.with_text(text.to_uppercase()),
        _ => word.clone(),
    }
}
