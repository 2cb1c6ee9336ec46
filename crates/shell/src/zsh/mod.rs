//! Where zsh differs from bash. The bash walker reads both, and calls in here while it is in zsh.
//!
//! | Files | Job |
//! |---|---|
//! | `shell` | When text is zsh, and the options and builtins of its own |
//! | `translate`, `cursor`, `words` | zsh's grammar, translated to the bash that does the same |
//! | `parameter`, `modifiers` | `$name` with its flags, subscripts and modifiers |

mod cursor;
mod modifiers;
mod parameter;
mod shell;
#[cfg(test)]
mod tests;
mod translate;
mod words;
