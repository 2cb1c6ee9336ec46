//! The options of `harnesskit init`.

use harnesskit_project::config::Preset;

use crate::cli::agent_option;
use crate::cli::consent::Consent;
use crate::setup::hook_file::Agent;
use crate::setup::scope::Scope;

#[derive(clap::Args)]
pub(in crate::cli) struct Options {
    /// beginner, intermediate or advanced [default: the present one, or intermediate]
    #[arg(long)]
    pub(super) preset: Option<Preset>,
    /// The client to set up; repeat it for several [default: claude, and those already set up]
    #[arg(long, value_parser = agent_option::parser(), ignore_case = true, value_delimiter = ',')]
    pub(super) agent: Vec<Agent>,
    /// Whose settings to put the hooks into
    #[arg(long, value_enum, ignore_case = true, default_value = "project")]
    pub(super) scope: Scope,
    /// Guard and undo alone: no checks, feature list, notes or instructions
    #[arg(long)]
    pub(super) minimal: bool,
    /// Add what --minimal has left out
    #[arg(long, conflicts_with = "minimal")]
    pub(super) full: bool,
    /// Also block the sessions of those who have not installed HarnessKit
    #[arg(long)]
    pub(super) require: bool,
    /// Have Claude Code start the hooks directly, which is quicker. Needs --scope local or user
    #[arg(long, conflicts_with = "require")]
    pub(super) no_shell: bool,
    /// Allow the detected test and lint commands, deny reading secret files, and let an undo out of the sandbox
    #[arg(long)]
    pub(super) permissions: bool,
    #[command(flatten)]
    pub(super) consent: Consent,
}
