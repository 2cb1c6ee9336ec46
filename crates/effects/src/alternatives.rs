//! Multiplies out one group of choices in a regular expression or a glob.

/// `^(A|B)=` gives `^A=` and `^B=`. Without a group, it is what stands between the `|`.
pub fn of_regex(regex: &str) -> Vec<String> {
    of_group(regex, ['(', '|', ')'])
        .unwrap_or_else(|| regex.split('|').map(str::to_owned).collect())
}

/// `*.{a,b}` gives `*.a` and `*.b`. `None` if the glob has no braces.
pub fn of_braces(glob: &str) -> Option<Vec<String>> {
    of_group(glob, ['{', ',', '}'])
}

fn of_group(text: &str, [open, separator, close]: [char; 3]) -> Option<Vec<String>> {
    let (start, rest) = text.split_once(open)?;
    let (choices, end) = rest.split_once(close)?;
    Some(choices.split(separator).map(|choice| format!("{start}{choice}{end}")).collect())
}
