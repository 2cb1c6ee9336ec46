//! Finds the shell's own complaint in a call's output.
//!
//! A line of several commands succeeds if its last one does, so such a complaint is often the only
//! sign that a command never ran.

/// What shells say when they do not run a command.
const COMPLAINTS: &[&str] = &[
    "no matches found: ",
    "command not found",
    " not found",
    "read-only variable: ",
    "bad pattern: ",
];
/// How shells start a message. zsh calls itself `(eval)` when a client runs it.
const SPEAKERS: &[&str] =
    &["(eval):", "zsh:", "bash:", "sh:", "/bin/bash:", "/bin/sh:", "/usr/bin/bash:"];

/// The first complaint that is about a word of `command`. One about any other word may stand in
/// a file that the command has shown.
pub(super) fn find<'a>(command: &str, output: &'a str) -> Option<&'a str> {
    output
        .lines()
        .filter(|line| SPEAKERS.iter().any(|speaker| line.starts_with(speaker)))
        .map(str::trim_end)
        .find(|line| {
            subject_of(line).is_some_and(|name| !name.is_empty() && command.contains(name))
        })
}

/// The name that a complaint is about, which stands after it or else before it.
fn subject_of(line: &str) -> Option<&str> {
    let (before, after) = COMPLAINTS.iter().find_map(|complaint| line.split_once(complaint))?;
    let named = match after.trim_matches([':', ' ']) {
        "" => before.trim_end_matches([':', ' ']).rsplit(' ').next()?,
        named => named,
    };
    // The shell names a path after it has filled in the variables at its start.
    named.trim_end_matches('/').rsplit('/').next()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_complaint_about_the_command_counts() {
        for (command, line, counts) in [
            ("ls $D/*.md | wc -l", "(eval):1: no matches found: /a/*.md", true),
            ("psql -c x | head", "bash: line 1: psql: command not found", true),
            ("npx astro build | tail", "sh: 1: astro: not found", true),
            ("echo ===; ls", "(eval):1: == not found", true),
            ("cat old.log", "zsh:1: command not found: python", false),
            ("grep python notes", "notes: python: command not found", false),
        ] {
            let output = format!("first\n{line}\nlast");
            assert_eq!(super::find(command, &output), counts.then_some(line));
        }
    }
}
