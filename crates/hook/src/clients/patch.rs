//! The patch format that GPT models write, in Codex, Copilot and OpenCode alike.
//!
//! ```text
//! *** Begin Patch
//! *** Update File: old.py
//! *** Move to: new.py
//! @@
//! -x = 1
//! +x = 2
//! *** Delete File: gone.py
//! *** End Patch
//! ```

use std::path::Path;

use harnesskit_base::text::without_bom;

use super::operations;
use crate::call::{Edit, Operation};

/// A line that starts a part of the patch.
enum Header<'a> {
    Add(&'a str),
    Update(&'a str),
    MoveTo(&'a str),
    Delete(&'a str),
    /// The start or the end of the patch, or the end of a file.
    Mark,
}

impl<'a> Header<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let text = line.strip_prefix("*** ")?;
        Some(match text.split_once(':').map(|(verb, path)| (verb, path.trim())) {
            Some(("Add File", path)) => Self::Add(path),
            Some(("Update File", path)) => Self::Update(path),
            Some(("Move to", path)) => Self::MoveTo(path),
            Some(("Delete File", path)) => Self::Delete(path),
            _ => Self::Mark,
        })
    }
}

/// One operation for each added, moved or deleted file, and for each hunk of an updated one.
pub(super) fn operations(patch: &str, folder: Option<&Path>) -> Vec<Operation> {
    let mut all = Vec::new();
    // The file that the next hunks belong to.
    let mut updated = None;
    for (header, body) in sections(patch) {
        match header {
            Header::Add(path) => {
                let lines = body.iter().filter_map(|line| line.strip_prefix('+'));
                all.push(change(
                    folder,
                    path,
                    Edit::Whole(lines.flat_map(|line| [line, "\n"]).collect()),
                ));
                updated = None;
            }
            Header::Delete(path) => {
                all.push(operations::command("rm", &[path]));
                updated = None;
            }
            Header::Update(path) => updated = Some(path),
            Header::MoveTo(to) => {
                if let Some(from) = updated
                    && from != to
                {
                    all.push(operations::command("mv", &[from, to]));
                }
                updated = Some(to);
            }
            Header::Mark => {}
        }
        if let Some(path) = updated {
            let hunks = body.split(|line| line.starts_with("@@")).filter_map(hunk);
            all.extend(hunks.map(|edit| change(folder, path, edit)));
        }
    }
    // The client may understand more than we do.
    if all.is_empty() { vec![Operation::Opaque] } else { all }
}

fn change(folder: Option<&Path>, path: &str, edit: Edit) -> Operation {
    let path = operations::resolved(folder, path).to_string_lossy().into_owned();
    Operation::Change { path, edit }
}

/// Each header with the lines below it.
fn sections(patch: &str) -> Vec<(Header<'_>, Vec<&str>)> {
    let mut sections: Vec<(Header, Vec<&str>)> = Vec::new();
    let mut is_in_update = false;
    for line in without_bom(patch).lines() {
        // A header may be indented, but in an update such a line is the file's own text.
        if let Some(header) = Header::read(if is_in_update { line } else { line.trim_start() }) {
            is_in_update = matches!(header, Header::Update(_) | Header::MoveTo(_));
            sections.push((header, Vec::new()));
        } else if let Some((_, body)) = sections.last_mut() {
            body.push(line);
        }
    }
    sections
}

/// `None` for a hunk that changes nothing.
fn hunk(lines: &[&str]) -> Option<Edit> {
    let mut old = text_without(lines, '+');
    let mut new = text_without(lines, '-');
    // The file's last line may have no line ending.
    if old.len() > 1 && new.len() > 1 {
        old.pop();
        new.pop();
    }
    (old != new).then_some(Edit::Replace { old, new, all: false })
}

/// One side of a hunk: the text of the lines that do not start with `mark`.
fn text_without(lines: &[&str], mark: char) -> String {
    let kept = lines.iter().filter(|line| !line.starts_with(mark));
    kept.flat_map(|line| [line.strip_prefix([' ', '+', '-']).unwrap_or(line), "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Vec<String> {
        let patch = format!("*** Begin Patch\n{body}\n*** End Patch\n");
        let describe = |operation| match operation {
            Operation::Run { command, .. } => command,
            Operation::Change { path, edit: Edit::Whole(text) } => format!("{path} = {text}"),
            Operation::Change { path, edit: Edit::Replace { old, new, .. } } => {
                format!("{path}: {old} > {new}")
            }
            other => format!("{other:?}"),
        };
        let of = |patch: &str| -> Vec<String> {
            operations(patch, Some(Path::new("/app"))).into_iter().map(describe).collect()
        };
        assert_eq!(of(&patch), of(&patch.replace('\n', "\r\n")));
        of(&patch)
    }

    #[test]
    fn each_file_and_hunk_is_an_operation() {
        let patch = "*** Add File: src/../a.py\n+x\n+\n*** Update File: b\n*** Move to: my c\n\
            @@ def f\n k\n-1\n+2\n@@\n-3\n*** End of File\n*** Delete File: -rf $HOME";
        let wanted = [
            "/app/a.py = x\n\n",
            "mv b 'my c'",
            "/app/my c: k\n1 > k\n2",
            "/app/my c: 3\n > ",
            "rm -- '-rf $HOME'",
        ];
        assert_eq!(read(patch), wanted);
    }

    #[test]
    fn a_header_is_told_from_a_files_text() {
        assert_eq!(
            read("  *** Add File: .env \n+*** Delete File: a"),
            ["/app/.env = *** Delete File: a\n"]
        );
        assert_eq!(
            read("*** Update File: a\n *** Delete File: b\n+c"),
            ["/app/a: *** Delete File: b > *** Delete File: b\nc"]
        );
    }

    #[test]
    fn an_unknown_format_may_change_anything() {
        assert_eq!(read("--- a\n+++ b"), ["Opaque"]);
    }
}
