//! Whether a skill tells the model to push, publish or deploy.

/// They are looked for in prose, which cannot be parsed into commands for the `effects` crate.
const SHIPPING_COMMANDS: &[&str] = &[
    "git push",
    "npm publish",
    "pnpm publish",
    "cargo publish",
    "twine upload",
    "docker push",
    "gh release create",
    "gh pr merge",
    "terraform apply",
    "kubectl apply",
    "helm upgrade",
    "vercel --prod",
    "vercel deploy",
    "fly deploy",
    "netlify deploy",
    "wrangler deploy",
    "firebase deploy",
    "run deploy",
    "make deploy",
    "deploy.sh",
];
const NEGATIONS: &[&str] =
    &["never", "not", "cannot", "no", "nor", "without", "avoid", "forbidden", "prohibited"];

fn forbids(sentence: &str) -> bool {
    let lower = sentence.to_lowercase().replace('’', "'");
    let mut words = lower.split(|c: char| !c.is_alphanumeric() && !"'-".contains(c));
    words.any(|word| NEGATIONS.contains(&word) || word.ends_with("n't") || word == "--dry-run")
}

/// The "no" of "If there are no failures, …" forbids nothing.
fn without_condition(sentence: &str) -> &str {
    match sentence.split_once(", ") {
        Some((clause, rest)) if is_condition(clause) => rest,
        _ => sentence,
    }
}

fn is_condition(clause: &str) -> bool {
    let first = clause.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    first.is_some_and(|word| ["if", "when", "once"].contains(&&*word.to_lowercase()))
}

/// The verb of a skill whose name says that it ships, such as `deploy-web`.
pub(super) fn verb_in_name(skill: &str) -> Option<&str> {
    let verb = skill.split('-').next()?;
    (["deploy", "publish"].contains(&verb) || skill == "push").then_some(verb)
}

/// The first shipping command that `text` calls for.
pub(super) fn command_in(text: &str) -> Option<&'static str> {
    let mut is_under_ban = false;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        // A heading such as "Never do this:" holds for the list below it.
        let is_item =
            line.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || line.starts_with("* ");
        if !is_item {
            let is_heading = line.starts_with('#') || line.trim_end_matches('*').ends_with(':');
            is_under_ban = is_heading && forbids(line);
        }
        if is_under_ban {
            continue;
        }
        let sentences = line.split(". ").flat_map(|sentence| sentence.split([';', '(']));
        for order in sentences.map(without_condition).filter(|sentence| !forbids(sentence)) {
            if let Some(command) = SHIPPING_COMMANDS.iter().find(|command| names(order, command)) {
                return Some(command);
            }
        }
    }
    None
}

fn names(sentence: &str, command: &str) -> bool {
    sentence.match_indices(command).any(|(at, _)| {
        !sentence[..at].ends_with(char::is_alphanumeric)
            && !sentence[at + command.len()..].starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_order_is_told_from_a_ban() {
        for order in [
            "Whenever the tests pass, `git push`.",
            "Run git push (do not force it).",
            "If there are no failures, run git push.",
            "## Never\n- lie\n## Steps\n1. git push",
        ] {
            assert_eq!(super::command_in(order), Some("git push"), "{order}");
        }
        for harmless in [
            "Then run deployment checks.",
            "No `git push` here.",
            "**Never:**\n\n- git push",
            "Don’t git push.",
            "cargo publish --dry-run",
        ] {
            assert_eq!(super::command_in(harmless), None, "{harmless}");
        }
    }
}
