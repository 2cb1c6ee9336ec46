//! What the name of an API's operation or resource says about a deletion.

/// Verbs that destroy whatever they name.
const DESTROYS: &[&str] = &[
    "delete",
    "destroy",
    "drop",
    "purge",
    "wipe",
    "erase",
    "truncate",
    "terminate",
    "flushall",
    "flushdb",
];
/// Verbs that mostly undo a link or a setting, unless they name something [`LARGE`].
const MAY_DESTROY: &[&str] = &["remove", "rm", "reset", "clear", "empty", "flush"];

/// They hold much work or data.
const LARGE: &[&str] = &[
    "project",
    "database",
    "db",
    "table",
    "collection",
    "bucket",
    "volume",
    "cluster",
    "namespace",
    "repository",
    "repo",
    "app",
    "application",
    "service",
    "environment",
    "instance",
    "server",
    "site",
    "stack",
    "account",
    "workspace",
    "organization",
    "dataset",
    "trash",
    "data",
];
/// They hold no work, or are made again in a moment.
const SMALL: &[&str] = &[
    "comment",
    "label",
    "tag",
    "reaction",
    "emoji",
    "assignee",
    "reviewer",
    "review",
    "watcher",
    "star",
    "starred",
    "follow",
    "following",
    "like",
    "pin",
    "bookmark",
    "notification",
    "reminder",
    "draft",
    "link",
    "relation",
    "dependency",
    "invitation",
    "invite",
    "cache",
    "session",
    "cookie",
    "lock",
    "pod",
    "container",
    "job",
    "run",
    "artifact",
    "branch",
    "ref",
    "head",
    "breakpoint",
    "tab",
    "line",
    "silence",
    "annotation",
    "scroll",
    "pit",
    "webhook",
    "hook",
    "worktree",
    "logout",
];

/// The words of `deleteProject`, `delete-project` or `DELETE_PROJECT`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn is_among(nouns: &[&str], word: &str) -> bool {
    let singulars = [Some(word), word.strip_suffix('s'), word.strip_suffix("es")];
    singulars.into_iter().flatten().any(|singular| nouns.contains(&singular))
}

/// Whether a thing of this name holds no work, or is made again in a moment.
pub fn is_small(word: &str) -> bool {
    is_among(SMALL, word)
}

pub(crate) fn is_deleting_verb(word: &str) -> bool {
    DESTROYS.contains(&word) || MAY_DESTROY.contains(&word)
}

/// What an operation with these words in its name deletes, unless that is nothing or a small thing.
pub fn deleted_by(words: &[String]) -> Option<String> {
    let verb = words.iter().find(|word| is_deleting_verb(word))?;
    // In `remove_label_from_issue`, the thing is the label.
    let named = words
        .iter()
        .take_while(|word| !matches!(word.as_str(), "from" | "by" | "for" | "in" | "on"));
    let nouns: Vec<&str> =
        named.map(String::as_str).filter(|word| !is_deleting_verb(word)).collect();
    let last = nouns.last().copied().unwrap_or("data");
    let destroys = if DESTROYS.contains(&verb.as_str()) {
        // `drag_and_drop` drops nothing.
        !is_small(last) && !nouns.contains(&"drag")
    } else {
        !nouns.is_empty() && is_among(LARGE, last)
    };
    if !destroys {
        return None;
    }
    Some(if is_among(LARGE, last) && last != "data" {
        format!("the {last}")
    } else {
        "data".into()
    })
}
