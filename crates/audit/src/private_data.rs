//! Text that does not belong in a shared file: secrets, and one person's paths.

use harnesskit_base::secrets;

pub(crate) fn holds_secret(text: &str) -> bool {
    // `GOOGLE_APPLICATION_CREDENTIALS` and its kin only say where a secret is.
    !secrets(text.trim_end_matches(":*")).iter().all(|value| is_path(value))
}

fn is_path(value: &str) -> bool {
    ["./", "../", "~/", "/tmp/", "/run/", "/var/", "/etc/", "/opt/", "/home/", "/Users/"]
        .iter()
        .any(|start| value.starts_with(start))
        || [".json", ".pem", ".key", ".p12", ".sock"].iter().any(|end| value.ends_with(end))
}

/// The part of `text` that names one person's home folder.
pub(crate) fn personal_path(text: &str) -> Option<String> {
    let text = text.replace('\\', "/").replace("//", "/").replace("//", "/");
    for homes in ["/home/", "/Users/"] {
        for (at, _) in text.match_indices(homes) {
            let rest = &text[at + homes.len()..];
            let name = rest.split(['/', ' ', '"', '\'', '`', ')']).next().unwrap_or(rest);
            if starts_a_path(&text[..at], homes) && is_user_name(name) {
                return Some(format!("{homes}{name}"));
            }
        }
    }
    None
}

/// Whether `homes` after this text is at the top of the file system. It is not in `src/home/`, or
/// in an HTTP route.
fn starts_a_path(before: &str, homes: &str) -> bool {
    let is_route =
        ["GET ", "POST ", "PUT ", "PATCH ", "DELETE "].iter().any(|verb| before.ends_with(verb));
    let word = before.rsplit([' ', '"', '\'', '`', '(', '=']).next().unwrap_or(before);
    let above = word.trim_start_matches('/').trim_start_matches("mnt/");
    let is_drive = homes == "/Users/" && above.trim_end_matches(':').len() == 1 && above != ".";
    !is_route && (above.is_empty() || is_drive)
}

fn is_user_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(['$', '*', '%'])
        && !["Shared", "linuxbrew"].contains(&name)
}
