//! The option with which a client's command line adds folders to a session.

/// Such an option, by its name. It may be repeated, and its first value may follow a `=`.
#[derive(Clone, Copy)]
pub enum FolderOption {
    /// It takes one folder.
    Single(&'static str),
    /// It takes each word up to the next option.
    Words(&'static str),
    /// The same, and each word is a list with commas.
    Lists(&'static str),
}

impl FolderOption {
    /// The folders that these arguments name, as they are written.
    pub fn values(self, arguments: &[String]) -> Vec<String> {
        let (Self::Single(name) | Self::Words(name) | Self::Lists(name)) = self;
        let mut values = Vec::new();
        let mut expects_value = false;
        for word in arguments.iter().take_while(|word| *word != "--") {
            if word.starts_with('-') {
                expects_value = word == name;
                values.extend(word.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')));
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
