//! Our marked block in a file that is the user's.

use std::path::Path;

use harnesskit_base::files::FileError;

/// The lines around our part of a file.
pub(crate) struct Marks(&'static str, &'static str);
/// The marks in `CLAUDE.md`.
pub(crate) const MARKDOWN: Marks = Marks("<!-- harnesskit:start -->", "<!-- harnesskit:end -->");
/// The marks in `.claudeignore` and `.gitignore`.
pub(crate) const IGNORE_FILE: Marks = Marks("# harnesskit:start", "# harnesskit:end");

impl Marks {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        text.contains(self.0) || text.contains(self.1)
    }

    /// Whether the block is the first thing in the text.
    pub(crate) fn opens(&self, text: &str) -> bool {
        text.starts_with(self.0)
    }

    /// The lines between the marks.
    pub(crate) fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        text.lines().skip_while(|line| *line != self.0).skip(1).take_while(|line| *line != self.1)
    }

    /// `text` with our block set to `body`, or taken out. `None` if then nothing is left.
    pub(crate) fn set(
        &self,
        path: &Path,
        text: Option<&str>,
        body: Option<&str>,
    ) -> Result<Option<String>, FileError> {
        let old = text.unwrap_or_default();
        let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let block = body.map(|body| {
            format!("{}\n{}\n{}\n", self.0, body.trim(), self.1).replace('\n', newline)
        });
        let line_of = |mark: &str| {
            old.match_indices(mark).map(|(at, _)| at).find(|at| {
                old[..*at].trim_start_matches('\u{feff}').is_empty() || old[..*at].ends_with('\n')
            })
        };
        match (line_of(self.0), line_of(self.1), block) {
            (None, None, None) => Ok(text.map(str::to_owned)),
            (None, None, Some(block)) => {
                Ok(Some(if old.is_empty() { block } else { format!("{old}{newline}{block}") }))
            }
            (Some(start), Some(end), block) if start < end => {
                let after = old[end..].split_once('\n').map_or("", |(_, after)| after);
                let before = &old[..start];
                Ok(Some(match block {
                    Some(block) => format!("{before}{block}{after}"),
                    None if after.is_empty() => {
                        before.strip_suffix(newline).unwrap_or(before).to_owned()
                    }
                    None => format!("{before}{after}"),
                })
                .filter(|left| !left.trim_start_matches('\u{feff}').is_empty()))
            }
            _ => Err(FileError::new(
                path,
                format!(
                    "its lines `{}` and `{}` do not pair up; mend or remove them",
                    self.0, self.1
                ),
            )),
        }
    }
}
