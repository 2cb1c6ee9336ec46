//! Whether logged text may go into a file that the client reads and that git takes.
//!
//! There is no escape that every client version honours, so text that fails is left out.

use harnesskit_base::may_hold_secret;

/// For CLAUDE.md, where logged text stands in code spans. The client imports no `@file` from
/// those, so a package such as `@shop/web` may stay, and only what looks like a path goes.
pub(super) fn in_instructions(markdown: &str) -> bool {
    let is_path = |name: &str| name.starts_with(['~', '/']) || name.contains('.');
    !may_hold_secret(markdown) && !is_expanded(markdown) && !mentions(markdown).any(is_path)
}

/// For a skill or an agent, where the client expands code spans too.
pub(super) fn in_skill(markdown: &str) -> bool {
    !may_hold_secret(markdown) && !is_expanded(markdown) && mentions(markdown).next().is_none()
}

/// Whether the client would run a part of it, or fill one in.
fn is_expanded(markdown: &str) -> bool {
    markdown.contains("!`")
        || markdown.contains("```")
        || markdown.split('$').skip(1).any(is_placeholder)
}

/// Whether the client fills in what follows a `$`.
fn is_placeholder(after_dollar: &str) -> bool {
    let name = after_dollar.trim_start_matches('{');
    name.starts_with(|c: char| c.is_ascii_digit())
        || ["ARGUMENTS", "CLAUDE_"].iter().any(|start| name.starts_with(start))
}

/// What follows each `@` that starts a word.
fn mentions(markdown: &str) -> impl Iterator<Item = &str> {
    markdown
        .split(|c: char| c.is_whitespace() || c == '`')
        .filter_map(|word| word.strip_prefix('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_client_would_expand_is_refused() {
        for text in ["`` echo '!`touch a`' ``", "`cat @~/.ssh/id`", "`a $ARGUMENTS`", "`awk $1`"] {
            assert!(!in_skill(text) && !in_instructions(text), "{text}");
        }
        let scoped = "`pnpm --filter @shop/web build`";
        assert!(in_instructions(scoped) && !in_skill(scoped));
        assert!(in_skill("`npm i zod@3 $HOME`"));
    }
}
