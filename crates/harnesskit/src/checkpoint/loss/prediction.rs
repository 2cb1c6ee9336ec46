//! Says after a call what has become of the snapshot that its text had called for.

use std::path::Path;

use harnesskit_project::files::FileError;
use harnesskit_project::snapshot::{self, Content, Entry, Origin};

use super::{fate, likeness};
use crate::checkpoint::store::OpenCall;

/// Notes in a call's predicted snapshot what the call left, and whether it lost nothing after all.
/// `is_compared` accepts the paths about which the checkpoint has had its say.
pub(crate) fn settle_prediction(
    call: &OpenCall,
    is_compared: impl Fn(&Path) -> bool,
    has_repo: bool,
    has_ended: bool,
) -> Result<(), FileError> {
    let Some(mut predicted) = snapshot::find(&call.id) else { return Ok(()) };
    predicted.unconfirmed &= !has_ended;
    if predicted.origin == Origin::Loss {
        return predicted.write();
    }
    let is_lost = |entry: &Entry| {
        let Content::File { sha256, size: 1.., .. } = &entry.content else { return false };
        let contents = || fate::on_disk(&snapshot::object(sha256)).zip(fate::on_disk(&entry.path));
        let is_edit = || {
            contents()
                .is_some_and(|(old, new)| !new.is_empty() && !likeness::is_replaced(&old, &new))
        };
        !is_compared(&entry.path) && !entry.is_in_place() && !is_edit()
    };
    let is_harmless =
        !predicted.entries.iter().any(is_lost) && (has_repo || predicted.refs.is_empty());
    predicted.origin = if is_harmless { Origin::Harmless } else { Origin::Predicted };
    predicted
        .entries
        .iter_mut()
        .for_each(|entry| entry.left = Some(snapshot::fingerprint(&entry.path)));
    predicted.write()
}
