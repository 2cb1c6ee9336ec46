//! The folder that the user has opened, and those that they have vouched for.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::Environment;
use crate::files::{self, spelling};

/// The number is the format's version.
const GRANTS: &str = "trusted-1";

static OPENED_IN: OnceLock<PathBuf> = OnceLock::new();

/// Says where the user opened the client, for the rest of this process. The first call counts.
pub fn set_folder(folder: &Path) {
    OPENED_IN.get_or_init(|| spelling::real(folder).unwrap_or_else(|_| folder.to_owned()));
}

/// Where the user opened the client, if a client started this process.
pub fn folder() -> Option<&'static Path> {
    OPENED_IN.get().map(PathBuf::as_path)
}

/// The file in the `state` folder that says that the user trusts `folder`. Its name goes with the
/// folder itself, so a later clone at the same path does not inherit it.
pub fn grant_file(state: &Path, folder: &Path) -> Option<PathBuf> {
    Some(state.join(GRANTS).join(files::identity(folder)?))
}

/// Whether the user has vouched for the folder.
pub fn is_granted(folder: &Path) -> bool {
    grant_file(&Environment::Process.state_folder(), folder).is_some_and(|file| file.exists())
}
