//! A report in SARIF 2.1.0, for code-scanning tools.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{displayable, json};
use crate::detect::Redactor;
use crate::report::{Annotation, Annotations, Location};

/// In a relative reference, a colon would end a scheme.
const ESCAPED_IN_RELATIVE: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
const ESCAPED_IN_ABSOLUTE: &AsciiSet = &ESCAPED_IN_RELATIVE.remove(b':');

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a result with more locations than 1,000, and shows 100.
const MAX_LOCATIONS: usize = 100;

pub fn render(Annotations { findings, failures, notes }: &Annotations, redactor: &Redactor) -> String {
    let mut rules: Vec<_> = findings.iter().collect();
    rules.sort_by_key(|finding| &finding.rule);
    rules.dedup_by_key(|finding| &finding.rule);
    let notice = |level, text: &String| json!({"level": level, "message": message(text, redactor)});
    let notices = failures.iter().map(|it| notice("error", it)).chain(notes.iter().map(|it| notice("note", it)));
    let run = json!({
        "tool": {"driver": {
            "name": env!("CARGO_PKG_NAME"),
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(rules.into_iter().map(rule)),
        }},
        "invocations": [{
            "executionSuccessful": failures.is_empty(),
            "toolExecutionNotifications": Value::from_iter(notices),
        }],
        "results": Value::from_iter(findings.iter().map(|finding| result(finding, redactor))),
    });
    json::masked(json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}), redactor)
}

fn rule(finding: &Annotation) -> Value {
    let mut rule = json!({"id": finding.rule, "shortDescription": {"text": finding.title}});
    if let Some(url) = &finding.help_url {
        rule["helpUri"] = url.as_str().into();
    }
    rule
}

fn result(finding: &Annotation, redactor: &Redactor) -> Value {
    let mut locations = finding.locations.iter().take(MAX_LOCATIONS).enumerate();
    let mut take = |count| Value::from_iter(locations.by_ref().take(count).map(|(id, at)| location(id, at, redactor)));
    let dismissal = finding.dismissal.iter().map(|why| json!({"kind": "external", "justification": why}));
    json!({
        "ruleId": finding.rule,
        "level": finding.level,
        "message": message(&finding.message, redactor),
        "locations": take(1),
        "relatedLocations": take(MAX_LOCATIONS),
        "partialFingerprints": {"afterrun/v1": finding.fingerprint},
        "suppressions": Value::from_iter(dismissal),
    })
}

/// In a message, brackets would make a link.
fn message(text: &str, redactor: &Redactor) -> Value {
    json!({"text": displayable(text, redactor).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")})
}

fn location(id: usize, Location { path, line }: &Location, redactor: &Redactor) -> Value {
    let uri = uri(&redactor.redact(&path.to_string_lossy()), path.is_absolute());
    let mut place = json!({"artifactLocation": {"uri": uri}});
    if let Some(line) = line {
        place["region"] = json!({"startLine": line});
    }
    json!({"id": id, "physicalLocation": place})
}

fn uri(path: &str, is_absolute: bool) -> String {
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let path = path.trim_start_matches("./").trim_start_matches('/');
    if is_absolute {
        format!("file:///{}", utf8_percent_encode(path, ESCAPED_IN_ABSOLUTE))
    } else {
        utf8_percent_encode(path, ESCAPED_IN_RELATIVE).to_string()
    }
}
