//! The sentences about one secret.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::report::{ReportedOrigin, ReportedPlace, ReportedSecret};
use crate::base::text;

/// "Stripe live key sk_live_…9f2c".
pub fn name(secret: &ReportedSecret) -> String {
    format!("{} {}", secret.title, secret.preview)
}

/// "entered 2026-03-01 13:49 when you typed or pasted it (AGENT session 7f3a91c0)".
pub fn entered(origin: &ReportedOrigin) -> String {
    let time = origin.time.map(|time| format!("{} ", date_and_time(time))).unwrap_or_default();
    let session = match (origin.agent_title, &origin.session) {
        (Some(agent), Some(id)) => format!(" ({agent} session {})", text::short_session_id(id)),
        (Some(agent), None) => format!(" ({agent})"),
        (None, _) => String::new(),
    };
    format!("entered {time}{}{session}", origin.summary)
}

/// "3 copies in 2 files: log, transcript".
pub fn copies(secret: &ReportedSecret) -> String {
    let files: BTreeSet<_> = secret.places.iter().map(|place| &place.path).collect();
    let mut kinds: BTreeSet<_> = secret.places.iter().map(|place| place.file_kind.replace('_', " ")).collect();
    kinds.remove("file");
    kinds.extend(secret.places.iter().any(|place| place.deleted).then(|| "deleted rows".to_owned()));
    let kinds = if kinds.is_empty() { String::new() } else { format!(": {}", Vec::from_iter(kinds).join(", ")) };
    format!("{} in {}{kinds}", text::copies(secret.copies), text::count(files.len(), "file", "files"))
}

pub fn place(ReportedPlace { path, line, cell, git_object, .. }: &ReportedPlace) -> String {
    match (line, cell, git_object) {
        (Some(line), ..) => format!("{path}:{line}"),
        (.., Some(object)) => {
            let name = object.path.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            format!("{path}, object {}{name}", text::short_id(&object.id))
        }
        (_, Some(cell), _) => {
            let row = cell.row.map(|row| format!(", row {row}")).unwrap_or_default();
            format!("{path}, table {}{row}", cell.table)
        }
        (None, None, None) => format!("{path}, among deleted rows"),
    }
}

pub fn still_in_env(secret: &ReportedSecret) -> Option<String> {
    let variables: Vec<_> = secret.env.iter().map(|it| format!("{} ({})", it.path, it.name)).collect();
    secret.still_in_env.then(|| format!("still in {}", variables.join(", ")))
}

/// What to do about it.
pub fn advice(secret: &ReportedSecret) -> String {
    match (secret.expires, secret.revoke_url) {
        (Some(time), _) if secret.expired => format!("expired {}: nothing left to revoke", date_and_time(time)),
        (_, Some(url)) => format!("revoke first: {url}"),
        (Some(time), None) => format!("revoke first, where it was issued: it works until {}", date_and_time(time)),
        (None, None) => "revoke first, or change it, where it was issued".to_owned(),
    }
}

fn date_and_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}
