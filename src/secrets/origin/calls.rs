//! Finds the calls that entries name by id.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};

use aho_corasick::AhoCorasick;
use memchr::{memchr, memmem, memrchr};

use super::TracedCopy;
use crate::agents::{HistoryFile, HistoryKind, Provenance};
use crate::formats::file;
use crate::formats::jsonl::{Chunks, RecordReader};
use crate::secrets::scan::Container;

/// A call nearly always stands just before its result, so these many bytes are tried before the whole file.
const LOOKS_BACK: [u64; 2] = [4 << 10, 128 << 10];
/// A side file's name leads to a result, and that to its call.
const MAX_STEPS: usize = 2;

/// Fills in the call of each sighting that has only its id. `files` are those that may hold it.
pub fn look_up<'a, 'b: 'a>(copies: impl Iterator<Item = &'a mut TracedCopy<'b>>, files: &'b [HistoryFile]) {
    let mut by_holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for copy in copies.filter(|it| wanted_id(&it.entry).is_some()) {
        if !matches!(look_back(copy), Ok(true)) {
            let file = copy.file;
            let own_path = file.has_records().then_some(&file.path);
            // Sightings that agree in this look for their calls in the same files.
            let key = (file.agent.id, &file.session, file.holds == HistoryKind::Paste, own_path);
            by_holders.entry(key).or_default().push(copy);
        }
    }
    for mut group in by_holders.into_values() {
        let Some(file) = group.first().map(|first| first.file) else { continue };
        let mut entries: Vec<_> = group.iter_mut().map(|copy| &mut copy.entry).collect();
        for holder in files.iter().filter(|holder| may_name_calls_of(holder, file)) {
            for _ in 0..MAX_STEPS {
                // Scanning has already reported a file that cannot be read.
                if !matches!(search(holder, &mut entries), Ok(true)) {
                    break;
                }
            }
        }
    }
}

/// Whether `holder` may record the calls that `file` names.
fn may_name_calls_of(holder: &HistoryFile, file: &HistoryFile) -> bool {
    match file.holds {
        HistoryKind::Database => false,
        _ if file.has_records() => holder.path == file.path,
        HistoryKind::Paste => holder.holds == HistoryKind::PromptHistory && holder.agent == file.agent,
        HistoryKind::ToolOutput if file.session.is_none() => {
            holder.holds == HistoryKind::Transcript && holder.agent == file.agent
        }
        _ => holder.holds == HistoryKind::Transcript && holder.session.is_some() && holder.session == file.session,
    }
}

fn wanted_id(entry: &Provenance) -> Option<&str> {
    entry.call_id.as_deref().filter(|id| entry.call.is_none() && !id.is_empty())
}

/// Looks for the call just before the sighting. Returns whether it was there.
fn look_back(TracedCopy { spot, file, entry, .. }: &mut TracedCopy) -> io::Result<bool> {
    if file.holds != HistoryKind::Transcript || spot.container != Container::Plain {
        return Ok(false);
    }
    let (mut source, mut window) = (file::open_regular(&file.path)?, Vec::new());
    for length in LOOKS_BACK.map(|length| length.min(spot.line_start)) {
        source.seek(SeekFrom::Start(spot.line_start - length))?;
        window.resize(length as usize, 0);
        source.read_exact(&mut window)?;
        let id = wanted_id(entry).unwrap_or_default();
        let mut mentions = memmem::rfind_iter(&window, id).filter_map(|at| follow(file, line_around(&window, at), id));
        if let Some(call) = mentions.find_map(|found| found.call) {
            entry.call = Some(call);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes each of `entries` one step on, at its id's first telling mention in `holder`. Returns whether any moved.
fn search(holder: &HistoryFile, entries: &mut [&mut Provenance]) -> io::Result<bool> {
    let mut waiting: Vec<_> = entries.iter_mut().filter(|entry| wanted_id(entry).is_some()).map(Some).collect();
    let ids: Vec<_> = waiting.iter().flatten().filter_map(|entry| entry.call_id.clone()).collect();
    let (finder, mut left) = (AhoCorasick::new(&ids).map_err(io::Error::other)?, ids.len());
    let mut chunks = Chunks::new(file::open(&holder.path)?);
    while left > 0
        && let Some(chunk) = chunks.next_chunk()?
    {
        for mention in finder.find_overlapping_iter(chunk) {
            let index = mention.pattern().as_usize();
            if let (Some(slot @ Some(_)), Some(id)) = (waiting.get_mut(index), ids.get(index))
                && let Some(found) = follow(holder, line_around(chunk, mention.start()), id)
                && let Some(entry) = slot.take()
            {
                (entry.call, entry.call_id, left) = (found.call, found.call_id, left - 1);
                entry.time = entry.time.or(found.time);
                entry.session = entry.session.take().or(found.session).or_else(|| holder.session.clone());
            }
        }
    }
    Ok(left < ids.len())
}

fn follow(file: &HistoryFile, line: &[u8], id: &str) -> Option<Provenance> {
    let mut found = None;
    RecordReader::default().visit(line, |_, record| found = found.take().or_else(|| file.follow(record, id)));
    found
}

fn line_around(bytes: &[u8], at: usize) -> &[u8] {
    let (before, after) = bytes.split_at_checked(at).unwrap_or_default();
    let start = memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    bytes.get(start..at + memchr(b'\n', after).unwrap_or(after.len())).unwrap_or_default()
}
