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
    let piece = |file: PathBuf, code: String| Piece {
        file,
        first_line: 1,
        content: Content::Code(code),
        caller: Caller::of(step.command),
    };
    if let Some(importer) = step.command.code.as_ref().map(Word::as_str) {
        let module = |path: PathBuf| {
            let text = files.read(step.facts, &path)?;
            Some(piece(path, reachable::when_imported(&text, importer)))
        };
        let mut pieces: Vec<Piece> =
            imports(step, importer).into_iter().filter_map(module).collect();
        // As in `python < job.py`.
        if step.command.code == step.command.stdin && !step.is("ssh") {
            let piped = |path: PathBuf| {
                Some(piece(
                    path.clone(),
                    reachable::when_run(&files.read(step.facts, &path)?, step.command),
                ))
            };
            pieces.extend(
                step.piped_files().into_iter().filter(|path| is_code(path)).filter_map(piped),
            );
        }
        return Some(pieces);
    }
    let script = step
        .command
        .script
        .as_ref()
        .filter(|script| matches!(script.run_as, RunAs::Code | RunAs::Program))?;
    let path = step.path(&script.path).filter(|path| !files::is_installed(step.facts, path))?;
    let text = files.read(step.facts, &path)?;
    let names_interpreter = |name: &str| INTERPRETERS.iter().any(|known| name.starts_with(known));
    let is_code = is_code(&path) || interpreter(&text).is_some_and(names_interpreter);
    (is_code && !is_rehearsed(step, &text))
        .then(|| vec![piece(path, reachable::when_run(&text, step.command))])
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
            if let ["from" | "import", module, ..] = statement
                .split([' ', ','])
                .filter(|word| !word.is_empty())
                .take(2)
                .collect::<Vec<_>>()[..]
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
