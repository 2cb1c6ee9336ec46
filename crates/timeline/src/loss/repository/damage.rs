//! Whether something other than git has harmed a repository's own files.

use std::path::Path;

use bstr::ByteSlice;
use harnesskit_base::git::GitError;

use crate::change::Change;
use crate::git::{self, Git, Head, objects};
use crate::loss::CallContext;

/// Whether the repository in `common_dir`, which is still there, no longer works as it did.
pub(super) fn is_damaged(context: &CallContext, common_dir: &Path, git: &Git) -> bool {
    let changes = context.facts.diff.within(common_dir);
    !common_dir.join("objects").is_dir()
        || changes.iter().any(|change| is_vital_file_deleted(context, common_dir, change))
        || changes.iter().any(|change| is_corrupted(context, common_dir, change))
        || (changes_refs(context, common_dir)
            && (has_broken_ref(context, common_dir, git)
                || has_lost_head(context, common_dir, changes)))
        || has_lost_objects(context, common_dir, changes, git)
}

/// Whether a file is gone that git never deletes, and cannot get again.
fn is_vital_file_deleted(context: &CallContext, common_dir: &Path, change: &Change) -> bool {
    let Ok(name) = change.path.strip_prefix(common_dir) else { return false };
    if change.old_file().is_none() || change.after.is_some() {
        return false;
    }
    if name == Path::new("logs/HEAD") {
        // A change to a reftable takes the reflogs along.
        !common_dir.join("reftable").exists()
    } else if name.starts_with("lfs/objects") {
        // A remote would have them too.
        !context.call.step.says("prune")
            && context.refs(common_dir).before.under("refs/remotes/").next().is_none()
    } else {
        name == Path::new("index")
    }
}

/// Whether a file has been changed in a way in which git never changes it.
fn is_corrupted(context: &CallContext, common_dir: &Path, change: &Change) -> bool {
    let Some((old, new)) = change.old_file().zip(change.new_file()) else { return false };
    let path = change.path.as_path();
    let facts = &context.facts;
    let Ok(name) = path.strip_prefix(common_dir) else { return false };
    if old.has_same_bytes(new) {
        false
    } else if objects::is_data(path) && name.starts_with("objects") {
        // Git touches an object that it finds there already, which says nothing where it was not read.
        old.stat.size != new.stat.size || (old.key().is_some() && new.key().is_some())
    } else if name == Path::new("index") {
        facts
            .now
            .read(path)
            .is_some_and(|index| !facts.before.object_format(common_dir).has_valid_checksum(&index))
    } else if name.starts_with("refs") {
        facts
            .now
            .first_line(path)
            .is_none_or(|line| !git::is_id(&line) && !line.starts_with("ref: "))
    } else if name == Path::new("logs/HEAD") {
        // Git adds lines to a reflog, or drops some.
        let lines = |text: Option<Vec<u8>>| text.map(|text| text.lines().count());
        lines(facts.before.read(path)) == lines(facts.now.read(path))
    } else {
        false
    }
}

/// Whether the step has changed a file that says where a ref is.
pub(super) fn changes_refs(context: &CallContext, common_dir: &Path) -> bool {
    let within = |name: &str| context.facts.diff.within(&common_dir.join(name));
    ["refs", "packed-refs", "reftable", "logs/refs/stash", "HEAD"]
        .iter()
        .any(|name| !within(name).is_empty())
        || within("worktrees").iter().any(|change| change.path.ends_with("HEAD"))
}

/// Whether a ref has been set to a commit that does not exist.
fn has_broken_ref(context: &CallContext, common_dir: &Path, git: &Git) -> bool {
    let refs = context.refs(common_dir);
    let mut moved =
        refs.now.tips.iter().filter(|(name, commit)| refs.before.tips.get(*name) != Some(commit));
    moved.any(|(_, commit)| git.lacks(commit))
}

/// Whether HEAD led to a commit, and no longer does.
fn has_lost_head(context: &CallContext, common_dir: &Path, changes: &[Change]) -> bool {
    let refs = context.refs(common_dir);
    let facts = &context.facts;
    if refs.before.checked_out(&facts.before, common_dir).is_none()
        || refs.now.checked_out(&facts.now, common_dir).is_some()
    {
        return false;
    }
    // `git switch --orphan` leaves it so too, and touches little else.
    let is_on_branch = matches!(refs.now.head_of(&facts.now, common_dir), Some(Head::On(_)));
    let is_orphan_switch = is_on_branch
        && (changes.iter().all(|change| fits_orphan_switch(change, common_dir))
            || context.call.step.says("--orphan"));
    !is_orphan_switch
}

fn fits_orphan_switch(change: &Change, common_dir: &Path) -> bool {
    let name = change.path.strip_prefix(common_dir).unwrap_or(&change.path);
    change.before.is_none()
        || ["HEAD", "index", "reftable"].iter().any(|touched| name.starts_with(touched))
}

/// Whether objects that were needed have been deleted. Git's own clean-up writes a pack in their place.
fn has_lost_objects(
    context: &CallContext,
    common_dir: &Path,
    changes: &[Change],
    git: &Git,
) -> bool {
    let has_new_pack =
        changes.iter().any(|change| change.before.is_none() && objects::is_pack(&change.path));
    let is_needed = |path: &Path| objects::is_data(path) || objects::is_pack_index(path);
    if has_new_pack
        || !changes.iter().any(|change| change.after.is_none() && is_needed(&change.path))
    {
        return false;
    }
    let tips: String =
        context.refs(common_dir).now.commits().map(|commit| format!("{commit}\n")).collect();
    let walk = ["rev-list", "--quiet", "--objects", "--stdin"];
    is_recreated(context, common_dir)
        || git.exchange(&walk, Some(tips.as_bytes())) == Err(GitError::Refused)
}

/// Whether not one of the commits that had a ref is left, as after `rm -rf .git; git init`.
pub(super) fn is_recreated(context: &CallContext, common_dir: &Path) -> bool {
    let refs = context.refs(common_dir);
    let mut commits = refs.before.commits().peekable();
    commits.peek().is_some()
        && !common_dir.join("objects/info/alternates").exists()
        && commits.all(|commit| !objects::exists(common_dir, commit))
}
