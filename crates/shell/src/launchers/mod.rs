//! Programs that launch another command, whichever shell starts them.
//!
//! | Files | Job |
//! |---|---|
//! | `wrappers` | The table of programs such as `sudo`, `npx` and `ssh`; to add one, add a row |
//! | `candidates` | Where a wrapper's own words end and its command starts |
//! | `unwrap` | Follows the command inside a wrapper, `xargs` or `find -exec` |
//! | `interpreters` | Follows the code that is given to a shell or to another language |

mod candidates;
mod interpreters;
mod unwrap;
mod wrappers;

pub(crate) use interpreters::CodeSource;
pub use wrappers::{LaunchForm, is_launcher, launches};
