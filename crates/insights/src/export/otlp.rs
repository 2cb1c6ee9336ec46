//! An export as OpenTelemetry logs: one `ExportLogsServiceRequest` in OTLP/JSON.

use chrono::{DateTime, Utc};
use harnesskit_project::config::Action;
use serde_json::{Map, Value, json};

use super::figures::{Export, Session};

#[derive(Clone, Copy)]
struct Severity {
    number: u8,
    text: &'static str,
}

const INFO: Severity = Severity { number: 9, text: "INFO" };
const WARN: Severity = Severity { number: 13, text: "WARN" };

/// What becomes one log record.
struct Event {
    name: &'static str,
    time: DateTime<Utc>,
    severity: Severity,
    /// An object.
    fields: Value,
}

/// The request, with one record for each session, verdict, loss and lesson.
pub fn logs(export: &Export) -> Value {
    let records: Vec<Value> =
        events(export).iter().map(|event| record(event, export.exported_at)).collect();
    let version = env!("CARGO_PKG_VERSION");
    let resource = [
        attribute("service.name", &json!("harnesskit")),
        attribute("service.version", &json!(version)),
        attribute("harnesskit.project", &json!(export.project)),
    ];
    json!({"resourceLogs": [{
        "resource": {"attributes": resource},
        "scopeLogs": [{"scope": {"name": "harnesskit", "version": version}, "logRecords": records}],
    }]})
}

fn events(export: &Export) -> Vec<Event> {
    let mut events: Vec<Event> = export.sessions.iter().flat_map(session_events).collect();
    for loss in &export.losses {
        let fields = json!({"id": loss.id, "files": loss.files, "command": loss.command});
        events.push(Event { name: "loss", time: loss.time, severity: WARN, fields });
    }
    for lesson in &export.lessons {
        let fields = json!(lesson);
        events.push(Event { name: "lesson", time: export.exported_at, severity: INFO, fields });
    }
    for verdict in &export.recent_verdicts {
        let fields = json!({"action": verdict.action, "rule": verdict.rule, "call": verdict.call});
        events.push(Event { name: "call", time: verdict.time, severity: INFO, fields });
    }
    events
}

/// The session itself, and then its verdicts.
fn session_events(session: &Session) -> Vec<Event> {
    let time = session.ended_at;
    let fields = json!({
        "sessionId": session.id,
        "imported": session.imported,
        "durationMs": (session.ended_at - session.started_at).num_milliseconds(),
        "toolCalls": session.tool_calls,
        "failedCalls": session.failed_calls,
        "featuresCompleted": session.features_completed,
        "cost": session.cost,
    });
    let mut events = vec![Event { name: "session", time, severity: INFO, fields }];
    for verdict in &session.verdicts {
        let mut fields = json!(verdict);
        fields["sessionId"] = json!(session.id);
        fields["imported"] = json!(session.imported);
        let severity = if verdict.action == Action::Warn { INFO } else { WARN };
        events.push(Event { name: "verdict", time, severity, fields });
    }
    events
}

fn record(event: &Event, observed: DateTime<Utc>) -> Value {
    let name = format!("harnesskit.{}", event.name);
    let mut attributes = vec![attribute("event.name", &json!(name))];
    if let Some(fields) = event.fields.as_object() {
        flatten("harnesskit", fields, &mut attributes);
    }
    json!({
        "timeUnixNano": nanoseconds(event.time),
        "observedTimeUnixNano": nanoseconds(observed),
        "severityNumber": event.severity.number,
        "severityText": event.severity.text,
        "body": {"stringValue": name},
        "attributes": attributes,
    })
}

/// 64-bit numbers are strings in OTLP/JSON. Zero is a time that is not known.
fn nanoseconds(time: DateTime<Utc>) -> String {
    time.timestamp_nanos_opt().unwrap_or(0).max(0).to_string()
}

/// Names the fields as OpenTelemetry does: `cost.startUp` becomes `harnesskit.cost.start_up`.
fn flatten(prefix: &str, fields: &Map<String, Value>, attributes: &mut Vec<Value>) {
    for (name, value) in fields {
        let mut key = format!("{prefix}.");
        for letter in name.chars() {
            if letter.is_ascii_uppercase() {
                key.push('_');
            }
            key.push(letter.to_ascii_lowercase());
        }
        match value {
            Value::Null => {}
            Value::Object(inner) => flatten(&key, inner, attributes),
            _ => attributes.push(attribute(&key, value)),
        }
    }
}

fn attribute(key: &str, value: &Value) -> Value {
    let value = match value {
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(number) => {
            json!({"intValue": number.as_i64().unwrap_or(i64::MAX).to_string()})
        }
        text => json!({"stringValue": text}),
    };
    json!({"key": key, "value": value})
}
