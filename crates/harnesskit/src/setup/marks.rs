//! Our marked block in a file that is the user's.

use std::path::Path;

use harnesskit_base::files::FileError;
use harnesskit_base::text;

/// The lines around our part of a file.
pub(crate) struct Marks {
    start: &'static str,
    end: &'static str,
}
/// The marks in `CLAUDE.md`.
pub(crate) const MARKDOWN: Marks =
    Marks { start: "<!-- harnesskit:start -->", end: "<!-- harnesskit:end -->" };
/// The marks in `.claudeignore` and `.gitignore`.
pub(crate) const IGNORE_FILE: Marks =
    Marks { start: "# harnesskit:start", end: "# harnesskit:end" };

impl Marks {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        text.contains(self.start) || text.contains(self.end)
    }

    /// Whether the block is the first thing in the text.
    pub(crate) fn opens(&self, text: &str) -> bool {
        text.starts_with(self.start)
    }

    /// The lines between the marks.
    pub(crate) fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        text.lines()
            .skip_while(|line| *line != self.start)
            .skip(1)
            .take_while(|line| *line != self.end)
    }

    /// `text` with our block set to `body`, or taken out. `None` if then nothing is left.
    pub(crate) fn set(
        &self,
        path: &Path,
        text: Option<&str>,
        body: Option<&str>,
    ) -> Result<Option<String>, FileError> {
        let old = text.unwrap_or("");
        let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let block = body.map(|body| {
            format!("{}\n{}\n{}\n", self.start, body.trim(), self.end).replace('\n', newline)
        });
        match (find_line(old, self.start), find_line(old, self.end)) {
            (None, None) => Ok(match block {
                Some(block) if old.is_empty() => Some(block),
                Some(block) => Some(format!("{old}{newline}{block}")),
                None => text.map(str::to_owned),
            }),
            (Some(start), Some(end)) if start < end => {
                let before = &old[..start];
                let after = old[end..].split_once('\n').map_or("", |(_, after)| after);
                let new = match block {
                    Some(block) => format!("{before}{block}{after}"),
                    // The blank line that was added in front of the block goes too.
                    None if after.is_empty() => {
                        before.strip_suffix(newline).unwrap_or(before).to_owned()
                    }
                    None => format!("{before}{after}"),
                };
                Ok(if is_empty(&new) { None } else { Some(new) })
            }
            _ => {
                let Self { start, end } = self;
                let cause =
                    format!("its lines `{start}` and `{end}` do not pair up; mend or remove them");
                Err(FileError::new(path, cause))
            }
        }
    }
}

/// Where the first line that starts with `mark` begins.
fn find_line(text: &str, mark: &str) -> Option<usize> {
    let mut places = text.match_indices(mark).map(|(at, _)| at);
    places.find(|&at| is_empty(&text[..at]) || text[..at].ends_with('\n'))
}

/// A BOM alone is no text.
fn is_empty(text: &str) -> bool {
    text::without_bom(text).is_empty()
}
