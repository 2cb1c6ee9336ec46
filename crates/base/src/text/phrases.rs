//! Lists, ages and counts in plain English.

use super::one_line;

/// `a, b, c and 4 more`.
pub fn few<T: AsRef<str>>(names: &[T]) -> String {
    let shown: Vec<String> = names.iter().take(3).map(|name| one_line(name.as_ref(), 60)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Such as `5 minutes ago`. It needs no time zone.
pub fn ago(time: chrono::DateTime<chrono::Utc>) -> String {
    const HOUR: usize = 60;
    const DAY: usize = 24 * HOUR;
    // A time in the future counts as now.
    let minutes = usize::try_from((chrono::Utc::now() - time).num_minutes()).unwrap_or(0);
    if minutes == 0 {
        "just now".into()
    } else if minutes < 2 * HOUR {
        format!("{} ago", count(minutes, "minute"))
    } else if minutes < 2 * DAY {
        format!("{} ago", count(minutes / HOUR, "hour"))
    } else {
        format!("{} ago", count(minutes / DAY, "day"))
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
