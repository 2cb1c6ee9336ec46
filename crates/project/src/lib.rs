//! What HarnessKit finds and keeps on disk.
//!
//! Everything starts from a [`Project`], which is found from any folder in it. From there come its
//! [`config`], its packages ([`detect`]), its features, and the session [`log`].
//! Nothing here judges a call: that is the guard's job.
//!
//! | Subject | Modules |
//! |---|---|
//! | Which project this is, and whose config applies | [`Project`], [`trust`], [`moves`] |
//! | What the user has set | [`config`], [`destinations`], and their [`shell`] with its [`aliases`] |
//! | Its languages and tools | [`toolchains`] has the tables, and [`detect`] finds them on disk |
//! | How the client is set up | [`client_settings`], [`instructions`], [`sandbox`], [`added_folders()`] |
//! | Its features, and who works on which | [`progress`], [`claims`], [`feature_merge`] |
//! | What sessions have done | [`log`], [`sessions`], and [`state`] for what may be lost |
//! | Which copy of a hook handles an event | [`runs`] |
//!
//! People edit many of these files, and a kill may cut any of them short. So a reader keeps what it
//! can of a damaged file, and no fault in a config loosens a rule.
//!
//! ```
//! use harnesskit_project::Project;
//!
//! let project = Project::find(&std::env::current_dir()?);
//! let (action, _set_by) = project.config().action("git_push_force");
//! println!("In {}, a force push gets {action}.", project.root.display());
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod added_folders;
pub mod aliases;
pub mod claims;
pub mod client_settings;
pub mod config;
pub mod destinations;
pub mod detect;
pub mod feature_merge;
pub mod instructions;
pub mod log;
pub mod moves;
pub mod progress;
mod project;
pub mod runs;
pub mod sandbox;
pub mod sessions;
pub mod shell;
pub mod state;
pub mod toolchains;
pub mod trust;

pub use added_folders::added_folders;
pub use project::Project;
