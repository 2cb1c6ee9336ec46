//! Phrases about the config that several commands print.

use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::{Exception, Gate, Source};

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
