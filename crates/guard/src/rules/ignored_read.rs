use harnesskit_project::patterns;

use super::{Hit, Rule, hit};
use crate::step::Step;

pub(super) const RULE: Rule = Rule {
    id: "ignored_read",
    covers: "A Read, or a Grep for lines, of a path that `.claudeignore` lists. Claude Code itself \
        takes no notice of that file.",
    passes: "Shell commands, which mostly use such files without printing them.",
    instead: "Read the source that it was made from, or search it for the lines that you need.",
    catches: &["Read dist/app.js"],
    ignores: &["Read src/app.ts", "node dist/app.js"],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let root = step.is("Read Grep").then(|| &step.facts.project().root)?;
    let lines = step.facts.read(&root.join(".claudeignore"))?;
    let touch = step.touches().first()?;
    let inside = touch.named.strip_prefix(root).ok()?.to_string_lossy();
    // Searching an ignored folder reads the files in it.
    let is_folder =
        step.facts.kind(&touch.path) == Some(crate::FileKind::Folder) && !inside.is_empty();
    patterns::is_ignored(&lines, &format!("{inside}{}", if is_folder { "/_" } else { "" }))
        .then_some(())?;
    hit(format!("would fill the context with {inside}, which .claudeignore lists"))
}
