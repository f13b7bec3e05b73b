//! Who wrote each part of a Qwen Code record.

use super::classify::line_author;
use super::thread::parts_of;
use crate::agents::clients::genai::origin::{call_in, in_parts, mentions};
use crate::agents::{OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let line = record.json;
    if !line.get("uuid").exists() {
        return None;
    }
    let (key, value) = record.field_of(line);
    let provenance = match (line_author(line), key.word()) {
        (Some(author), "message") => in_parts(record, parts_of(line), author),
        (_, "toolCallResult") => {
            Provenance { call_id: value.get("callId").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        (_, "cwd" | "gitBranch") => Provenance::echo_of(OriginKind::Environment),
        _ if record.is_in(value.get("rawCommand")) || record.is_in(value.get("userText")) => {
            Provenance::by(OriginKind::User)
        }
        // Summaries and telemetry repeat what stands elsewhere.
        _ => Provenance::echo_of(OriginKind::Unknown),
    };
    Some(with_time_and_session(provenance, line))
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let parts = |kind| parts_of(line).items().map(move |part| part.get(kind));
    let mut provenance = Provenance::default();
    if let Some(call) = parts("functionCall").find(|call| call.get("id").word() == id) {
        provenance.call = Some(call_in(call));
    } else if let Some(file) = file_backed_up_as(line, id) {
        provenance.call = Some(OriginCall::on_file("edit", Some(file)));
    } else {
        provenance.call_id = parts("functionResponse").find(|it| mentions(it.get("response"), id))?.get("id").string();
    }
    Some(with_time_and_session(provenance, line))
}

fn file_backed_up_as(line: Json, name: &str) -> Option<String> {
    let snapshots = line.get("systemPayload").get("snapshots").items();
    let mut backups = snapshots.flat_map(|snapshot| snapshot.get("trackedFileBackups").fields());
    backups.find(|(_, backup)| backup.get("backupFileName").word() == name)?.0.string()
}

fn with_time_and_session(provenance: Provenance, line: Json) -> Provenance {
    Provenance { time: line.get("timestamp").time(), session: line.get("sessionId").string(), ..provenance }
}
