//! The host in an address, and whether it is this machine.

use std::net::IpAddr;

/// The host of a URL, of `user@host:path` or of `host:port/path`, and the path without its query.
pub fn split(address: &str) -> (&str, &str) {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    // A database's password may hold a `#`. On the web, that starts the fragment.
    let ends: &[char] = if address.starts_with("http") { &['/', '?', '#'] } else { &['/', '?'] };
    let (authority, path) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
    let host_and_port = authority.rsplit_once('@').map_or(authority, |(_, after)| after);
    let host = match host_and_port.strip_prefix('[') {
        Some(bracketed) => up_to(bracketed, &[']']),
        None => up_to(host_and_port, &[':', ';']),
    };
    (host, up_to(path, &['?', '#']).trim_start_matches('/'))
}

/// `text` before the first of `ends`, or all of it.
fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split_once(ends).map_or(text, |(before, _)| before)
}

/// Whether the host is this machine. So is none at all, as in `:3000/api`.
pub fn is_local(host: &str) -> bool {
    if let Ok(address) = host.parse::<IpAddr>() {
        return address.is_loopback() || address.is_unspecified();
    }
    let host = host.to_ascii_lowercase();
    let last_label = host.rsplit_once('.').map_or(host.as_str(), |(_, label)| label);
    ["", "localhost", "localdomain", "test"].contains(&last_label)
        || host.ends_with(".docker.internal")
}

/// Whether a server is on this machine or in one of its containers, which have names with no dot.
pub fn is_local_service(host: &str) -> bool {
    is_local(host) || !host.contains(['.', ':'])
}

/// Whether some address in the text is on this machine.
pub fn is_named_in(text: &str) -> bool {
    let words = text.split(|c: char| c.is_whitespace() || "\"'=(,".contains(c));
    words
        .filter(|word| word.contains([':', '/']))
        .map(|word| split(word).0)
        .any(|host| !host.is_empty() && !host.ends_with("test") && is_local(host))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_host_decides() {
        for (address, is_local) in [
            ("http://localhost:3000/a", true),
            ("postgres://app:p@ss@[::1]:5432/app", true),
            ("127.0.0.2:5000/app", true),
            ("http://shop.test", true),
            ("https://localhost.example.com/", false),
            ("https://example.com/?next=http://localhost", false),
            ("https://localhost@example.com/", false),
            ("git@example.com:localhost/app", false),
        ] {
            assert_eq!(super::is_local(super::split(address).0), is_local, "{address}");
        }
    }
}
