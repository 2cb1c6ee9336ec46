//! What stays the same when a failure happens again.

use harnesskit_base::files;

/// A path that holds one of these is made anew for each run.
const TEMP: &[&str] = &["/tmp/", "/var/folders/", "/temp/", "\\temp\\", "/dev/shm/", "/.tmp"];
/// A number after one of these names the kind of failure.
const BEFORE_CODE: &[&str] = &["status", "code", "errno", "http", "error", "with", "signal"];
const CALENDAR: &[&str] = &[
    "mon", "tue", "wed", "thu", "fri", "sat", "sun", "jan", "feb", "mar", "apr", "may", "jun",
    "jul", "aug", "sep", "oct", "nov", "dec", "am", "pm",
];

/// The same for two lines that differ only in line numbers, temp paths, ids and times.
pub(crate) fn of(line: &str) -> String {
    let line = line.to_lowercase();
    let is_edge = |c: char| c.is_whitespace() || "'\"`()[],=".contains(c);
    let mut kept: Vec<&str> = Vec::new();
    for token in line.split(is_edge) {
        if TEMP.iter().any(|folder| token.contains(folder)) {
            continue;
        }
        let token = without_folders(token);
        let parts = token.split([':', '/', '.']).filter(|part| !is_uuid(part));
        for word in parts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_')) {
            let is_code = word.len() <= 3
                && kept.last().is_some_and(|previous| BEFORE_CODE.contains(previous))
                && !token.trim_end_matches(':').contains([':', '-']);
            if !word.is_empty() && (is_code || !varies(word)) {
                kept.push(word);
            }
        }
    }
    format!("{:016x}", files::digest(kept.join(" ").as_bytes()))
}

/// The folders before a file's name depend on where the command ran.
fn without_folders(token: &str) -> &str {
    match token.rsplit_once('/') {
        Some((_, name)) if name.contains('.') && !token.contains("://") => name,
        _ => token,
    }
}

fn is_uuid(part: &str) -> bool {
    part.len() >= 36
        && part.matches('-').count() >= 4
        && part.contains(|c: char| c.is_ascii_digit())
}

/// Whether the word is a number, an id or a part of a date.
fn varies(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        || word.split('_').any(is_id)
        || CALENDAR.contains(&word)
}

fn is_id(part: &str) -> bool {
    let digits = part.bytes().filter(u8::is_ascii_digit).count();
    // A compiler's code, such as `ts2322`, has a few letters and then only digits.
    let is_code = part.len() <= 8
        && digits <= 5
        && part.trim_end_matches(|c: char| c.is_ascii_digit()).len() == part.len() - digits;
    let is_hex = part.len() >= 6 && part.bytes().all(|b| b.is_ascii_hexdigit());
    is_hex || (digits == part.len() && digits >= 3) || (digits >= 2 && part.len() >= 6 && !is_code)
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn ignores_what_changes_from_run_to_run() {
        for (a, b) in [
            ("a.ts(2,7): error TS2322: Type", "web/src/a.ts(140,12): error TS2322: Type"),
            ("open '/tmp/pytest-3/a.db' failed", "open '/private/var/folders/x1/T/b.db' failed"),
            (
                "job 9b2e4c1a-0d3f-4b7e-8a55-aabbccddeeff died",
                "job fdeadbee-aaaa-4ccc-9ddd-0123456789ab died",
            ),
            (
                "<Cart at 0x7f3a> req_a8Fk29xQ order_1234",
                "<Cart at 0x55d1c0> req_Zp01mm7B order_98765",
            ),
            (
                "ERROR 2026-01-02T10:11:12Z timed out after 30ms",
                "ERROR 2027-11-30T01:00:59Z timed out after 1.5s",
            ),
            ("Mon Jan 3 bad object a1b2c3d", "Fri Dec 25 bad object fedcbad"),
        ] {
            assert_eq!(of(a), of(b), "{a}");
        }
        for (a, b) in [
            ("KeyError: 'sku'", "KeyError: 'qty'"),
            ("error TS2322: x", "error TS2345: x"),
            ("error[E0308]: x", "error[E0425]: x"),
            ("failed with status 404", "failed with status 500"),
            ("No module named 'mod_1'", "No module named 'mod_2'"),
        ] {
            assert_ne!(of(a), of(b), "{a}");
        }
    }
}
