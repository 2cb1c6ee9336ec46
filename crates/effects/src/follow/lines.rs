//! The lines of Makefiles, justfiles and git configs.

/// Each line with its number, and with those that a `\` continues it on.
pub(super) fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (line, number) in text.lines().zip(1..) {
        let content = line.strip_suffix('\\');
        match lines.last_mut() {
            Some((_, last)) if continues => {
                last.extend([" ", content.unwrap_or(line).trim_start()])
            }
            _ => lines.push((number, content.unwrap_or(line).to_owned())),
        }
        continues = content.is_some();
    }
    lines
}

/// A command without the marks that silence it or ignore its failure.
pub(super) fn without_prefixes(command: &str) -> &str {
    command.trim_start_matches(['@', '-', '+', ' ', '\t'])
}

/// The commands as one text, in which each keeps its distance from the first line.
pub(super) fn as_one_script(commands: Vec<(usize, String)>) -> Option<(usize, String)> {
    let first = commands.first()?.0;
    let mut text = String::new();
    let mut reached = first;
    for (line, command) in commands {
        text += &"\n".repeat(line - reached);
        text += &command;
        reached = line;
    }
    Some((first, text))
}
