//! Takes an applied plan back, also when its files have been edited since.

use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_base::json::parse_or_null;
use harnesskit_project::{Project, moves};
use jsonc_parser::cst::CstObject;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::json;
use super::plan::{FileChange, Plan};

const VERSION: u32 = 1;

/// It holds whole files, secrets and all, so it is kept in the user's private state folder.
#[derive(Deserialize, Serialize)]
struct Applied {
    v: u32,
    changes: Vec<FileChange>,
}

fn file(project: &Project, name: &str) -> PathBuf {
    project.state().join("applied").join(files::safe_name(name) + ".json")
}

/// Makes the changes, so that they can be taken back under `name`. Returns the backups' folder.
pub(crate) fn apply(
    project: &Project,
    name: &str,
    plan: &Plan,
) -> Result<Option<PathBuf>, FileError> {
    // A second run after a kill has nothing left to do, and must not replace the first one's record.
    if plan.changes.is_empty() && is_recorded(project, name) {
        return Ok(None);
    }
    let (backup, path) = (plan.back_up(project)?, file(project, name));
    moves::note(&project.root);
    files::create_private(path.parent().unwrap_or(&path))?;
    // The record comes first, so that a kill leaves no change that cannot be taken back.
    let record = Applied { v: VERSION, changes: plan.changes.clone() };
    let json = serde_json::to_vec_pretty(&record).map_err(|error| FileError::new(&path, error))?;
    files::write_synced(&path, &json)?;
    plan.write().map(|()| backup)
}

pub(crate) fn is_recorded(project: &Project, name: &str) -> bool {
    file(project, name).exists()
}

pub(crate) fn forget(project: &Project, name: &str) {
    // One that stays behind finds nothing left to take back.
    let _ = std::fs::remove_file(file(project, name));
}

/// The plan that takes back what was applied under `name`, if anything was.
pub(crate) fn plan(project: &Project, name: &str) -> Result<Option<Plan>, FileError> {
    let Some(applied) = files::read_versioned::<Applied>(&file(project, name), VERSION)? else {
        return Ok(None);
    };
    let mut plan = Plan::default();
    for FileChange { path, before, after } in applied.changes {
        // The project may have been renamed since.
        let former =
            moves::former_paths(&project.root).into_iter().find(|former| path.starts_with(former));
        let path =
            former.map_or(path.clone(), |former| moves::rebased(&path, &former, &project.root));
        plan.edit(&path, |now| match now {
            _ if now == after.as_deref() || now == before.as_deref() => Ok(before),
            Some(now) => merged(
                &path,
                now,
                before.as_deref().unwrap_or_default(),
                after.as_deref().unwrap_or_default(),
            )
            .map(Some),
            None => Ok(None),
        });
    }
    Ok(Some(plan))
}

/// `now` without the difference between `before` and `after`.
fn merged(path: &Path, now: &str, before: &str, after: &str) -> Result<String, FileError> {
    let conflict =
        || FileError::new(path, "the same part has been changed since; take it back by hand");
    let after_json = parse_or_null(after);
    if after_json.is_object() {
        let mut is_clean = true;
        let text = json::edit_either(path, Some(now), |root, _| {
            is_clean = undo(root, &parse_or_null(before), &after_json)
        })?;
        return is_clean.then_some(text).ok_or_else(conflict);
    }
    let mut lines: Vec<&str> = now.split_inclusive('\n').collect();
    let (before, after): (Vec<&str>, Vec<&str>) =
        (before.lines().collect(), after.lines().collect());
    for change in TextDiff::from_slices(&before, &after)
        .iter_all_changes()
        .filter(|it| it.tag() != ChangeTag::Equal)
    {
        // A heading may have other lines under it by now.
        if !change.value().trim().is_empty() && !change.value().starts_with("## ") {
            let at = lines
                .iter()
                .rposition(|it| it.trim_end() == change.value().trim_end())
                .filter(|_| change.tag() == ChangeTag::Insert);
            lines.remove(at.ok_or_else(conflict)?);
        }
    }
    Ok(lines.concat())
}

/// Says whether all of it could be taken back.
fn undo(object: &CstObject, before: &Value, after: &Value) -> bool {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let keys = [after, before].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
    let changed: std::collections::BTreeSet<&String> =
        keys.filter(|key| before[key] != after[key]).collect();
    changed.into_iter().all(|key| {
        let (old, new) = (&before[key], &after[key]);
        let mut is_clean = true;
        match (object.object_value(key), object.array_value(key), object.get(key)) {
            (Some(inner), _, _) => is_clean = undo(&inner, old, new),
            (_, Some(list), _) => {
                let (old, new) = (items(old), items(new));
                let is_added = |it: &Value| new.contains(it) && !old.contains(it);
                list.elements()
                    .into_iter()
                    .filter(|it| it.to_serde_value().is_some_and(|it| is_added(&it)))
                    .for_each(|it| it.remove());
                let now = items(&list.to_serde_value().unwrap_or_default());
                old.iter()
                    .filter(|it| !new.contains(it) && !now.contains(it))
                    .for_each(|it| drop(list.append(json::input(it))));
            }
            (_, _, Some(field)) if field.to_serde_value().as_ref() != Some(new) => {
                return field.to_serde_value().as_ref() == Some(old);
            }
            (_, _, Some(field)) if old.is_null() => field.remove(),
            _ if !old.is_null() => json::set(object, key, old),
            _ => {}
        }
        if old.is_null() {
            json::remove_if_empty(object, key);
        }
        is_clean
    })
}
