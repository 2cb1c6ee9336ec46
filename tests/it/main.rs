//! Runs the real binaries in scratch repositories. It needs only Rust and git.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod beyond_undo;
mod briefing;
#[cfg(unix)]
mod checkpoints;
#[cfg(unix)]
mod checks;
#[cfg(unix)]
mod client_upkeep;
#[cfg(unix)]
mod clients;
mod config;
mod config_slips;
#[cfg(unix)]
mod days;
mod debug_log;
mod detect;
#[cfg(unix)]
mod doctor;
mod failures;
mod features;
#[cfg(unix)]
mod footprint;
// The samples hold POSIX paths.
#[cfg(unix)]
mod formats;
#[cfg(unix)]
mod going_back;
mod guard;
mod imports;
mod insights;
#[cfg(unix)]
mod install;
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod kills;
#[cfg(unix)]
mod leaving;
mod lessons;
mod limits;
mod no_shell;
mod other_session;
#[cfg(unix)]
mod own_rules;
mod powershell;
mod properties;
mod pruning;
#[cfg(unix)]
mod readings;
mod replay;
#[cfg(unix)]
mod rescue;
mod rules;
#[cfg(unix)]
mod scopes;
mod secrets;
mod session_log;
mod setup;
#[cfg(unix)]
mod setup_clients;
mod team;
#[cfg(unix)]
mod trust;
#[cfg(unix)]
mod undo;
mod undo_anywhere;
#[cfg(windows)]
mod windows;
