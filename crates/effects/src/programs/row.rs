//! What can be known about one program.

/// Each is one in the language of [`crate::command_pattern`].
pub type Patterns = &'static [&'static str];

/// A program, and the arguments with which it does each kind of thing.
pub struct Program {
    /// The programs that it holds for, with spaces between them.
    pub(crate) names: &'static str,
    /// The options and variables that say which of its vendor's projects is meant.
    pub(crate) at: &'static str,
    /// It only shows the state of a machine or a service.
    pub inspects: Patterns,
    /// It changes the machine that it runs on, which matters behind `ssh`.
    pub administers: Patterns,
    /// It changes something at its vendor.
    pub writes: Patterns,
    /// These stay on this machine, although they fit `writes`.
    pub but: Patterns,
    /// It copies files to its last operand, which may be elsewhere.
    pub copies: Patterns,
    /// It changes the database that the environment names.
    pub migrates: Patterns,
    /// It changes a registry of packages or images.
    pub publishes: Patterns,
    /// It empties a database.
    pub resets: Patterns,
    /// It erases data on a device or in a keychain.
    pub wipes: Patterns,
    /// It destroys infrastructure.
    pub destroys: Patterns,
}

pub(super) const fn program(names: &'static str) -> Program {
    Program {
        names,
        at: "",
        inspects: &[],
        administers: &[],
        writes: &[],
        but: &[],
        copies: &[],
        migrates: &[],
        publishes: &[],
        resets: &[],
        wipes: &[],
        destroys: &[],
    }
}

impl Program {
    pub(super) const fn at(self, at: &'static str) -> Self {
        Self { at, ..self }
    }
    pub(super) const fn inspects(self, inspects: Patterns) -> Self {
        Self { inspects, ..self }
    }
    pub(super) const fn administers(self, administers: Patterns) -> Self {
        Self { administers, ..self }
    }
    pub(super) const fn writes(self, writes: Patterns) -> Self {
        Self { writes, ..self }
    }
    pub(super) const fn but(self, but: Patterns) -> Self {
        Self { but, ..self }
    }
    pub(super) const fn copies(self, copies: Patterns) -> Self {
        Self { copies, ..self }
    }
    pub(super) const fn migrates(self, migrates: Patterns) -> Self {
        Self { migrates, ..self }
    }
    pub(super) const fn publishes(self, publishes: Patterns) -> Self {
        Self { publishes, ..self }
    }
    pub(super) const fn resets(self, resets: Patterns) -> Self {
        Self { resets, ..self }
    }
    pub(super) const fn wipes(self, wipes: Patterns) -> Self {
        Self { wipes, ..self }
    }
    pub(super) const fn destroys(self, destroys: Patterns) -> Self {
        Self { destroys, ..self }
    }
}
