//! What a destination is called.

/// A longer name is cut short.
const MAX_NAME: usize = 120;

/// A host, repository, cloud project, database server or MCP tool that a step would change.
#[derive(Debug)]
pub struct Destination {
    /// Such as `api.example.com`, `github.com/acme/app`, `fly:shop` or `mcp__mail__send`. It needs no quotes in a shell.
    pub name: String,
    /// What is done there, as the words before the name.
    pub change: &'static str,
    /// The words by which a permission rule would name it.
    pub in_rules: String,
}

impl Destination {
    pub(super) fn new(change: &'static str, name: &str) -> Self {
        let plain = |c: char| if c.is_alphanumeric() || "._-/:@".contains(c) { c } else { '_' };
        let name: String = name.chars().take(MAX_NAME).map(plain).collect();
        Self { in_rules: name.clone(), name, change }
    }
}
