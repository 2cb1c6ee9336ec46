//! What PowerShell and cmd have in common.

mod command_line;
mod environment;
mod flow;
mod native;
mod paths;
mod programs;

pub(crate) use command_line::{Quoting, command_line, split_arguments};
pub(crate) use flow::{ChainOperator, OutputFile};
pub(crate) use paths::{
    as_argument, as_path, device, has_extension, is_null_device, is_rooted, joined_path, parent,
};
pub(crate) use programs::process_pattern;
