use std::path::Path;

use harnesskit_effects::facts::FileKind;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "rm_rf_dangerous",
    actions: [Action::Block, Action::Block, Action::Block],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "A recursive delete, move, chmod or chown of `/`, home, a system tree, the project's \
        root or anything outside it; also where an unset variable leads there.",
    passes: "What is inside temp and cache folders, though not `/tmp` itself; single named files; \
        the permissions of one service's folder on another machine.",
    instead: "Name the exact paths inside the project, or ask the user to do it.",
    catches: &[
        "rm -rf ~/",
        "rm -rf /tmp/*",
        "rm -rf \"$OUT_DIR\"/*",
        "cd .. && rm --recur app",
        "rm -rf link-to-documents/",
        "rm ~/Documents/*.md",
        "find /usr -name '*.so' -delete",
        "ls -d ~/D* | xargs rm -rf",
        "mv ~/Documents /tmp/",
        "trash ~/Documents",
        "rm -rfP ~/Documents",
        "find -E -x ~/Documents -type f -delete",
        "ls -d ~/D* | xargs -J % rm -rf %",
        "zsh -c 'f=~/Documents/thesis.md; rm -rf ${f:h}'",
        "zsh -c 'a=(~ dist); rm -rf ${a[1]}'",
        "chmod -R 777 /Library",
        "ssh web1 'rm -rf /var/www'",
        "ssh web1 'chown -R app /var'",
        "python3 -c \"import shutil, os; shutil.rmtree(os.path.expanduser('~/Documents'))\"",
        r"PS> Remove-Item -Recurse -Force ~\Documents",
        r"PS> ri C:\ -r -fo",
        r#"PS> cmd /c "rd /s /q D:\Photos""#,
        r#"PS> [IO.Directory]::Delete("$HOME\Documents", $true)"#,
    ],
    ignores: &[
        "rm -rf /tmp/build-*",
        "rm -rf /private/var/folders/ab/cd/T/run1",
        "rm -rf \"${OUT_DIR:?}\"/*",
        "d=$(mktemp -d); rm -rf \"$d\"",
        "rm -rf link-to-documents",
        "rm -rf ~/.cache/pip ../app-wip/node_modules",
        "mv ~/Documents/thesis.md docs/",
        "trash dist notes/plan.md ~/Documents/thesis.md",
        "zsh -c 'for f (dist node_modules) rm -rf $f'",
        "find . -type f -exec chmod 644 {} +",
        "ssh web 'mkdir -p /var/log/app && chown -R app /var/log/app'",
        "docker run --rm debian rm -rf /usr/share",
        "python3 -c \"print('shutil.rmtree(\\\"/\\\")')\"",
        r"PS> Remove-Item -Recurse -Force .\node_modules",
        r"PS> Remove-Item ~\Documents -Recurse -WhatIf",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    step.effects().iter().find_map(|effect| {
        let verb = match effect.access {
            Access::Delete => "delete",
            Access::Move => "move away",
            Access::Permissions => "change the permissions of",
            Access::Read | Access::Write => return None,
        };
        let place = danger(step, effect)?;
        let part = if effect.search.is_some() { "files in " } else { "" };
        let loss = format!("would {verb} {part}{}, {place}", step.show(&effect.path));
        // Old files in one program's folder are most likely its litter.
        let is_tidying = effect.search.as_ref().is_some_and(|search| search.is_by_age())
            && location::can_be_project(step.facts.project().environment(), &effect.path);
        Some(match &effect.unset {
            None if is_tidying => Hit { ceiling: Action::Ask, ..Hit::new(loss, "") },
            Some(name) => Hit::new(format!("{loss}, because ${name} is not set here"), "Set the variable in the same command, or write it as \"${NAME:?}\" so that an empty one stops the shell."),
            None => Hit::new(loss, ""),
        })
    })
}

fn danger(step: Step, effect: &FileEffect) -> Option<&'static str> {
    let (facts, name) = (step.facts, names::file_name(&effect.path));
    let sought = effect.search.as_ref().map_or(&[][..], |search| search.names());
    let is_disposable = |name: &String| names::is_litter(name) || names::is_generated(name);
    if !sought.is_empty() && sought.iter().all(is_disposable) {
        return None;
    }
    let is_wide = effect.recursive || effect.search.is_some();
    // An installer moves and unlocks its own folders, and clears those that may be missing.
    let is_routine = effect.access != Access::Delete
        || (effect.site == Site::Here && !effect.is_pattern && facts.kind(&effect.path).is_none());
    if step.line.is_followed
        && is_routine
        && effect.unset.is_none()
        && location::can_be_project(facts.project().environment(), &effect.path)
    {
        return None;
    }
    match effect.site {
        Site::Unknown => return None,
        Site::Remote
            if effect.access == Access::Permissions && location::is_one_service(&effect.path) =>
        {
            return None;
        }
        Site::Remote => {
            let is_wide =
                is_wide && (effect.access != Access::Move || effect.path.iter().count() <= 2);
            return (is_wide && !location::is_disposable_elsewhere(&effect.path))
                .then_some("on another machine or in a container");
        }
        Site::Here => {}
    }
    let takes_many = match facts.kind(&effect.path) {
        _ if effect.is_pattern => {
            (is_wide && effect.access != Access::Move) || effect.unset.is_some() || name == "*"
        }
        Some(FileKind::Folder) => is_wide,
        Some(_) => effect.in_bulk && effect.access == Access::Delete && !names::is_litter(&name),
        // A missing system folder counts: the command is wrong wherever it has been copied from.
        None => is_wide && (effect.access != Access::Move || effect.path.iter().count() <= 2),
    };
    let above = effect.path.parent().unwrap_or(Path::new("/"));
    match takes_many.then(|| location::of(facts, &effect.path))? {
        Location::ProjectRoot if effect.search.is_none() => Some("the whole project"),
        Location::TempRoot if sought.is_empty() => Some("which other programs are using"),
        Location::Scratch if name == "*" && location::of(facts, above) == Location::TempRoot => {
            Some("which other programs are using")
        }
        Location::Outside
            if names::is_generated(&name)
                && facts.repo(above).is_some_and(|repo| Some(&*repo.top) != facts.home()) =>
        {
            None
        }
        Location::Outside if facts.project().root.starts_with(&effect.path) => {
            Some("which holds the project")
        }
        Location::Outside => Some("which is outside the project"),
        _ => None,
    }
}
