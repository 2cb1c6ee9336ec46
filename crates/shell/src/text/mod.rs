//! Small questions about plain strings, which every dialect asks.

mod escapes;
mod globs;
mod names;
mod paths;

pub(crate) use escapes::unescape;
pub use globs::glob_for_regex;
pub(crate) use globs::has_wildcard;
pub use names::{is_basic, listed};
pub(crate) use names::{is_name, name_length, parameter_length};
pub(crate) use paths::{after_tilde, file_name, has_script_extension, is_absolute};
