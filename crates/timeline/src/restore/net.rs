//! What some steps have done to files in the end, without what others have done between them.

use super::disk::RealDisk;
use super::reverse::{Merged, Reversed, Reverser};
use crate::change::{Change, Diff, joined};
use crate::timeline::Timeline;

impl Timeline {
    /// One change for each file or symlink that differs. `changes` has the earliest first.
    ///
    /// Where someone else has edited a file between two of them, it starts from what an undo would leave.
    pub fn net_files(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut net = Vec::new();
        for of_path in joined(changes).chunk_by(|one, other| one.path == other.path) {
            let mut whole = Diff::of(of_path.to_vec()).into_files();
            if of_path.len() > 1
                && let [whole] = &mut whole[..]
            {
                self.leave_out_others(whole, of_path);
            }
            net.extend(whole.into_iter().filter(Change::is_real));
        }
        net
    }

    fn leave_out_others(&self, whole: &mut Change, parts: &[Change]) {
        let merged: &mut Merged = &mut self.merged.borrow_mut();
        let mut reverser = Reverser { disk: &RealDisk::new(&self.store), merged };
        let parts: Vec<&Change> = parts.iter().collect();
        if let Reversed::Merged(entry) =
            reverser.all(&parts, whole.after.as_ref(), whole.before.as_ref())
        {
            whole.before = Some(entry);
        }
    }
}
