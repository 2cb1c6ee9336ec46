//! Writes changes as a patch that `git apply` takes.

use super::file_patch::FilePatch;
use super::lines;
use super::reader::Side;
use crate::timeline::Timeline;

const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// How many bytes go into one line of a binary patch. The letter before it stands for their number.
const LINE_LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The patch for these files. Those that are only named come first, where git passes over them,
/// and binary ones last.
pub fn write(timeline: &Timeline, patches: &[FilePatch]) -> Vec<u8> {
    let mut notes = Vec::new();
    let mut texts = Vec::new();
    let mut binaries = Vec::new();
    for patch in patches {
        let sides = match &patch.sides {
            Ok(sides) => sides,
            Err(why) => {
                notes.extend(format!("# {} {} ({why})\n", patch.kind.name(), patch.name()).bytes());
                continue;
            }
        };
        let out = if sides.is_text() { &mut texts } else { &mut binaries };
        let before = sides.before.as_ref();
        let after = sides.after.as_ref();
        // To git, a file that becomes a symlink is one that goes and one that comes.
        if before.zip(after).is_some_and(|(old, new)| old.is_symlink() != new.is_symlink()) {
            write_file(out, timeline, &patch.path, before, None);
            write_file(out, timeline, &patch.path, None, after);
        } else if before != after {
            write_file(out, timeline, &patch.path, before, after);
        }
    }
    [notes, texts, binaries].concat()
}

fn write_file(
    out: &mut Vec<u8>,
    timeline: &Timeline,
    name: &[u8],
    before: Option<&Side>,
    after: Option<&Side>,
) {
    let old_name = quoted("a/", name);
    let new_name = quoted("b/", name);
    let mut head = format!("diff --git {old_name} {new_name}\n");
    match (before, after) {
        (None, Some(new)) => head += &format!("new file mode {}\n", new.mode),
        (Some(old), None) => head += &format!("deleted file mode {}\n", old.mode),
        (Some(old), Some(new)) if old.mode != new.mode => {
            head += &format!("old mode {}\nnew mode {}\n", old.mode, new.mode);
        }
        _ => {}
    }
    let old = before.map_or(&[][..], |side| &side.bytes);
    let new = after.map_or(&[][..], |side| &side.bytes);
    if old == new {
        out.extend(head.bytes());
    } else if old.contains(&0) || new.contains(&0) {
        head += &format!("index {}..{}\n", blob_id(timeline, before), blob_id(timeline, after));
        head += "GIT binary patch\n";
        out.extend([head.into_bytes(), literal(new), literal(old)].concat());
    } else {
        head += &format!("--- {}\n+++ {}\n", label(before, &old_name), label(after, &new_name));
        out.extend([head.into_bytes(), lines::hunks(old, new)].concat());
    }
}

/// A file that is not there has an id of zeros.
fn blob_id(timeline: &Timeline, side: Option<&Side>) -> String {
    match side {
        Some(side) => timeline.blob_id(&side.bytes),
        None => "0".repeat(timeline.blob_id(b"").len()),
    }
}

/// What follows `---` or `+++`.
fn label(side: Option<&Side>, name: &str) -> String {
    match side {
        // The tab tells other programs than git where a name with a space ends.
        Some(_) if name.contains(' ') => format!("{name}\t"),
        Some(_) => name.to_owned(),
        None => "/dev/null".to_owned(),
    }
}

/// A name as git writes it: in quotes and with octal escapes, if it has any odd byte.
fn quoted(prefix: &str, name: &[u8]) -> String {
    let is_odd = |byte: &u8| !(b' '..=b'~').contains(byte) || b"\"\\".contains(byte);
    let mut text = prefix.to_owned();
    for byte in name {
        if is_odd(byte) {
            text += &format!("\\{byte:03o}");
        } else {
            text.push(char::from(*byte));
        }
    }
    if name.iter().any(is_odd) { format!("\"{text}\"") } else { text }
}

/// A whole content in a binary patch: deflated, and in base 85.
fn literal(bytes: &[u8]) -> Vec<u8> {
    let mut text = format!("literal {}\n", bytes.len()).into_bytes();
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6).chunks(LINE_LENGTHS.len()) {
        text.push(LINE_LENGTHS[line.len() - 1]);
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            text.extend(
                (0..5).rev().map(|place| BASE85[(number / 85_u32.pow(place) % 85) as usize]),
            );
        }
        text.push(b'\n');
    }
    text.push(b'\n');
    text
}
