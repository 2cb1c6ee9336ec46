//! The options that take a day.

use chrono::NaiveDate;

pub(super) fn parse(text: &str) -> Result<NaiveDate, &'static str> {
    text.parse().map_err(|_| "give a day as YYYY-MM-DD, such as 2027-03-01")
}
