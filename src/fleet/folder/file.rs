//! Reads one file of reports, which anyone may have written. No reason given here quotes it.

use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::base::encoding;
use crate::base::key::is_fingerprint;
use crate::fleet::picture::ReportSender;
use crate::fleet::snapshot::{MachineIdentity, MachineSnapshot, SCHEMA};
use crate::formats::file::open_regular;

const MAX_BYTES: u64 = 16 << 20;
const MAX_TEXT_BYTES: usize = 1024;
/// What the schemas of all versions begin with.
const FAMILY: &str = "afterrun/fleet-report/";
/// The kinds of file that may have reports packed in them.
const ARCHIVES: &[&str] =
    &["7z", "Z", "bz2", "bz3", "cab", "cpio", "gz", "lz", "lz4", "rar", "tar", "xz", "zip", "zst"];

#[derive(Deserialize)]
struct AnySchema {
    schema: String,
}

/// What is wrong with a file.
pub struct FileFlaw {
    pub reason: String,
    pub sender: Option<ReportSender>,
}

impl From<String> for FileFlaw {
    fn from(reason: String) -> Self {
        Self { reason, sender: None }
    }
}

/// The whole reports in a file, and what is wrong with the rest. A file that has neither `.json` in its name nor a
/// report's schema in its text is something else, and has no flaw, unless it is an archive or ends before a report would
/// have said so.
pub fn read(path: &Path, buffer: &mut Vec<u8>) -> (Vec<MachineSnapshot>, Option<FileFlaw>) {
    buffer.clear();
    if let Err(error) = open_regular(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(buffer)) {
        return (Vec::new(), Some(unreadable(&error).into()));
    }
    if infer::get(buffer).is_some_and(|kind| ARCHIVES.contains(&kind.extension())) {
        return (Vec::new(), Some("it is an archive, or compressed: unpack it".to_owned().into()));
    }
    let text = encoding::decode(buffer);
    let mut reports = Vec::new();
    let flaw = match buffer.len() as u64 {
        ..=MAX_BYTES => parse(&text, &mut reports).err(),
        _ => Some(format!("it is larger than {} MiB", MAX_BYTES >> 20).into()),
    };
    let is_named_json = || path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(".json"));
    let is_early_cut = || format!(r#"{{"schema":"{FAMILY}"#).starts_with(encoding::strip_bom(text.trim()));
    // UTF-16 with no byte order mark has a NUL beside each letter.
    (reports, flaw.filter(|_| is_named_json() || is_early_cut() || text.replace('\0', "").contains(FAMILY)))
}

pub fn unreadable(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::IsADirectory => "it is a link to a folder, which is not followed".to_owned(),
        _ => format!("it cannot be read: {error}"),
    }
}

/// Reports may follow each other, as `>>` leaves them.
fn parse(mut text: &str, reports: &mut Vec<MachineSnapshot>) -> Result<(), FileFlaw> {
    loop {
        text = encoding::strip_bom(text.trim_start());
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<MachineSnapshot>();
        let flaw = move |reason| FileFlaw { reason, sender: sender(text) };
        match values.next() {
            None if reports.is_empty() => return Err("it is empty".to_owned().into()),
            None => return Ok(()),
            Some(Err(error)) => return Err(flaw(why_unparsed(text, &error))),
            Some(Ok(report)) => {
                check(&report).map_err(flaw)?;
                reports.push(report);
            }
        }
        text = &text[values.byte_offset()..];
    }
}

/// A report names its machine and its time first, so those outlive a cut.
fn sender(text: &str) -> Option<ReportSender> {
    fn field<T: DeserializeOwned>(text: &str, quoted_name: &str) -> Option<T> {
        let value = text.split_once(quoted_name)?.1.trim_start().strip_prefix(':')?;
        serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
    }
    let MachineIdentity { id, name, .. } = field(text, r#""machine""#)?;
    (id.len().max(name.len()) <= MAX_TEXT_BYTES).then(|| ReportSender { id, name, time: field(text, r#""time""#) })
}

fn why_unparsed(text: &str, error: &serde_json::Error) -> String {
    let schema = serde_json::Deserializer::from_str(text).into_iter::<AnySchema>().next().and_then(Result::ok);
    match (schema, error.classify()) {
        (Some(AnySchema { schema }), _) if schema != SCHEMA => other_schema(&schema),
        (Some(_), _) => "a field is missing, or has a value of the wrong kind".to_owned(),
        (None, Category::Eof) => "it is cut off".to_owned(),
        (None, Category::Data) => other_schema(""),
        _ if text.contains('\0') => "it is not text: is it compressed, or UTF-16 with no byte order mark?".to_owned(),
        _ => "it is not valid JSON".to_owned(),
    }
}

fn other_schema(schema: &str) -> String {
    match schema.starts_with(FAMILY) {
        true => "a newer afterrun wrote it: upgrade this one".to_owned(),
        false => "it is not a fleet report".to_owned(),
    }
}

fn check(report: &MachineSnapshot) -> Result<(), String> {
    let MachineSnapshot { machine, secrets, .. } = report;
    if report.schema != SCHEMA {
        return Err(other_schema(&report.schema));
    }
    if machine.id.is_empty() || machine.name.trim().is_empty() {
        return Err("it names no machine".to_owned());
    }
    let fingerprints = secrets.iter().flat_map(|secret| secret.other_half.iter().chain([&secret.fingerprint]));
    if !fingerprints.chain([&report.key_id]).all(|text| is_fingerprint(text)) {
        return Err("a fingerprint in it is not 16 hex digits".to_owned());
    }
    let mut texts = [&machine.id, &machine.name, &machine.os, &report.afterrun]
        .into_iter()
        .chain(machine.former_names.iter().map(|former| &former.name))
        .chain(report.agents.iter().flat_map(|agent| agent.version.iter().chain([&agent.agent])))
        .chain(secrets.iter().flat_map(|it| it.agent.iter().chain([&it.rule, &it.urgency, &it.origin])))
        .chain(report.extensions.iter().flat_map(|extension| [&extension.name, &extension.kind]))
        .chain(report.stores.iter().flat_map(|store| &store.exposures))
        .chain(report.hooks.iter().map(|hooks| &hooks.agent))
        .chain(report.unread.iter().map(|gap| &gap.part));
    if texts.any(|text| text.len() > MAX_TEXT_BYTES) {
        return Err(format!("a name in it is longer than {MAX_TEXT_BYTES} bytes"));
    }
    Ok(())
}
