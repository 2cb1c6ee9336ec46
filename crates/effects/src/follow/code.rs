//! Python, JavaScript and Ruby files: the one that is run, and the modules that a one-liner imports.

use std::path::{Path, PathBuf};

use harnesskit_shell::{Caller, RunAs, Word};

use super::files::{self, Files};
use super::piece::{Content, Piece};
use super::reachable;
use super::shell_script::{interpreter, is_rehearsed};
use crate::line::Step;
use crate::paths::names;

const EXTENSIONS: &[&str] = &["py", "js", "mjs", "cjs", "ts", "mts", "cts", "rb"];
const INTERPRETERS: &[&str] = &["python", "node", "tsx", "bun", "deno", "ruby", "uv"];

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    if let Some(code) = &step.command.code {
        return Some(of_inline_code(step, files, code.as_str()));
    }
    let script = step.command.script.as_ref()?;
    if !matches!(script.run_as, RunAs::Code | RunAs::Program) {
        return None;
    }
    let path = step.path(&script.path).filter(|path| !files::is_installed(step.facts, path))?;
    let text = files.read(step.facts, &path)?;
    let is_code = is_code(&path) || interpreter(&text).is_some_and(is_interpreter);
    if !is_code || is_rehearsed(step, &text) {
        return None;
    }
    Some(vec![piece(step, path, reachable::when_run(&text, step.command))])
}

/// The modules that `code` imports, and the file that it is piped in from.
fn of_inline_code(step: Step, files: &mut Files, code: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for path in imports(step, code) {
        if let Some(text) = files.read(step.facts, &path) {
            pieces.push(piece(step, path, reachable::when_imported(&text, code)));
        }
    }
    // As in `python < job.py`.
    if step.command.code == step.command.stdin && !step.is("ssh") {
        for path in step.piped_files() {
            if is_code(&path)
                && let Some(text) = files.read(step.facts, &path)
            {
                pieces.push(piece(step, path, reachable::when_run(&text, step.command)));
            }
        }
    }
    pieces
}

fn piece(step: Step, file: PathBuf, code: String) -> Piece {
    Piece { file, first_line: 1, content: Content::Code(code), caller: Caller::of(step.command) }
}

fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.iter().any(|known| program.starts_with(known))
}

fn is_code(path: &Path) -> bool {
    EXTENSIONS.contains(&names::extension(&names::file_name(path)))
}

/// The files that `code` may mean by its imports.
fn imports(step: Step, code: &str) -> Vec<PathBuf> {
    /// Each one costs a look at the disk.
    const MAX_IMPORTS: usize = 12;
    let mut names = Vec::new();
    if step.command.program.starts_with("py") {
        for statement in code.split(['\n', ';']) {
            let mut words = statement.split([' ', ',']).filter(|word| !word.is_empty());
            if let Some("from" | "import") = words.next()
                && let Some(module) = words.next()
            {
                names.push(format!("{}.py", module.replace('.', "/")));
            }
        }
    } else if step.is("node tsx bun deno ruby") {
        for path in code.split(['\'', '"']).filter(|text| text.starts_with("./")) {
            names.extend(["", ".js", ".ts", ".rb"].map(|extension| format!("{path}{extension}")));
        }
        names.retain(|name| {
            is_code(Path::new(name)) && (code.contains("require") || code.contains("import"))
        });
    }
    names.into_iter().take(MAX_IMPORTS).filter_map(|name| step.path(&Word::new(name))).collect()
}
