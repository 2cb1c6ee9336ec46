//! Setting HarnessKit up and taking it out again, without losing anything of the user's.
//!
//! Every change is first worked out as a `plan`, which can be shown, backed up and then written.
//!
//! - The whole: `decisions` says what is to be set up and in which `scope`, `layout` plans that, and
//!   `removal` plans taking it out.
//! - The hooks: `hook_file` is where a client reads them, `registration` edits that, `binaries`
//!   installs what it names, and `health` says whether they will run.
//! - Instructions: `generated` is the text, and `claude_md` and `agents_md` choose its file.
//! - Editing in place: `json` for settings, `marks` for our block in a text, `git_files` for git's
//!   files, `minimal` for that choice in a config, and `feature_list`.
//! - Proposals: `pending` keeps those that wait, and `change` applies one to its file.
//! - Taking back: `receipt` for `init`, `revert` for any other plan, and `purge` for the data.

pub(crate) mod agents_md;
pub(crate) mod binaries;
pub(crate) mod change;
pub(crate) mod claude_md;
pub(crate) mod decisions;
pub(crate) mod feature_list;
pub(crate) mod generated;
pub(crate) mod git_files;
pub(crate) mod health;
pub(crate) mod hook_file;
pub(crate) mod json;
pub(crate) mod layout;
pub(crate) mod marks;
pub(crate) mod minimal;
pub(crate) mod pending;
pub(crate) mod plan;
pub(crate) mod purge;
pub(crate) mod receipt;
pub(crate) mod registration;
pub(crate) mod removal;
pub(crate) mod revert;
pub(crate) mod scope;
