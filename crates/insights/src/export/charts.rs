//! The report's bar charts.

use chrono::{Days, NaiveDate, Utc};
use harnesskit_project::config::Action;
use serde_json::{Value, json};

use super::figures::Session;

const MAX_BARS: u64 = 45;
const MIN_BARS: u64 = 7;

struct Chart {
    title: &'static str,
    /// The others are there only for `--json`.
    is_on_page: bool,
    series: &'static [Series],
}

/// One colour of a chart's bars.
struct Series {
    name: &'static str,
    /// A class in the page's style sheet.
    colour: &'static str,
    count: fn(&Session) -> u64,
}

const CHARTS: &[Chart] = &[
    Chart {
        title: "Sessions",
        is_on_page: false,
        series: &[Series { name: "sessions", colour: "blue", count: |_| 1 }],
    },
    Chart {
        title: "Failed calls",
        is_on_page: true,
        series: &[Series {
            name: "failed calls",
            colour: "red",
            count: |session| session.failed_calls.into(),
        }],
    },
    Chart {
        title: "Guard verdicts",
        is_on_page: true,
        series: &[
            Series {
                name: "blocked",
                colour: "red",
                count: |session| session.verdicts_of(Action::Block),
            },
            Series {
                name: "asked",
                colour: "amber",
                count: |session| session.verdicts_of(Action::Ask),
            },
            Series {
                name: "warned",
                colour: "blue",
                count: |session| session.verdicts_of(Action::Warn),
            },
        ],
    },
    Chart {
        title: "Features finished",
        is_on_page: false,
        series: &[Series {
            name: "features",
            colour: "green",
            count: |session| session.features_completed.into(),
        }],
    },
];

/// `sessions` has the latest last.
pub(super) fn all(sessions: &[&Session]) -> Value {
    CHARTS.iter().map(|chart| chart.json(sessions)).collect()
}

impl Chart {
    /// One bar for each day, or for as many days as it takes to fit them all in.
    fn json(&self, sessions: &[&Session]) -> Value {
        let last_day = sessions.last().map_or_else(Utc::now, |last| last.started_at).date_naive();
        let days =
            sessions.first().map_or(0, |first| days_before(first, last_day) + 1).max(MIN_BARS);
        let days_per_bar = days.div_ceil(MAX_BARS);
        // The latest first, each with one count for each series.
        let mut bars = vec![vec![0; self.series.len()]; days.div_ceil(days_per_bar) as usize];
        for session in sessions {
            let bar = &mut bars[(days_before(session, last_day) / days_per_bar) as usize];
            for (count, series) in bar.iter_mut().zip(self.series) {
                *count += (series.count)(session);
            }
        }
        let heights: Vec<u64> = bars.iter().map(|bar| bar.iter().sum()).collect();
        let total: u64 = heights.iter().sum();
        let dated = bars.iter().enumerate().rev().map(|(at, counts)| {
            let first_day =
                last_day.checked_sub_days(Days::new((at as u64 + 1) * days_per_bar - 1));
            json!({"day": first_day, "counts": counts})
        });
        let series =
            self.series.iter().map(|series| json!({"name": series.name, "colour": series.colour}));
        json!({
            "title": self.title,
            "total": total,
            "most": heights.into_iter().fold(1, u64::max),
            "daysPerBar": days_per_bar,
            "series": series.collect::<Value>(),
            "bars": dated.collect::<Value>(),
            "isDrawn": self.is_on_page && total != 0,
        })
    }
}

fn days_before(session: &Session, day: NaiveDate) -> u64 {
    (day - session.started_at.date_naive()).num_days().unsigned_abs()
}
