//! A command without the file contents that it carries.

use crate::bash::scan;

/// No caller shows more than the start of a command.
const MAX_BYTES: usize = 8192;

/// The start of `command`, with `…` for each heredoc's body and for text echoed into a file.
///
/// This only cuts text as it is typed. For what a command does, use [`read`](crate::read()).
pub fn outline(command: &str) -> String {
    let text = command.as_bytes();
    let mut kept = Vec::new();
    let mut at = 0;
    let mut heredocs: Vec<&[u8]> = Vec::new();
    while at < text.len() && kept.len() < MAX_BYTES {
        let starts_word = at == 0 || b" \t\n;&|(".contains(&text[at - 1]);
        let (shown, end) = match &text[at..] {
            [b'<', b'<', b'<', ..] => ("<<< … ", operands_end(text, at + 3)),
            [b'<', b'<', rest @ ..] => {
                scan::note_heredoc(rest, &mut heredocs);
                ("<<", at + 2)
            }
            [b'\n', ..] if !heredocs.is_empty() => {
                // With its delimiter, what follows a heredoc still reads as commands.
                for delimiter in &heredocs {
                    kept.extend(["\n…\n".as_bytes(), delimiter].concat());
                }
                at = scan::past_heredocs(text, at, &mut heredocs);
                continue;
            }
            [b'e', b'c', b'h', b'o', b' ', ..] if starts_word && is_saved(text, at) => {
                ("echo … ", operands_end(text, at))
            }
            [b'p', b'r', b'i', b'n', b't', b'f', b' ', ..] if starts_word && is_saved(text, at) => {
                ("printf … ", operands_end(text, at))
            }
            _ => ("", at + 1),
        };
        kept.extend(if shown.is_empty() { &text[at..end] } else { shown.as_bytes() });
        at = end;
    }
    String::from_utf8_lossy(&kept).into_owned()
}

fn operands_end(text: &[u8], mut at: usize) -> usize {
    while at < text.len() && !b"\n;&|>)".contains(&text[at]) {
        at = scan::skip(text, at);
    }
    at
}

/// Whether the output of the command at `at` goes to a file or to `tee`.
fn is_saved(text: &[u8], at: usize) -> bool {
    match &text[operands_end(text, at)..] {
        [b'>', next, ..] => *next != b'&',
        [b'|', rest @ ..] => {
            rest.trim_ascii_start().starts_with(b"tee") || rest.starts_with(b" sudo tee")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn leaves_out_contents() {
        for (command, outline) in [
            ("cat > a <<'EOF'\nbody\nEOF\nls", "cat > a <<'EOF'\n…\nEOF\nls"),
            ("echo 'a; b' >> a && echo done", "echo … >> a && echo done"),
            ("printf 'x\n' | tee a", "printf … | tee a"),
            ("cat <<< 'body' > a", "cat <<< … > a"),
        ] {
            assert_eq!(super::outline(command), outline);
        }
    }
}
