//! Lists of names, and the names of programs and variables.

/// Whether `name` is one of the space-separated `names`.
pub fn listed(names: &str, name: &str) -> bool {
    // Most names are in no list. In a long one, a search shows that far quicker than a split.
    !name.is_empty()
        && (names.len() < 32 || names.contains(name))
        && names.as_bytes().split(|b| *b == b' ').any(|known| known == name.as_bytes())
}

/// Whether the program is a builtin or a text tool that has no subcommands and runs no other.
///
/// Most commands of a line or a script are, so a table of programs need not be searched for them.
pub fn is_basic(program: &str) -> bool {
    matches!(
        program,
        "" | ":"
            | "["
            | "test"
            | "true"
            | "false"
            | "cd"
            | "pwd"
            | "set"
            | "shift"
            | "exit"
            | "return"
            | "local"
            | "export"
            | "echo"
            | "printf"
            | "ls"
            | "cat"
            | "head"
            | "tail"
            | "grep"
            | "rg"
            | "sed"
            | "sort"
            | "wc"
            | "dirname"
            | "mkdir"
            | "sleep"
    )
}

/// Whether all of `text` is a variable's name.
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that `text` starts with.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

/// The length of the parameter that `text` starts with: a name, a number or a sign such as `@`.
pub(crate) fn parameter_length(text: &str) -> usize {
    if text.starts_with(['@', '*', '#', '?', '$', '!']) {
        return 1;
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    name_length(text).max(digits)
}
