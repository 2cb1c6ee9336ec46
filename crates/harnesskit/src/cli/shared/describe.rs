//! Phrases about the config and the log that several commands print.

use std::path::Path;

use harnesskit_base::text;
use harnesskit_checks::open_errors;
use harnesskit_project::Project;
use harnesskit_project::config::{Exception, Gate, Source};
use harnesskit_project::log::Record;

/// The preset or the file that a setting comes from.
pub(crate) fn config_source(project: &Project, source: Source) -> String {
    match source {
        Source::Preset(preset, Some(file)) => {
            format!("the {preset} preset (chosen in {})", project.name(file))
        }
        Source::Preset(preset, None) => format!("the {preset} preset"),
        Source::File(file) => project.name(file),
    }
}

/// Who made an exception, why, and until when.
pub(crate) fn exception_terms(exception: &Exception) -> String {
    let until = match exception.until {
        Some(day) if exception.has_expired() => format!("expired after {day}"),
        Some(day) => format!("until {day}"),
        None => "with no end".into(),
    };
    text::one_line(&format!("by {}, {until}: {}", exception.by, exception.why), 200)
}

/// Such as ``before push, pr: `make check` (for src/**)``.
pub(crate) fn gate(gate: &Gate) -> String {
    let before: Vec<&str> = gate.before.iter().map(|handover| handover.name()).collect();
    let paths = if gate.paths.is_empty() {
        String::new()
    } else {
        format!(" (for {})", text::few(&gate.paths))
    };
    format!("before {}: {}{paths}", before.join(", "), text::code(&gate.run, 100))
}

/// A logged call as the timeline names it: its command, or else its tool and path.
pub(crate) fn call(record: &Record) -> String {
    match (&record.command, &record.tool, &record.path) {
        (Some(command), ..) => command.clone(),
        (None, Some(tool), Some(path)) => format!("{tool} {path}"),
        (None, Some(only), None) | (None, None, Some(only)) => only.clone(),
        (None, None, None) => String::new(),
    }
}

/// What the linters and type checkers still report, with the files named from `folder`.
pub(crate) fn open_errors(project: &Project, folder: &Path) -> Vec<String> {
    open_errors::all(project)
        .iter()
        .map(|error| format!("{} reports {}", error.tool, error.problem.shown_from(folder)))
        .collect()
}
