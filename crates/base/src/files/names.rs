//! Stable file names for ids and texts.

/// A file name that stands for `id`, whatever `id` holds.
pub fn safe_name(id: &str) -> String {
    let is_safe = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
    let kept: String = id.chars().filter(is_safe).take(80).collect();
    if kept == id && !id.is_empty() {
        kept
    } else {
        format!("{kept}-{:016x}", digest(id.as_bytes()))
    }
}

/// FNV-1a. Stored names depend on it, so it must not change with the Rust version.
pub fn digest(bytes: &[u8]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    bytes.iter().fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(PRIME))
}
