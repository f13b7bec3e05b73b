//! A second look at a session that was just read, at a fraction of the cost: its files are not parsed again.

use std::io::{self, Read, Seek, SeekFrom};

use super::{Agent, Witness};
use crate::session::{Session, Source};
use crate::store::file::{self, Stamp};
use crate::store::jsonl::{Chunks, Records};

/// What reading a session again would find.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    Nothing,
    /// More of the agent's words, and no more than that.
    Talk,
    Unknown,
}

/// Shows the witness all that `session` was read from, and says whether that worked and the news are within `allowed`.
pub fn show_again(session: &Session, allowed: News, witness: Witness) -> bool {
    let is_current = |source: &Source| news_in(session, &source.stamp) <= allowed;
    let Some(sources) = &session.sources else { return false };
    // The last check finds a file that was replaced or masked meanwhile, so that the witness saw other bytes.
    sources.iter().all(is_current)
        && sources.iter().all(|source| show(source, witness).is_ok())
        && sources.iter().all(is_current)
}

fn news_in(session: &Session, source: &Stamp) -> News {
    match Stamp::of(&source.path) {
        Some(now) if now == *source => News::Nothing,
        Some(now) if now.length > source.length && source.path == session.path => {
            if ends_in_talk(session, source).unwrap_or(false) { News::Talk } else { News::Unknown }
        }
        _ => News::Unknown,
    }
}

/// Half a record counts as damage, be it at the start or the end of what was added.
fn ends_in_talk(session: &Session, source: &Stamp) -> io::Result<bool> {
    let Some(format) = Agent::named(session.agent).and_then(|agent| agent.format) else { return Ok(false) };
    let (mut file, mut last_byte) = (file::open_regular(&source.path)?, [0]);
    file.seek(SeekFrom::Start(source.length.saturating_sub(1)))?;
    file.read_exact(&mut last_byte)?;
    let (mut chunks, mut records, mut is_talk) = (Chunks::new(file), Records::default(), last_byte == *b"\n");
    while is_talk && let Some(chunk) = chunks.next_chunk()? {
        records.visit(chunk, |_, record| is_talk &= format.is_talk(record));
    }
    Ok(is_talk && records.damaged_lines == 0)
}

fn show(Source { stamp, is_side_file }: &Source, witness: Witness) -> io::Result<()> {
    let content = if *is_side_file { Box::new(file::open_regular(&stamp.path)?) } else { file::open(&stamp.path)? };
    let mut chunks = Chunks::new(content);
    while let Some(chunk) = chunks.next_chunk()? {
        witness(chunk);
    }
    Ok(())
}
