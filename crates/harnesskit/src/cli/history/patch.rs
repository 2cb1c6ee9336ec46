//! Writes changes as a patch that `git apply` takes.

use std::path::Path;

use bstr::ByteSlice;
use harnesskit_base::files::spelling;
use harnesskit_base::{redact, text};
use harnesskit_timeline::{Change, Timeline};

use super::files::{Fate, Files, Side, Sides, Withheld};
use super::lines;

const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// How many bytes go into one line of a binary patch. The letter before it stands for their number.
const LINE_LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// One changed file, ready to be written.
pub(in crate::cli) struct FilePatch {
    /// From the worktree's top, with `/` between its parts.
    name: Vec<u8>,
    pub(in crate::cli) fate: Fate,
    sides: Result<Sides, Withheld>,
}

impl FilePatch {
    pub(in crate::cli) fn new(files: &Files, top: &Path, change: &Change) -> Self {
        let (name, sides) = match change.path.strip_prefix(top) {
            Ok(inside) => (
                bstr::join("/", inside.iter().map(|it| it.as_encoded_bytes())),
                files.sides(change),
            ),
            Err(_) => (spelling::for_shell(&change.path).into_bytes(), Err(Withheld::Outside)),
        };
        Self { name, fate: Fate::of(change), sides }
    }

    /// Its name, fit to show.
    pub(in crate::cli) fn name(&self) -> String {
        text::one_line(&self.name.to_str_lossy(), 300)
    }

    /// Its hunks for people, with secrets masked, or why there are none.
    pub(in crate::cli) fn readable(&self) -> Result<String, &'static str> {
        let sides = self.sides.as_ref().map_err(|why| why.words())?;
        if !sides.is_text() {
            return Err("not text");
        }
        // Each side is masked whole, since a hunk may show only the middle of a key.
        let masked = |bytes: &[u8]| redact(&bytes.to_str_lossy()).into_owned();
        let hunks = lines::hunks(
            masked(sides.old_bytes()).as_bytes(),
            masked(sides.new_bytes()).as_bytes(),
        );
        match (hunks.is_empty(), self.fate) {
            (false, _) => Ok(text::printable(&hunks.to_str_lossy())),
            (true, Fate::Modified) if sides.old_bytes() == sides.new_bytes() => {
                Err("only its mode")
            }
            (true, Fate::Modified) => Err("only a secret in it"),
            (true, _) => Err("empty"),
        }
    }
}

/// The files that are only named come first, where git passes over them, and binary ones last.
pub(super) fn write(timeline: &Timeline, patches: &[FilePatch]) -> Vec<u8> {
    let (mut notes, mut texts, mut binaries) = (Vec::new(), Vec::new(), Vec::new());
    for patch in patches {
        let name = &patch.name;
        match &patch.sides {
            Err(why) => {
                let (fate, name) = (patch.fate.word(), patch.name());
                notes.extend(format!("# {fate} {name} ({})\n", why.words()).bytes());
            }
            Ok(sides) => {
                let out = if sides.is_text() { &mut texts } else { &mut binaries };
                let (before, after) = (sides.before.as_ref(), sides.after.as_ref());
                // To git, a file that becomes a symlink is one that goes and one that comes.
                if before.zip(after).is_some_and(|(old, new)| old.mode[..2] != new.mode[..2]) {
                    write_file(out, timeline, name, before, None);
                    write_file(out, timeline, name, None, after);
                } else if before != after {
                    write_file(out, timeline, name, before, after);
                }
            }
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
    let (old_name, new_name) = (quoted("a/", name), quoted("b/", name));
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
        let id = |side: Option<&Side>| match side {
            Some(side) => timeline.blob_id(&side.bytes),
            None => "0".repeat(timeline.blob_id(b"").len()),
        };
        head += &format!("index {}..{}\nGIT binary patch\n", id(before), id(after));
        out.extend([head.into_bytes(), literal(new), literal(old)].concat());
    } else {
        let shown = |side: Option<&Side>, name: &str| match side {
            // The tab tells other programs than git where a name with a space ends.
            Some(_) if name.contains(' ') => format!("{name}\t"),
            Some(_) => name.to_owned(),
            None => "/dev/null".to_owned(),
        };
        head += &format!("--- {}\n+++ {}\n", shown(before, &old_name), shown(after, &new_name));
        out.extend([head.into_bytes(), lines::hunks(old, new)].concat());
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
