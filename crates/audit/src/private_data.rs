//! Text that does not belong in a shared file: secrets, and one person's paths.

use harnesskit_base::secrets;

pub(crate) fn holds_secret(text: &str) -> bool {
    // `GOOGLE_APPLICATION_CREDENTIALS` and its kin only say where a secret is.
    let is_path = |value: &&str| {
        ["./", "../", "~/", "/tmp/", "/run/", "/var/", "/etc/", "/opt/", "/home/", "/Users/"]
            .iter()
            .any(|start| value.starts_with(start))
            || [".json", ".pem", ".key", ".p12", ".sock"].iter().any(|end| value.ends_with(end))
    };
    !secrets(text.trim_end_matches(":*")).iter().all(is_path)
}

/// The part of `text` that names one person's home folder.
pub(crate) fn personal_path(text: &str) -> Option<String> {
    let text = text.replace('\\', "/").replace("//", "/").replace("//", "/");
    let home = |(at, start): (usize, &str)| {
        let (before, rest) = (&text[..at], &text[at + start.len()..]);
        let is_route = ["GET ", "POST ", "PUT ", "PATCH ", "DELETE "]
            .iter()
            .any(|verb| before.ends_with(verb));
        let name = rest.split(['/', ' ', '"', '\'', '`', ')']).next()?;
        // Not the end of a longer path, such as `src/home/`; Windows has a drive before it.
        let above = before
            .rsplit([' ', '"', '\'', '`', '(', '='])
            .next()?
            .trim_start_matches('/')
            .trim_start_matches("mnt/");
        let is_top = above.is_empty()
            || (start == "/Users/" && above.trim_end_matches(':').len() == 1 && above != ".");
        (is_top
            && !is_route
            && !name.is_empty()
            && !name.starts_with(['$', '*', '%'])
            && !["Shared", "linuxbrew"].contains(&name))
        .then(|| format!("{start}{name}"))
    };
    ["/home/", "/Users/"].iter().flat_map(|start| text.match_indices(start)).find_map(home)
}
