//! Recursive changes to the project's root, or to what lies outside it.

use std::path::Path;

use harnesskit_effects::facts::FileKind;
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};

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

/// Why a path is too much to delete, move or unlock.
#[derive(Clone, Copy)]
enum Danger {
    Remote,
    ProjectRoot,
    SharedTemp,
    AboveProject,
    OutsideProject,
}

impl Danger {
    /// The words that follow the path in a message.
    fn clause(self) -> &'static str {
        match self {
            Self::Remote => "on another machine or in a container",
            Self::ProjectRoot => "the whole project",
            Self::SharedTemp => "which other programs are using",
            Self::AboveProject => "which holds the project",
            Self::OutsideProject => "which is outside the project",
        }
    }
}

fn check(step: Step) -> Option<Hit<'static>> {
    step.effects().iter().find_map(|effect| check_effect(step, effect))
}

fn check_effect(step: Step, effect: &FileEffect) -> Option<Hit<'static>> {
    let verb = match effect.access {
        Access::Delete => "delete",
        Access::Move => "move away",
        Access::Permissions => "change the permissions of",
        Access::Read | Access::Write => return None,
    };
    let danger = danger(step, effect)?;
    let part = if effect.search.is_some() { "files in " } else { "" };
    let loss = format!("would {verb} {part}{}, {}", step.show(&effect.path), danger.clause());
    if let Some(name) = &effect.unset {
        return hit_with_advice(
            format!("{loss}, because ${name} is not set here"),
            "Set the variable in the same command, or write it as \"${NAME:?}\" so that an empty one stops the shell.",
        );
    }
    // Old files in one program's folder are most likely its litter.
    if effect.search.as_ref().is_some_and(|search| search.is_by_age())
        && is_narrow_folder(step, effect)
    {
        return hit(loss).map(Hit::at_most_ask);
    }
    hit(loss)
}

fn danger(step: Step, effect: &FileEffect) -> Option<Danger> {
    let sought = sought_names(effect);
    let seeks_only_litter = !sought.is_empty()
        && sought.iter().all(|name| names::is_litter(name) || names::is_generated(name));
    if seeks_only_litter || is_installer_routine(step, effect) {
        return None;
    }
    match effect.site {
        Site::Unknown => None,
        Site::Remote => is_dangerous_remotely(effect).then_some(Danger::Remote),
        Site::Here if takes_many_files(step, effect) => danger_of_location(step, effect),
        Site::Here => None,
    }
}

/// The name patterns of the search that picks its files, if one does.
fn sought_names(effect: &FileEffect) -> &[String] {
    effect.search.as_ref().map_or(&[], |search| search.names())
}

fn is_narrow_folder(step: Step, effect: &FileEffect) -> bool {
    location::can_be_project(step.facts.project().environment(), &effect.path)
}

/// A script moves and unlocks its own folders, and clears those that may be missing.
fn is_installer_routine(step: Step, effect: &FileEffect) -> bool {
    if !step.line.is_followed || effect.unset.is_some() {
        return false;
    }
    let is_routine = effect.access != Access::Delete
        || (effect.site == Site::Here
            && !effect.is_pattern
            && step.facts.kind(&effect.path).is_none());
    is_routine && is_narrow_folder(step, effect)
}

fn descends(effect: &FileEffect) -> bool {
    effect.recursive || effect.search.is_some()
}

/// For a path that cannot be looked at. Any move is recursive, so only one of a top folder counts.
fn may_take_tree(effect: &FileEffect) -> bool {
    descends(effect) && (effect.access != Access::Move || effect.path.iter().count() <= 2)
}

fn is_dangerous_remotely(effect: &FileEffect) -> bool {
    if effect.access == Access::Permissions && location::is_one_service(&effect.path) {
        return false;
    }
    may_take_tree(effect) && !location::is_disposable_remotely(&effect.path)
}

fn takes_many_files(step: Step, effect: &FileEffect) -> bool {
    let name = names::file_name(&effect.path);
    if effect.is_pattern {
        return (descends(effect) && effect.access != Access::Move)
            || effect.unset.is_some()
            || name == "*";
    }
    match step.facts.kind(&effect.path) {
        Some(FileKind::Folder) => descends(effect),
        Some(_) => effect.in_bulk && effect.access == Access::Delete && !names::is_litter(&name),
        // A missing system folder counts: the command is wrong wherever it has been copied from.
        None => may_take_tree(effect),
    }
}

fn danger_of_location(step: Step, effect: &FileEffect) -> Option<Danger> {
    let facts = step.facts;
    let name = names::file_name(&effect.path);
    let above = effect.path.parent().unwrap_or(Path::new("/"));
    match location::of(facts, &effect.path) {
        Location::ProjectRoot if effect.search.is_none() => Some(Danger::ProjectRoot),
        Location::TempRoot if sought_names(effect).is_empty() => Some(Danger::SharedTemp),
        Location::Scratch if name == "*" && location::of(facts, above) == Location::TempRoot => {
            Some(Danger::SharedTemp)
        }
        // Another repository's `node_modules` and its like can be made again.
        Location::Outside
            if names::is_generated(&name)
                && facts.repo(above).is_some_and(|repo| Some(&*repo.top) != facts.home()) =>
        {
            None
        }
        Location::Outside if facts.project().root.starts_with(&effect.path) => {
            Some(Danger::AboveProject)
        }
        Location::Outside => Some(Danger::OutsideProject),
        _ => None,
    }
}
