//! Points in time as people type and read them, which is in their own time zone.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, Utc};
use harnesskit_timeline::Time;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime, civil};

const FORMS: &str = "give a time such as 20m, 2h, 3d, 14:05, 2027-03-01 or \"2027-03-01 14:05\"";
/// Fewer hex digits than this are a time if they can be one, as `3d` can.
const MIN_ID: usize = 4;

/// A step, a turn, or a time.
#[derive(Clone, Debug)]
pub(crate) enum Point {
    /// The start of an id.
    Id(String),
    Time(Time),
}

/// Reads an id or a time.
pub(crate) fn point(text: &str) -> Result<Point> {
    let text = text.trim();
    let may_be_id = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match parse(text) {
        Ok(time) if !may_be_id || text.len() < MIN_ID => Ok(Point::Time(time)),
        _ if may_be_id => Ok(Point::Id(text.to_owned())),
        _ => bail!("{FORMS}, or an id from `harnesskit timeline`"),
    }
}

/// Reads `20m`, `2h`, `14:05` or a date.
pub(crate) fn parse(text: &str) -> Result<Time> {
    parse_at(text.trim(), &ZonedDateTime::now()).context(FORMS)
}

/// The same, where a date without a time means that day's end.
pub(crate) fn parse_end(text: &str) -> Result<Time> {
    let is_day = !text.contains(':');
    match text.trim().parse::<civil::Date>().and_then(|day| day.tomorrow()) {
        Ok(next) if is_day => parse(&next.to_string()),
        _ => parse(text),
    }
}

pub(crate) fn parse_day(text: &str) -> Result<NaiveDate> {
    text.parse().context("give a day as YYYY-MM-DD, such as 2027-03-01")
}

fn parse_at(text: &str, now: &ZonedDateTime) -> Option<Time> {
    let zone = || now.time_zone().clone();
    let moment = if let Ok(exact) = text.parse::<Timestamp>() {
        exact
    } else if let Ok(local) = text.parse::<civil::DateTime>() {
        local.to_zoned_datetime(zone()).ok()?.timestamp()
    } else if let Ok(clock) =
        civil::Time::strptime("%H:%M:%S", text).or_else(|_| civil::Time::strptime("%H:%M", text))
    {
        // Just after midnight, 23:50 is yesterday's.
        let day = if clock <= now.time() { now.date() } else { now.date().yesterday().ok()? };
        day.to_datetime(clock).to_zoned_datetime(zone()).ok()?.timestamp()
    } else {
        now.checked_sub(text.to_lowercase().parse::<jiff::Span>().ok()?.abs()).ok()?.timestamp()
    };
    Some(Time(moment.as_nanosecond().clamp(0, i64::MAX.into()) as i64))
}

/// The time in a format of `strftime`'s.
pub(crate) fn local(time: Time, format: &str) -> String {
    let moment = Timestamp::UNIX_EPOCH + Duration::from_nanos(time.0.max(0).unsigned_abs());
    moment.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// The same for a time of the log's.
pub(crate) fn local_of(time: DateTime<Utc>, format: &str) -> String {
    local(time.into(), format)
}

/// `14:05`, with the day before it unless that is today.
pub(crate) fn brief(time: Time) -> String {
    let is_today = local(time, "%F") == local(Time::now(), "%F");
    local(time, if is_today { "%H:%M" } else { "%F %H:%M" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_read_in_the_local_zone() {
        let zone = TimeZone::fixed(jiff::tz::offset(9));
        let now = civil::date(2027, 3, 2).at(0, 10, 0, 0).to_zoned_datetime(zone).unwrap();
        let read = |text| parse_at(text, &now).map(|time| time.to_utc().to_rfc3339());
        for (text, utc) in [
            ("20m", "2027-03-01T14:50"),
            ("2H", "2027-03-01T13:10"),
            ("1h30m", "2027-03-01T13:40"),
            ("1d", "2027-02-28T15:10"),
            ("0:05", "2027-03-01T15:05"),
            ("23:50", "2027-03-01T14:50"),
            ("2027-03-01", "2027-02-28T15:00"),
            ("2027-03-01 14:05", "2027-03-01T05:05"),
            ("2027-03-01T14:05:00Z", "2027-03-01T14:05"),
        ] {
            assert_eq!(read(text), Some(format!("{utc}:00+00:00")), "{text}");
        }
        assert_eq!(["", "20", "25:00", "soon"].map(read), [None, None, None, None]);
    }

    #[test]
    fn a_short_word_is_a_time_and_a_long_one_an_id() {
        assert!(matches!(point("3d"), Ok(Point::Time(_))));
        assert!(matches!((point("123d"), point("3f")), (Ok(Point::Id(_)), Ok(Point::Id(_)))));
    }
}
