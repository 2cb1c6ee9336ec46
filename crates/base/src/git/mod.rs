//! Facts about a git repository. The cheap ones are read from its files, without running git.

mod repo;
mod run;
mod status;

pub use repo::Repo;
pub use run::GitError;
pub use status::StatusEntry;
