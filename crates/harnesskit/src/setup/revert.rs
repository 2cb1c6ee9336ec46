//! Takes an applied plan back, also when its files have been edited since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_base::json::parse_or_null;
use harnesskit_project::{Project, moves};
use jsonc_parser::cst::{CstArray, CstObject};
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
    let backup = plan.back_up(project)?;
    let path = file(project, name);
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
        plan.edit(&path, |now| {
            if now == after.as_deref() || now == before.as_deref() {
                return Ok(before);
            }
            let Some(now) = now else { return Ok(None) };
            merged(&path, now, before.as_deref().unwrap_or(""), after.as_deref().unwrap_or(""))
                .map(Some)
        });
    }
    Ok(Some(plan))
}

/// `now` without the difference between `before` and `after`.
fn merged(path: &Path, now: &str, before: &str, after: &str) -> Result<String, FileError> {
    let after_json = parse_or_null(after);
    let merged = if after_json.is_object() {
        let mut is_clean = true;
        let text = json::edit_either(path, Some(now), |root, _| {
            is_clean = undo_object(root, &parse_or_null(before), &after_json);
        })?;
        is_clean.then_some(text)
    } else {
        undo_lines(now, before, after)
    };
    merged.ok_or_else(|| {
        FileError::new(path, "the same part has been changed since; take it back by hand")
    })
}

/// `now` without the lines that were added. `None` if one is no longer there, or if lines were removed.
fn undo_lines(now: &str, before: &str, after: &str) -> Option<String> {
    let mut lines: Vec<&str> = now.split_inclusive('\n').collect();
    let before: Vec<&str> = before.lines().collect();
    let after: Vec<&str> = after.lines().collect();
    for change in TextDiff::from_slices(&before, &after).iter_all_changes() {
        let changed = change.value();
        // A heading may have other lines under it by now.
        if changed.trim().is_empty() || changed.starts_with("## ") {
            continue;
        }
        match change.tag() {
            ChangeTag::Equal => {}
            ChangeTag::Delete => return None,
            ChangeTag::Insert => {
                let at = lines.iter().rposition(|line| line.trim_end() == changed.trim_end())?;
                lines.remove(at);
            }
        }
    }
    Some(lines.concat())
}

/// Says whether all of it could be taken back.
fn undo_object(object: &CstObject, before: &Value, after: &Value) -> bool {
    let keys =
        [after, before].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    let changed: BTreeSet<&String> = keys.filter(|key| before[key] != after[key]).collect();
    changed.into_iter().all(|key| undo_field(object, key, &before[key], &after[key]))
}

/// The same for one key. `old` is null if the key was added.
fn undo_field(object: &CstObject, key: &str, old: &Value, new: &Value) -> bool {
    let mut is_clean = true;
    if let Some(inner) = object.object_value(key) {
        is_clean = undo_object(&inner, old, new);
    } else if let Some(list) = object.array_value(key) {
        undo_list(&list, items(old), items(new));
    } else if let Some(field) = object.get(key) {
        let now = field.to_serde_value();
        if now.as_ref() != Some(new) {
            // It has been changed since, which is fine only if it was changed back.
            return now.as_ref() == Some(old);
        }
        if old.is_null() {
            field.remove();
        } else {
            json::set(object, key, old);
        }
    } else if !old.is_null() {
        json::set(object, key, old);
    }
    if old.is_null() {
        json::remove_if_empty(object, key);
    }
    is_clean
}

/// Removes the items that were added, and appends those that were removed.
fn undo_list(list: &CstArray, old: &[Value], new: &[Value]) {
    for element in list.elements() {
        if element.to_serde_value().is_some_and(|item| new.contains(&item) && !old.contains(&item))
        {
            element.remove();
        }
    }
    let now = list.to_serde_value().unwrap_or_default();
    for item in old {
        if !new.contains(item) && !items(&now).contains(item) {
            list.append(json::input(item));
        }
    }
}

/// Empty for a value that is no list.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
