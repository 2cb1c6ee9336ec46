//! A three-way merge of the feature list, feature by feature and field by field.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{claims, progress};

/// A JSON object: a feature, or the head of the file.
pub type Fields = Map<String, Value>;

/// One version of the list.
#[derive(Default)]
pub struct List {
    /// The file's fields besides `features`.
    pub head: Fields,
    /// In the order of the file.
    pub features: Vec<Fields>,
    /// Each feature's index, by its key.
    index: BTreeMap<String, usize>,
}

/// The result, as changes to our list.
pub struct Merged {
    /// The file's fields besides `features`.
    pub head: Fields,
    /// What each of our features becomes. `None` removes it.
    pub kept: Vec<Option<Fields>>,
    /// Their new features.
    pub added: Vec<Fields>,
    /// Those of them that have got another id.
    pub renumbered: Vec<Renumbered>,
}

/// Both branches have added a feature with the id `old`, so theirs gets another.
pub struct Renumbered {
    /// The id that both have given.
    pub old: String,
    /// The id that theirs has now.
    pub new: String,
}

/// Why the lists cannot be merged.
pub enum Conflict {
    /// Both have changed a field of the head.
    Head {
        /// Its name.
        field: String,
    },
    /// Both have changed a field of a feature.
    Field {
        /// The feature's key.
        feature: String,
        /// The field's name.
        field: String,
    },
    /// One has removed a feature that the other has changed.
    Removed {
        /// Its key.
        feature: String,
    },
}

impl List {
    /// `None` unless it is a list of features that can be told apart.
    pub fn parse(text: &str) -> Option<Self> {
        // Where both branches have added the file, git gives an empty one as the base.
        if text.trim().is_empty() {
            return Some(Self::default());
        }
        let (list, head) = match harnesskit_base::json::parse_or_null(text) {
            Value::Object(mut head) => (head.shift_remove("features")?, head),
            list => (list, Fields::new()),
        };
        let features: Vec<Fields> = serde_json::from_value(list).ok()?;
        let index: BTreeMap<String, usize> = features.iter().map(key).zip(0..).collect();
        (index.len() == features.len()).then_some(Self { head, features, index })
    }

    fn get(&self, key: &str) -> Option<&Fields> {
        self.index.get(key).map(|at| &self.features[*at])
    }
}

/// Merges what `ours` and `theirs` have each changed since `base`.
pub fn three_way(base: &List, ours: &List, theirs: &List) -> Result<Merged, Conflict> {
    let mut kept = Vec::new();
    for own in &ours.features {
        kept.push(merge_feature(base, own, theirs)?);
    }

    let keys = [base, ours, theirs].into_iter().flat_map(|list| list.index.keys());
    let mut highest = keys.filter_map(|key| claims::number_in(key)).max().unwrap_or(0);
    let mut added = Vec::new();
    let mut renumbered = Vec::new();
    for other in &theirs.features {
        let id = key(other);
        match (base.get(&id), ours.get(&id)) {
            (Some(old), None) if old != other => return Err(Conflict::Removed { feature: id }),
            (None, None) => added.push(other.clone()),
            (None, Some(own)) if !is_same_feature(own, other) => {
                highest += 1;
                let new = format!("feat-{highest:03}");
                let mut feature = other.clone();
                feature.insert("id".into(), new.clone().into());
                added.push(feature);
                renumbered.push(Renumbered { old: id, new });
            }
            _ => {}
        }
    }

    let head = merge_fields(&base.head, &ours.head, &theirs.head)
        .map_err(|field| Conflict::Head { field: field.into() })?;
    Ok(Merged { head, kept, added, renumbered })
}

/// What becomes of one of our features. `None` if they have removed it.
fn merge_feature(base: &List, own: &Fields, theirs: &List) -> Result<Option<Fields>, Conflict> {
    let feature = key(own);
    let merged = match (base.get(&feature), theirs.get(&feature)) {
        (Some(old), Some(other)) => merge_fields(old, own, other),
        // Both have added it, so it has started out as open.
        (None, Some(other)) if is_same_feature(own, other) => {
            merge_fields(&Fields::from_iter([("passes".into(), false.into())]), own, other)
        }
        (Some(old), None) if old == own => return Ok(None),
        (Some(_), None) => return Err(Conflict::Removed { feature }),
        (None, _) => Ok(own.clone()),
    };
    merged.map(Some).map_err(|field| Conflict::Field { feature, field: field.into() })
}

/// Fails with the name of a field that both have changed, each in its own way.
fn merge_fields<'a>(
    base: &Fields,
    ours: &'a Fields,
    theirs: &'a Fields,
) -> Result<Fields, &'a str> {
    let mut merged = Fields::new();
    for name in ours.keys().chain(theirs.keys()) {
        let old = base.get(name);
        let own = ours.get(name);
        let other = theirs.get(name);
        let value = if other == old || other == own {
            own
        } else if own == old {
            other
        } else if name == "evidence" {
            // Both have finished the feature, and either's evidence will do.
            own
        } else {
            return Err(name);
        };
        if let Some(value) = value {
            merged.insert(name.clone(), value.clone());
        }
    }
    Ok(merged)
}

/// What tells a feature from the others. It is empty if nothing does.
fn key(feature: &Fields) -> String {
    let names = ["id", "description", "name"].into_iter().filter_map(|name| feature.get(name));
    names.map(progress::text).find(|text| !text.is_empty()).unwrap_or_default()
}

fn is_same_feature(one: &Fields, other: &Fields) -> bool {
    ["description", "name"].iter().all(|name| one.get(*name) == other.get(*name))
}
