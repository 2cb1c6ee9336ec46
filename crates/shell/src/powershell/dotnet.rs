//! Static members of .NET types, such as `[IO.File]::Delete`.

use super::shell::Shell;
use super::value::{
    Value, Values, derived, is_false, is_true, nth_text, one, text, to_lines, unknown, words,
};
use crate::text::file_name;
use crate::windows::{is_rooted, joined_path, parent};
use crate::{Word, listed};

/// Their static methods only compute.
const PURE_TYPES: &str = "math string regex convert datetime datetimeoffset timespan guid int long \
    double char path encoding utf8encoding bitconverter uri version console enum array stopwatch";

impl Shell<'_, '_> {
    pub(super) fn static_property(&mut self, owner: &str, name: &str) -> Values {
        match (owner, name) {
            ("environment", "currentdirectory") => self.variable("pwd"),
            ("environment", "newline") => one(Word::new("\n")),
            ("path", "directoryseparatorchar") => one(Word::new("/")),
            ("string", "empty") => one(Word::default()),
            _ => unknown(),
        }
    }

    pub(super) fn static_method(&mut self, owner: &str, name: &str, args: &[Values]) -> Values {
        let arg = |index: usize| nth_text(args, index);
        let rest = args.get(1..).unwrap_or_default().concat();
        if let Some(result) = self.file_method(owner, name, args) {
            return result;
        }
        match (owner, name) {
            ("path", "combine" | "join") => {
                let parts: Vec<Word> =
                    words(&args.concat()).iter().map(|part| self.path(part)).collect();
                // A part with a root makes `Combine` forget those before it.
                let root =
                    parts.iter().rposition(|part| name == "combine" && is_rooted(part.as_str()));
                one(joined_path(&parts[root.unwrap_or(0)..]))
            }
            ("path", "getfullpath") => one(self.absolute(&arg(0))),
            ("path", "getdirectoryname") => one(parent(&self.path(&arg(0)))),
            ("path", "getfilename") if arg(0).literal().is_some() => {
                one(Word::new(file_name(self.path(&arg(0)).as_str())))
            }
            ("path", "gettemppath") => {
                one(joined_path(&[self.walker.temp_folder(), Word::default()]))
            }
            ("path", "gettempfilename") => {
                one(self.walker.temp_folder().join(&Word::new("tmpXXXX.tmp")))
            }
            ("fileinfo" | "directoryinfo", "new") => one(self.absolute(&arg(0))),
            ("scriptblock", "create") => vec![Value::Code(arg(0))],
            ("string", "join") => one(self.join(&rest, &arg(0))),
            ("string", "format") => one(self.format(&arg(0), &words(&rest))),
            ("convert", _) => one(derived(&args.concat())),
            ("console", "write" | "writeline") => self.write_to_host(&[arg(0)]),
            ("environment", "getenvironmentvariable") => {
                self.variable(&format!("env:{}", arg(0).text))
            }
            ("environment", "getenvironmentvariables") => self.lower("printenv", &[]),
            ("environment", "setenvironmentvariable") if args.len() == 2 => {
                self.set(&format!("env:{}", arg(0).text), one(arg(1)));
                Vec::new()
            }
            ("environment", "getfolderpath") => one(self.special_folder(&arg(0))),
            ("process", "start") => self.start_program(&arg(0), &arg(1)),
            _ if listed(PURE_TYPES, owner) => unknown(),
            _ => {
                let index =
                    self.walker.record(&format!("[{owner}]::{name}"), &words(&args.concat()));
                one(Word::output_of(index))
            }
        }
    }

    /// `None` unless it is a method that reads or changes files.
    fn file_method(&mut self, owner: &str, name: &str, args: &[Values]) -> Option<Values> {
        let paths: Vec<Word> = args.iter().take(2).map(|arg| self.path(&text(arg))).collect();
        let path = paths.get(..1)?;
        let second = args.get(1).map_or(&[][..], Vec::as_slice);
        let overwrites = args.get(2).is_some_and(|flag| !is_false(flag));
        let operands = match name {
            "copy" | "replace" | "move" => &paths[..],
            _ => path,
        };
        let (command, content) = match (owner, name) {
            (
                "file",
                "readalltext" | "readalllines" | "readlines" | "readallbytes" | "openread"
                | "opentext",
            )
            | ("streamreader", "new") => return Some(self.lower("cat", path)),
            ("file" | "directory", "exists") => return Some(self.lower("test -e", path)),
            (
                "directory",
                "getfiles" | "enumeratefiles" | "getdirectories" | "enumeratedirectories",
            ) => {
                let depth = if args.len() > 2 { "" } else { "-maxdepth 1" };
                let kind = if name.ends_with("files") { "f" } else { "d" };
                let tests = format!("-mindepth 1 {depth} -type {kind} -iname");
                let pattern = paths.get(1).cloned().unwrap_or_else(|| Word::new("*"));
                let tests: Vec<Word> = tests.split_whitespace().map(Word::new).collect();
                return Some(self.lower("find", &[path, &tests, &[pattern]].concat()));
            }
            ("file", "delete") | ("filesystem", "deletefile") => ("rm --", None),
            ("directory", "delete") if is_false(second) => ("rmdir --", None),
            ("directory", "delete") | ("filesystem", "deletedirectory") => ("rm -r --", None),
            ("directory", "createdirectory") => ("mkdir -p --", None),
            ("file", "writealltext") => ("tee", Some(text(second))),
            ("file", "writealllines") => ("tee", Some(to_lines(second))),
            ("file", "appendalltext") => ("tee -a", Some(text(second))),
            ("file", "appendalllines") => ("tee -a", Some(to_lines(second))),
            ("file", "appendtext") => ("tee -a", Some(Word::unknown())),
            ("streamwriter", "new") if is_true(second) => ("tee -a", Some(Word::unknown())),
            ("file", "writeallbytes" | "create" | "createtext" | "openwrite")
            | ("streamwriter", "new") => ("tee", Some(derived(second))),
            ("file", "copy") => (if overwrites { "cp --" } else { "cp -n --" }, None),
            ("file", "replace") => ("mv --", None),
            ("file" | "directory", "move") => (if overwrites { "mv --" } else { "mv -n --" }, None),
            _ => return None,
        };
        // The Recycle Bin keeps what it is sent.
        let recycles =
            args.iter().any(|arg| text(arg).text.eq_ignore_ascii_case("sendtorecyclebin"));
        Some(self.lower_quietly(if recycles { "trash --" } else { command }, operands, content))
    }

    fn special_folder(&self, name: &Word) -> Word {
        let inside = match name.text.to_lowercase().as_str() {
            "userprofile" => return self.walker.home(),
            "desktop" => "Desktop",
            "mydocuments" | "personal" => "Documents",
            "mypictures" => "Pictures",
            "applicationdata" => "AppData/Roaming",
            "localapplicationdata" => "AppData/Local",
            _ => return Word::unknown(),
        };
        self.walker.home().join(&Word::new(inside))
    }
}
