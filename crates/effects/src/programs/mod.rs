//! What programs do with which subcommands. To teach HarnessKit one more, add a row to `table.rs`.
//!
//! Programs that launch another command are in the `shell` crate, which needs them to read a line.

mod row;
mod table;

use harnesskit_shell::{Command, is_basic, listed};
pub use row::{Patterns, Program};

use crate::command_pattern;

/// The row of the program with this name.
pub fn named(name: &str) -> Option<&'static Program> {
    if is_basic(name) {
        return None;
    }
    table::PROGRAMS.iter().find(|row| row.names.contains(name) && listed(row.names, name))
}

impl Program {
    /// Whether the command fits a pattern in one column of this row, and is not only a rehearsal.
    pub fn does(&self, command: &Command, column: fn(&Self) -> Patterns) -> bool {
        column(self).iter().any(|pattern| command_pattern::fits(pattern, command))
            && !command_pattern::is_rehearsal(command)
    }

    /// Whether the command changes something at the program's vendor.
    pub(crate) fn writes_at_vendor(&self, command: &Command) -> bool {
        self.does(command, |row| row.writes) && !self.does(command, |row| row.but)
    }
}

/// Whether the command sends work out for good: it pushes, publishes or deploys.
pub fn ships(command: &Command) -> bool {
    let Some(row) = named(&command.program) else { return false };
    row.does(command, |row| row.publishes) || row.writes_at_vendor(command)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_program_has_one_row() {
        let mut seen = std::collections::BTreeSet::new();
        for name in super::table::PROGRAMS.iter().flat_map(|row| row.names.split(' ')) {
            assert!(seen.insert(name), "{name} has two");
            assert!(super::named(name).is_some(), "{name} is never looked up");
        }
    }
}
