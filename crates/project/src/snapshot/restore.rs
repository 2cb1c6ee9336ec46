//! Puts one saved path back, in one step and never through a symlink.

use std::fs;
use std::io;
use std::path::Path;

use super::entry::{Content, Entry, read, shared_inode};
use super::store::{self, hash_of};
use crate::files;

impl Entry {
    /// Whether the path is as it was saved. A folder only has to be there.
    pub fn is_in_place(&self) -> bool {
        let hash = |now: u64| match self.content {
            Content::File { size, .. } if size == now => Ok(hash_of(&self.path)?),
            _ => Ok(String::new()),
        };
        self.obstacle().is_none()
            && match (read(&self.path, hash), &self.content) {
                (Ok(Some(Content::Folder { .. })), Content::Folder { .. }) => true,
                (now, saved) => now.is_ok_and(|now| now.as_ref() == Some(saved)),
            }
    }

    /// What stands in the way of restoring it: the path, and what that has become.
    pub fn obstacle(&self) -> Option<(&Path, &'static str)> {
        let is_folder = self.is_folder();
        let from_top: Vec<&Path> = self.path.ancestors().collect();
        from_top.into_iter().rev().find_map(|path| {
            let kind = fs::symlink_metadata(path).ok()?.file_type();
            match (is_folder || path != self.path, kind.is_dir()) {
                (true, false) => {
                    Some((path, if kind.is_symlink() { "a symlink" } else { "a file" }))
                }
                (false, true) => fs::read_dir(path).ok()?.next().map(|_| (path, "a folder")),
                _ => None,
            }
        })
    }

    /// Puts it back, with the folders above it.
    pub fn restore(&self) -> io::Result<()> {
        if let Some((path, kind)) = self.obstacle() {
            return Err(io::Error::other(format!(
                "{} is now {kind}; move it away first",
                path.display()
            )));
        }
        let is_taken = fs::symlink_metadata(&self.path).is_ok_and(|it| !it.is_dir());
        match &self.content {
            // Its owner's bits come with `seal`, once it has been filled.
            Content::Folder { mode } => {
                fs::create_dir_all(&self.path).and_then(|()| set_mode(&self.path, mode | 0o700))
            }
            Content::Link { target } => self.put(|name| symlink(target, name)),
            Content::File { sha256, mode, .. } => {
                let object = store::object(sha256);
                if hash_of(&object).ok().as_ref() != Some(sha256) {
                    return Err(io::Error::other("its saved copy is missing or damaged"));
                }
                let copy_to = |name: &Path| {
                    let mut copy = fs::File::create(name)?;
                    set_mode(name, 0o600)?;
                    io::copy(&mut fs::File::open(&object)?, &mut copy)?;
                    set_mode(name, *mode)?;
                    // Where no file was, a power cut loses nothing, and thousands of syncs are slow.
                    if is_taken { copy.sync_all() } else { Ok(()) }
                };
                // A new file would leave the other names of this one with the damage.
                if self.shares_damage() { copy_to(&self.path) } else { self.put(copy_to) }
            }
        }
    }

    fn put(&self, draft: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
        if fs::symlink_metadata(&self.path).is_ok_and(|it| it.is_dir()) {
            fs::remove_dir(&self.path)?;
        }
        files::replace(&self.path, draft)
    }

    /// Whether the path is still the same file as when it was saved, and has further names.
    fn shares_damage(&self) -> bool {
        let now =
            fs::symlink_metadata(&self.path).ok().filter(|found| !found.permissions().readonly());
        self.shared_inode.is_some() && self.shared_inode == now.as_ref().and_then(shared_inode)
    }

    /// Gives a restored folder its exact mode, which may not let anything in.
    pub fn seal(&self) -> io::Result<()> {
        match self.content {
            Content::Folder { mode } if self.obstacle().is_none() => set_mode(&self.path, mode),
            _ => Ok(()),
        }
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}
