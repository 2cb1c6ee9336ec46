//! `harnesskit feature merge`, which merges the list by feature where git would merge it by line.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use harnesskit_base::{files, text};
use harnesskit_project::{claims, progress};
use jsonc_parser::cst::CstObject;
use serde_json::{Map, Value};

use super::output;
use crate::setup::json;
use crate::setup::plan::read_exact;

type Fields = Map<String, Value>;

/// One version of the list.
#[derive(Default)]
struct Version {
    /// All that stands beside the features.
    head: Fields,
    features: Vec<Fields>,
    /// Each feature's place, by its key.
    places: BTreeMap<String, usize>,
}

/// Writes the result into `ours`. What cannot be merged by feature gets git's own conflict marks.
pub(super) fn run(base: &Path, ours: &Path, theirs: &Path) -> Result<ExitCode> {
    let read = |path: &Path| {
        anyhow::Ok(
            files::read(path)?.with_context(|| format!("there is no file {}", path.display()))?,
        )
    };
    let texts = [read(base)?, read(ours)?, read(theirs)?];
    let exact = read_exact(ours).ok().flatten();
    match exact.ok_or("it is not UTF-8".into()).and_then(|exact| merged(ours, &exact, &texts)) {
        Ok((text, renumbered)) => {
            files::write(ours, text.as_bytes())?;
            renumbered.iter().for_each(|line| output::warn(line));
            Ok(ExitCode::SUCCESS)
        }
        Err(cause) => {
            output::warn(&format!(
                "harnesskit: the feature list is merged line by line, since {cause}"
            ));
            let mut git = Command::new("git");
            git.args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"])
                .args([ours, base, theirs]);
            let is_clean = git.status().context("cannot start git")?.success();
            Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
    }
}

/// What tells a feature from the others.
fn key(feature: &Fields) -> String {
    let names = ["id", "description", "name"].into_iter().filter_map(|name| feature.get(name));
    names.map(progress::text).find(|text| !text.is_empty()).unwrap_or_default()
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        // Where both branches have added the file, git gives an empty one as the base.
        if text.trim().is_empty() {
            return Some(Self::default());
        }
        let (list, head) = match harnesskit_base::json::parse_or_null(text) {
            Value::Object(mut head) => (head.shift_remove("features")?, head),
            list => (list, Fields::new()),
        };
        let features: Vec<Fields> = serde_json::from_value(list).ok()?;
        let places: BTreeMap<String, usize> = features.iter().map(key).zip(0..).collect();
        (places.len() == features.len()).then_some(Self { head, features, places })
    }

    fn get(&self, wanted: &str) -> Option<&Fields> {
        self.places.get(wanted).map(|place| &self.features[*place])
    }
}

/// The one of two that differs from `base`. `None` if both do, each in its own way.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    match () {
        _ if theirs == base || theirs == ours => Some(ours),
        _ => (ours == base).then_some(theirs),
    }
}

fn merge_fields(base: &Fields, ours: &Fields, theirs: &Fields) -> Result<Fields, String> {
    let mut merged = Fields::new();
    for name in ours.keys().chain(theirs.keys()) {
        // Where both have finished a feature, either's evidence will do.
        let either = (name == "evidence").then(|| ours.get(name));
        let value = pick(base.get(name), ours.get(name), theirs.get(name)).or(either);
        let value =
            value.ok_or_else(|| format!("both branches have changed {}", text::code(name, 40)))?;
        merged.extend(value.map(|value| (name.clone(), value.clone())));
    }
    Ok(merged)
}

/// Our text with their changes, and a line for each of their features that has got a new id.
fn merged(
    path: &Path,
    text: &str,
    versions: &[String; 3],
) -> Result<(String, Vec<String>), String> {
    let [Some(base), Some(ours), Some(theirs)] =
        versions.each_ref().map(|text| Version::parse(text))
    else {
        return Err("one version is not a list of features with an id each".into());
    };
    let all = [&base, &ours, &theirs].into_iter().flat_map(|version| &version.features);
    let mut highest = all.filter_map(|feature| claims::number_in(&key(feature))).max().unwrap_or(0);
    let is_same = |one: &Fields, other: &Fields| {
        ["description", "name"].iter().all(|name| one.get(*name) == other.get(*name))
    };
    let of = |id: &str, cause: String| format!("{cause} of {}", text::one_line(id, 40));

    // For each of ours, what it becomes. `None` removes it.
    let mut kept: Vec<Option<Fields>> = Vec::new();
    for own in &ours.features {
        let id = key(own);
        kept.push(match (base.get(&id), theirs.get(&id)) {
            (Some(old), Some(other)) => {
                Some(merge_fields(old, own, other).map_err(|cause| of(&id, cause))?)
            }
            (None, Some(other)) if is_same(own, other) => {
                let open = Fields::from_iter([("passes".into(), false.into())]);
                Some(merge_fields(&open, own, other).map_err(|cause| of(&id, cause))?)
            }
            (Some(old), None) if old == own => None,
            (Some(_), None) => {
                return Err(of(&id, "one branch has removed what the other has changed".into()));
            }
            (None, _) => Some(own.clone()),
        });
    }
    let (mut added, mut renumbered) = (Vec::new(), Vec::new());
    for other in &theirs.features {
        let id = key(other);
        match (base.get(&id), ours.get(&id)) {
            (Some(old), None) if old != other => {
                return Err(of(&id, "one branch has removed what the other has changed".into()));
            }
            (None, None) => added.push(other.clone()),
            (None, Some(own)) if !is_same(own, other) => {
                highest += 1;
                let (new, mut feature) = (format!("feat-{highest:03}"), other.clone());
                renumbered.push(format!(
                    "harnesskit: both branches have added a {}; the incoming one is now {new}",
                    text::one_line(&id, 40)
                ));
                feature.insert("id".into(), new.into());
                added.push(feature);
            }
            _ => {}
        }
    }
    let head = merge_fields(&base.head, &ours.head, &theirs.head)?;
    let text = if text.trim().is_empty() { progress::NO_FEATURES } else { text };
    let edited = json::edit_list(path, text, "features", |list| {
        for ((element, old), new) in list.elements().into_iter().zip(&ours.features).zip(&kept) {
            match (element.as_object(), new) {
                (Some(object), Some(new)) => update(&object, old, new),
                _ => element.remove(),
            }
        }
        added.into_iter().for_each(|feature| drop(list.append(json::input(&feature.into()))));
    });
    let with_head = edited.and_then(|text| {
        match head == ours.head || text.trim_start_matches('\u{feff}').trim_start().starts_with('[')
        {
            true => Ok(text),
            false => json::edit_with_comments(path, Some(&text), |object, _| {
                update(object, &ours.head, &head)
            }),
        }
    });
    Ok((with_head.map_err(|error| error.cause)?, renumbered))
}

/// Touches only the fields that differ, so that the layout stays.
fn update(object: &CstObject, old: &Fields, new: &Fields) {
    let gone = old.keys().filter(|name| !new.contains_key(*name));
    gone.filter_map(|name| object.get(name)).for_each(|field| field.remove());
    let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    changed.for_each(|(name, value)| json::set(object, name, value));
}
