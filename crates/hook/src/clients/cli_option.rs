//! Reads the values of one option from a client's command line.

/// An option such as `--add-dir`, by its name. It may be repeated, and its first value may follow a `=`.
#[derive(Clone, Copy)]
pub enum CliOption {
    /// It takes one value.
    Single(&'static str),
    /// It takes each word up to the next option.
    Words(&'static str),
    /// The same, and each word is a list with commas.
    Lists(&'static str),
}

impl CliOption {
    /// Its values among these arguments, as they are written.
    pub fn values(self, arguments: &[String]) -> Vec<String> {
        let (Self::Single(name) | Self::Words(name) | Self::Lists(name)) = self;
        let mut values = Vec::new();
        let mut expects_value = false;
        for word in arguments.iter().take_while(|word| *word != "--") {
            if word.starts_with('-') {
                expects_value = word == name;
                if let Some(rest) = word.strip_prefix(name)
                    && let Some(value) = rest.strip_prefix('=')
                {
                    values.push(value);
                }
            } else if expects_value {
                values.push(word);
                expects_value = !matches!(self, Self::Single(_));
            }
        }
        if let Self::Lists(_) = self {
            values = values.iter().flat_map(|list| list.split(',')).map(str::trim).collect();
        }
        values.into_iter().map(str::to_owned).collect()
    }
}
