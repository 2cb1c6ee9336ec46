//! Why an event could not be read.

/// Why an event could not be read. The text never quotes the input, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum EventError {
    /// Standard input held nothing.
    #[error("its input is empty")]
    Empty,
    /// It is not a JSON object, or is cut off.
    #[error("its input is not a complete JSON object (line {line}, column {column})")]
    Json {
        /// The line of the fault, from 1.
        line: usize,
        /// Its column, from 1.
        column: usize,
    },
    /// It is larger than this many MiB.
    #[error("its input is larger than {0} MiB")]
    TooLarge(u64),
    /// It lacks this field, without which the tool cannot run.
    #[error("the event has no text in `{0}`")]
    Missing(&'static str),
    /// Standard input could not be read.
    #[error("its input could not be read: {0}")]
    Io(#[from] std::io::Error),
}
