use std::path::Path;

use super::{Hit, Rule};
use crate::step::Step;
use crate::touch::{Op, Site, Touch};
use crate::zone::{self, Zone};
use crate::{FileKind, names};

pub(super) const RULE: Rule = Rule {
    id: "rm_rf_dangerous",
    covers: "A recursive delete, move, chmod or chown of `/`, home, a system tree, the project's \
        root or anything outside it; also where an unset variable leads there.",
    passes: "What is inside temp and cache folders, though not `/tmp` itself; single named files.",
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
        "chmod -R 777 /Library",
        "ssh web1 'rm -rf /var/www'",
        "python3 -c \"import shutil, os; shutil.rmtree(os.path.expanduser('~/Documents'))\"",
    ],
    ignores: &[
        "rm -rf /tmp/build-*",
        "rm -rf /private/var/folders/ab/cd/T/run1",
        "rm -rf \"${OUT_DIR:?}\"/*",
        "d=$(mktemp -d); rm -rf \"$d\"",
        "rm -rf link-to-documents",
        "rm -rf ~/.cache/pip ../app-wip/node_modules",
        "mv ~/Documents/thesis.md docs/",
        "find . -type f -exec chmod 644 {} +",
        "docker run --rm debian rm -rf /usr/share",
        "python3 -c \"print('shutil.rmtree(\\\"/\\\")')\"",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    step.touches().iter().find_map(|touch| {
        let verb = match touch.op {
            Op::Delete => "delete",
            Op::Move => "move away",
            Op::Permissions => "change the permissions of",
            Op::Read | Op::Write => return None,
        };
        let place = danger(step, touch)?;
        let part = if touch.search.is_some() { "files in " } else { "" };
        let loss = format!("would {verb} {part}{}, {place}", step.show(&touch.path));
        Some(match &touch.unset {
            Some(name) => Hit {
                loss: format!("{loss}, because ${name} is not set here"),
                instead: "Set the variable in the same command, or write it as \"${NAME:?}\" so that an empty one stops the shell.",
            },
            None => Hit { loss, instead: "" },
        })
    })
}

fn danger(step: Step, touch: &Touch) -> Option<&'static str> {
    let (facts, name) = (step.facts, names::file_name(&touch.path));
    let sought = touch.search.as_ref().map_or(&[][..], |search| search.names());
    let is_disposable = |name: &String| names::is_litter(name) || names::is_generated(name);
    if !sought.is_empty() && sought.iter().all(is_disposable) {
        return None;
    }
    let is_wide = touch.recursive || touch.search.is_some();
    match touch.site {
        Site::Unknown => return None,
        Site::Remote => {
            let is_wide = is_wide && (touch.op != Op::Move || touch.path.iter().count() <= 2);
            return (is_wide && !zone::is_disposable_elsewhere(&touch.path))
                .then_some("on another machine or in a container");
        }
        Site::Here => {}
    }
    let takes_many = match facts.kind(&touch.path) {
        _ if touch.is_pattern => {
            (is_wide && touch.op != Op::Move) || touch.unset.is_some() || name == "*"
        }
        Some(FileKind::Folder) => is_wide,
        Some(_) => touch.in_bulk && touch.op == Op::Delete && !names::is_litter(&name),
        // A missing system folder counts: the command is wrong wherever it has been copied from.
        None => is_wide && (touch.op != Op::Move || touch.path.iter().count() <= 2),
    };
    let above = touch.path.parent().unwrap_or(Path::new("/"));
    match takes_many.then(|| zone::of(facts, &touch.path))? {
        Zone::ProjectRoot if touch.search.is_none() => Some("the whole project"),
        Zone::TempRoot if sought.is_empty() => Some("which other programs are using"),
        Zone::Scratch if name == "*" && zone::of(facts, above) == Zone::TempRoot => {
            Some("which other programs are using")
        }
        Zone::Outside
            if names::is_generated(&name)
                && facts.repo(above).is_some_and(|repo| Some(&*repo.top) != facts.home()) =>
        {
            None
        }
        Zone::Outside if facts.project().root.starts_with(&touch.path) => {
            Some("which holds the project")
        }
        Zone::Outside => Some("which is outside the project"),
        _ => None,
    }
}
