//! The rules about files, as far as a call shows what it will write.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_effects::FileEffect;
use harnesskit_effects::line::Step;
use harnesskit_hook::Edit;
use harnesskit_project::Project;
use harnesskit_project::config::{CustomRule, Expression};

pub(super) fn changes(rule: &CustomRule, step: Step) -> bool {
    step.effects().iter().filter(|effect| effect.changes_content()).any(|effect| {
        let name = spelling::for_shell(step.facts.project().short(&effect.path));
        (rule.path.is_empty()
            || patterns::selects_by(&rule.path, |glob| reaches(step, effect, glob)))
            && rule.holds_at(&name)
            && rule.content.iter().all(|content| adds(step, effect, content))
            && (!rule.existing || is_committed(rule, step, effect))
    })
}

fn reaches(step: Step, effect: &FileEffect, glob: &str) -> bool {
    let project = step.facts.project();
    let glob = match (glob.strip_prefix("~/"), step.facts.home()) {
        (Some(inside), Some(home)) => spelling::for_shell(&home.join(inside)),
        _ => glob.to_owned(),
    };
    let fixed = project.root.join(glob.split(['*', '?', '[']).next().unwrap_or_default());
    let removes_folder =
        glob.contains('/') && step.facts.kind(&fixed).is_some() && effect.reaches(&fixed.join("_"));
    removes_folder || covers(project, &glob, &effect.path) || covers(project, &glob, &effect.named)
}

/// Outside the project, only an absolute glob covers a path.
fn covers(project: &Project, glob: &str, path: &Path) -> bool {
    let path = project.short(path);
    (path.is_relative() || glob.starts_with('/'))
        && patterns::covers(glob, spelling::for_shell(path).trim_start_matches('/'))
}

fn adds(step: Step, effect: &FileEffect, content: &Expression) -> bool {
    match effect.edit.as_deref() {
        Some(Edit::Replace { old, new, .. }) => content.is_added(old, new),
        Some(Edit::Whole(new)) if effect.appends => content.is_in(new),
        Some(Edit::Whole(new)) => {
            content.is_in(new)
                && content.is_added(&step.facts.read(&effect.path).unwrap_or_default(), new)
        }
        None => false,
    }
}

/// Whether HEAD has a file there that the rule is about.
fn is_committed(rule: &CustomRule, step: Step, effect: &FileEffect) -> bool {
    let project = step.facts.project();
    let path = &effect.path;
    let Some(repo) = step.facts.repo(path) else { return false };
    let folder = if effect.is_pattern { path.parent().unwrap_or(path) } else { path };
    let place =
        spelling::for_shell(&Path::new(".").join(folder.strip_prefix(&repo.top).unwrap_or(folder)));
    let args = ["--literal-pathspecs", "ls-tree", "-rz", "--name-only", "HEAD", "--", &place];
    let Ok(listed) = step.facts.git(&repo, &args) else { return false };
    listed.split_terminator('\0').map(|name| repo.top.join(name)).any(|file| {
        let name = spelling::for_shell(project.short(&file));
        (file == *path || effect.reaches(&file))
            && patterns::selects(&rule.path, &name)
            && rule.holds_at(&name)
    })
}
