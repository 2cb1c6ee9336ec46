//! Reading a file that `.claudeignore` lists.

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_effects::facts::FileKind;
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule, hit};

pub(super) const RULE: Rule = Rule {
    id: "ignored_read",
    actions: [Action::Block, Action::Warn, Action::Pass],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "A Read, or a Grep for lines, of a path that `.claudeignore` lists. Claude Code itself \
        takes no notice of that file.",
    passes: "Shell commands, which mostly use such files without printing them.",
    instead: "Read the source that it was made from, or search it for the lines that you need.",
    catches: &["Read dist/app.js"],
    ignores: &["Read src/app.ts", "node dist/app.js"],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    if !step.shows_file() {
        return None;
    }
    let root = &step.facts.project().root;
    let lines = step.facts.read(&root.join(".claudeignore"))?;
    let effect = step.effects().first()?;
    let inside = spelling::for_shell(effect.named.strip_prefix(root).ok()?);
    // Searching an ignored folder reads the files in it.
    let is_folder = step.facts.kind(&effect.path) == Some(FileKind::Folder) && !inside.is_empty();
    let file = if is_folder { format!("{inside}/_") } else { inside.clone() };
    if patterns::is_ignored(&lines, &file) {
        return hit(format!("would fill the context with {inside}, which .claudeignore lists"));
    }
    None
}
