//! Events, calls and replies in words that belong to no client.

mod edit;
mod event;
mod operation;
mod reply;

pub use edit::Edit;
pub use event::{CallResult, HookEvent, Trigger};
pub use operation::{Call, Operation, ToolKind};
pub(crate) use reply::Decision;
pub use reply::Reply;
