//! The one form that our tree keeps of each name.

/// The name in `$Name`, `${Name}` or `@Name`.
pub(super) fn variable_name(typed: &str) -> String {
    let name = typed.get(1..).unwrap_or_default().trim_start_matches('{').trim_end_matches('}');
    match name.split_once(':') {
        Some((drive, name)) if drive.eq_ignore_ascii_case("env") => format!("env:{name}"),
        _ => name.to_lowercase(),
    }
}

pub(super) fn member_name(typed: &str) -> String {
    typed.trim_matches(['"', '\'']).to_lowercase()
}

/// `[System.IO.File]`, and `[File]` after `using namespace`, are both `file`.
pub(super) fn type_name(typed: &str) -> String {
    typed.trim().rsplit('.').next().unwrap_or_default().to_lowercase()
}

/// Enough of a command to know it by in a message.
pub(super) fn first_line(typed: &str) -> String {
    match typed.split_once(['\r', '\n']) {
        Some((first, _)) => format!("{} …", first.trim_end_matches([' ', '`'])),
        None => typed.to_owned(),
    }
}
