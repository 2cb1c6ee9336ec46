//! Reads JSON leniently: a field of an unexpected type counts as absent.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::EventError;

/// Reads an event's JSON object.
pub(crate) fn parse_object<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, EventError> {
    match json.trim_start().bytes().next() {
        None => Err(EventError::Empty),
        Some(b'{') => serde_json::from_str(json)
            .map_err(|error| EventError::Json { line: error.line(), column: error.column() }),
        Some(_) => Err(EventError::Json { line: 1, column: 1 }),
    }
}

/// A field kept as JSON until someone asks for it.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// The value in `json`, which is absent if that does not parse.
    pub(crate) fn parse(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or(Self(None))
    }

    pub(crate) fn is_present(self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn is_true(self) -> bool {
        self.get() == Some(true)
    }

    pub(crate) fn is_text(self, wanted: &str) -> bool {
        self.text().is_some_and(|text| text == wanted)
    }

    pub(crate) fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    /// For a struct of fields or a list, in which nothing is found if the value has another type.
    pub(crate) fn get_or_empty<T: Deserialize<'a> + Default>(self) -> T {
        self.get().unwrap_or_default()
    }

    /// The field of this name in an object.
    pub(crate) fn at(self, name: &str) -> Self {
        self.get_or_empty::<BTreeMap<String, Self>>().remove(name).unwrap_or(Self(None))
    }

    /// The items of a list, or else the one value.
    pub(crate) fn each(self) -> Vec<Self> {
        if !self.is_present() {
            return Vec::new();
        }
        self.get().unwrap_or_else(|| vec![self])
    }

    /// The fields of an object. Half of a surrogate pair in one must not hide the others.
    pub(crate) fn arguments(self) -> Value {
        let fields: BTreeMap<String, Self> = self.get_or_empty();
        Value::Object(fields.into_iter().map(|(name, field)| (name, field.lossy_value())).collect())
    }

    fn lossy_value(self) -> Value {
        self.get().or_else(|| self.text().map(Value::String)).unwrap_or(Value::Null)
    }

    /// For a field whose absence means the same as no text.
    pub(crate) fn text_or_empty(self) -> String {
        self.text().unwrap_or_default()
    }

    /// Read as bytes, because JavaScript strings may hold half of a surrogate pair.
    pub(crate) fn text(self) -> Option<String> {
        let json = self.0?.get();
        serde_json::Deserializer::from_str(json).deserialize_bytes(LossyText).ok()
    }
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
