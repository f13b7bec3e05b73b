//! A second look at a session that was just read, at a fraction of the cost: its files are not parsed again.

use std::io::{self, Read, Seek, SeekFrom};

use super::{Agent, RawBytesSink};
use crate::agents::session::{Session, SourceFile};
use crate::formats::file::{self, FileStamp};
use crate::formats::jsonl::{Chunks, RecordReader};

/// What reading a session again would find.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    Nothing,
    /// More of the agent's words, and no more than that.
    Talk,
    Unknown,
}

/// Shows the witness all that `session` was read from, and says whether that worked and the news are within `allowed`.
pub fn show_again(session: &Session, allowed: News, witness: RawBytesSink) -> bool {
    let is_current = |source: &SourceFile| news_in(session, &source.stamp) <= allowed;
    let Some(sources) = &session.sources else { return false };
    // The last check finds a file that changed while the witness saw it.
    sources.iter().all(is_current)
        && sources.iter().filter(|source| source.limit > 0).all(|source| show(source, witness).is_ok())
        && sources.iter().all(is_current)
}

fn news_in(session: &Session, source: &FileStamp) -> News {
    match FileStamp::of(&source.path) {
        now if now == *source => News::Nothing,
        // A running client only appends, and nothing is erased from a transcript that a client holds.
        now if now.length > source.length && source.path == session.path => {
            if ends_in_talk(session, source).unwrap_or(false) { News::Talk } else { News::Unknown }
        }
        _ => News::Unknown,
    }
}

/// Half a record counts as damage, be it at the start or the end of what was added.
fn ends_in_talk(session: &Session, source: &FileStamp) -> io::Result<bool> {
    let Some(format) = Agent::named(session.agent).and_then(|agent| agent.format) else { return Ok(false) };
    let (mut file, mut last_byte) = (file::open_regular(&source.path)?, [0]);
    file.seek(SeekFrom::Start(source.length.saturating_sub(1)))?;
    file.read_exact(&mut last_byte)?;
    let (mut chunks, mut records, mut is_talk) = (Chunks::new(file), RecordReader::default(), last_byte == *b"\n");
    while is_talk && let Some(chunk) = chunks.next_chunk()? {
        records.visit(chunk, |_, record| is_talk &= format.is_talk(record));
    }
    Ok(is_talk && records.damaged_lines == 0)
}

fn show(SourceFile { stamp, limit, is_side_file }: &SourceFile, witness: RawBytesSink) -> io::Result<()> {
    let content = if *is_side_file { Box::new(file::open_regular(&stamp.path)?) } else { file::open(&stamp.path)? };
    let mut chunks = Chunks::new(content.take(*limit));
    while let Some(chunk) = chunks.next_chunk()? {
        witness(chunk);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::path::Path;

    use super::*;
    use crate::agents::SessionBuilder;
    use crate::agents::session::example::session;

    /// How many bytes a second look shows of a side file that `before` and `after` the first have their way with.
    fn shown(before: impl Fn(&Path), after: impl Fn(&Path)) -> Option<usize> {
        let scratch = tempfile::tempdir().unwrap();
        let (path, mut unseen, mut count) = (scratch.path().join("out"), |_: &[u8]| {}, 0);
        before(&path);
        let mut builder = SessionBuilder::new(session(), &mut unseen);
        builder.read_side_file(&path, scratch.path());
        after(&path);
        show_again(&builder.finish(), News::Talk, &mut |bytes| count += bytes.len()).then_some(count)
    }

    #[test]
    fn a_side_file_is_shown_only_as_the_first_look_saw_it() {
        let write = |path: &Path| fs::write(path, "output\n").unwrap();
        assert_eq!(shown(write, |_| {}), Some(7));
        assert_eq!(shown(|_| {}, |_| {}), Some(0));
        assert_eq!(shown(|path| File::create(path).unwrap().set_len(300 << 20).unwrap(), |_| {}), Some(0));
        assert_eq!(shown(|_| {}, write), None);
        assert_eq!(shown(write, |path| fs::remove_file(path).unwrap()), None);
    }

    #[test]
    #[cfg(unix)]
    fn erasing_that_keeps_the_length_and_the_time_is_news() {
        let erase = |path: &Path| {
            let modified = path.metadata().unwrap().modified().unwrap();
            // Longer than a tick of the file system's clock.
            std::thread::sleep(std::time::Duration::from_millis(30));
            fs::write(path, "******\n").unwrap();
            File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
        };
        assert_eq!(shown(|path| fs::write(path, "output\n").unwrap(), erase), None);
    }
}
