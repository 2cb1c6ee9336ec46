//! Edits the list of features, and leaves its layout as it is.

use std::path::Path;

use harnesskit_base::{files, text};
use harnesskit_project::Project;
use harnesskit_project::feature_merge::{Fields, List, Merged};
use harnesskit_project::progress::{self, FEATURES};
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::Value;

use super::json;
use super::plan::Plan;

/// Appends the feature, without its fields that are null.
pub(crate) fn add(plan: &mut Plan, project: &Project, mut feature: Value) {
    if let Some(fields) = feature.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    edit(plan, project, |list| {
        list.append(json::input(&feature));
    });
}

pub(crate) fn mark_passing(plan: &mut Plan, project: &Project, id: &str, evidence: &Value) {
    edit(plan, project, |list| {
        for feature in list.elements().into_iter().filter_map(|node| node.as_object()) {
            if feature.to_serde_value().is_some_and(|fields| progress::text(&fields["id"]) == id) {
                json::set(&feature, "passes", &true.into());
                json::set(&feature, "evidence", evidence);
            }
        }
    });
}

fn edit(plan: &mut Plan, project: &Project, change: impl FnOnce(&CstArray)) {
    let path = project.root.join(FEATURES);
    plan.edit(&path, |text| {
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or(progress::NO_FEATURES);
        json::edit_list(&path, text, "features", change).map(Some)
    });
}

/// Edits `text`, which holds `ours`, until it holds `merged`.
pub(crate) fn with_merged(
    path: &Path,
    text: &str,
    ours: &List,
    merged: &Merged,
) -> Result<String, files::FileError> {
    let text = if text.trim().is_empty() { progress::NO_FEATURES } else { text };
    let text = json::edit_list(path, text, "features", |list| {
        let versions = ours.features.iter().zip(&merged.kept);
        for (element, (old, new)) in list.elements().into_iter().zip(versions) {
            match (element.as_object(), new) {
                (Some(object), Some(new)) => update(&object, old, new),
                _ => element.remove(),
            }
        }
        for feature in &merged.added {
            list.append(json::input(&feature.clone().into()));
        }
    })?;
    let is_bare_list = text::without_bom(&text).trim_start().starts_with('[');
    if merged.head == ours.head || is_bare_list {
        return Ok(text);
    }
    json::edit_with_comments(path, Some(&text), |root, _| update(root, &ours.head, &merged.head))
}

/// Touches only the fields that differ, so that the layout stays.
fn update(object: &CstObject, old: &Fields, new: &Fields) {
    for name in old.keys() {
        if !new.contains_key(name)
            && let Some(field) = object.get(name)
        {
            field.remove();
        }
    }
    for (name, value) in new {
        if old.get(name) != Some(value) {
            json::set(object, name, value);
        }
    }
}
