//! Whether something other than git has harmed a repository's own files.

use std::path::Path;

use bstr::ByteSlice;
use harnesskit_base::git::GitError;

use super::Scene;
use crate::change::Change;
use crate::git::{self, Git, Head, objects};

/// Whether the repository in `common_dir`, which is still there, no longer works as it did.
pub(super) fn is_damaged(scene: &Scene, common_dir: &Path, git: &Git) -> bool {
    let changes = scene.around.diff.within(common_dir);
    !common_dir.join("objects").is_dir()
        || changes.iter().any(|change| is_missed(scene, common_dir, change))
        || changes.iter().any(|change| is_garbled(scene, common_dir, change))
        || (changes_refs(scene, common_dir)
            && (has_broken_ref(scene, common_dir, git)
                || has_lost_head(scene, common_dir, changes)))
        || has_lost_objects(scene, common_dir, changes, git)
}

/// Whether a file is gone that git never deletes, and cannot get again.
fn is_missed(scene: &Scene, common_dir: &Path, change: &Change) -> bool {
    let Ok(name) = change.path.strip_prefix(common_dir) else { return false };
    let has_no_remote = || scene.refs(common_dir).before.under("refs/remotes/").next().is_none();
    // A change to a reftable takes the reflogs along.
    let has_reflogs = || !common_dir.join("reftable").exists();
    change.old_file().is_some()
        && change.after.is_none()
        && (name == Path::new("index")
            || (name == Path::new("logs/HEAD") && has_reflogs())
            || (name.starts_with("lfs/objects")
                && !scene.call.step.says("prune")
                && has_no_remote()))
}

/// Whether a file has been changed in a way in which git never changes it.
fn is_garbled(scene: &Scene, common_dir: &Path, change: &Change) -> bool {
    let Some((old, new)) = change.old_file().zip(change.new_file()) else { return false };
    let (path, around) = (change.path.as_path(), &scene.around);
    let Ok(name) = path.strip_prefix(common_dir) else { return false };
    if old.has_same_bytes(new) {
        false
    } else if objects::is_data(path) && name.starts_with("objects") {
        // Git touches an object that it finds there already, which says nothing where it was not read.
        old.stat.size != new.stat.size || (old.key().is_some() && new.key().is_some())
    } else if name == Path::new("index") {
        around
            .now
            .read(path)
            .is_some_and(|index| !around.before.object_format(common_dir).is_sealed(&index))
    } else if name.starts_with("refs") {
        around
            .now
            .first_line(path)
            .is_none_or(|line| !git::is_id(&line) && !line.starts_with("ref: "))
    } else if name == Path::new("logs/HEAD") {
        // Git adds lines to a reflog, or drops some.
        let lines = |text: Option<Vec<u8>>| text.map(|text| text.lines().count());
        lines(around.before.read(path)) == lines(around.now.read(path))
    } else {
        false
    }
}

/// Whether the step has changed a file that says where a ref is.
pub(super) fn changes_refs(scene: &Scene, common_dir: &Path) -> bool {
    let within = |name: &str| scene.around.diff.within(&common_dir.join(name));
    ["refs", "packed-refs", "reftable", "logs/refs/stash", "HEAD"]
        .iter()
        .any(|name| !within(name).is_empty())
        || within("worktrees").iter().any(|change| change.path.ends_with("HEAD"))
}

/// Whether a ref has been set to a commit that does not exist.
fn has_broken_ref(scene: &Scene, common_dir: &Path, git: &Git) -> bool {
    let refs = scene.refs(common_dir);
    let mut moved =
        refs.now.tips.iter().filter(|(name, commit)| refs.before.tips.get(*name) != Some(commit));
    moved.any(|(_, commit)| git.lacks(commit))
}

/// Whether HEAD led to a commit, and no longer does.
fn has_lost_head(scene: &Scene, common_dir: &Path, changes: &[Change]) -> bool {
    let (refs, around) = (scene.refs(common_dir), &scene.around);
    if refs.before.checked_out(&around.before, common_dir).is_none()
        || refs.now.checked_out(&around.now, common_dir).is_some()
    {
        return false;
    }
    // `git switch --orphan` leaves it so too, and touches little else.
    let is_part_of_orphan = |change: &Change| {
        let name = change.path.strip_prefix(common_dir).unwrap_or(&change.path);
        change.before.is_none()
            || ["HEAD", "index", "reftable"].iter().any(|it| name.starts_with(it))
    };
    let is_on_branch = matches!(refs.now.head_of(&around.now, common_dir), Some(Head::On(_)));
    !(is_on_branch && (changes.iter().all(is_part_of_orphan) || scene.call.step.says("--orphan")))
}

/// Whether objects that were needed have been deleted. Git's own clean-up writes a pack in their place.
fn has_lost_objects(scene: &Scene, common_dir: &Path, changes: &[Change], git: &Git) -> bool {
    let has_new_pack =
        changes.iter().any(|change| change.before.is_none() && objects::is_pack(&change.path));
    let is_needed = |path: &Path| objects::is_data(path) || objects::is_pack_index(path);
    if has_new_pack
        || !changes.iter().any(|change| change.after.is_none() && is_needed(&change.path))
    {
        return false;
    }
    let tips: String = scene.refs(common_dir).now.commits().map(|it| format!("{it}\n")).collect();
    let walk = ["rev-list", "--quiet", "--objects", "--stdin"];
    is_recreated(scene, common_dir)
        || git.exchange(&walk, Some(tips.as_bytes())) == Err(GitError::Refused)
}

/// Whether not one of the commits that had a ref is left, as after `rm -rf .git; git init`.
pub(super) fn is_recreated(scene: &Scene, common_dir: &Path) -> bool {
    let refs = scene.refs(common_dir);
    let mut commits = refs.before.commits().peekable();
    commits.peek().is_some()
        && !common_dir.join("objects/info/alternates").exists()
        && commits.all(|commit| !objects::exists(common_dir, commit))
}
