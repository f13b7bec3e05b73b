//! Takes the place of `relay.rs` on Windows: the command writes to pipes, and we pass on what comes out of them.

#![expect(clippy::disallowed_methods, reason = "the command's own output passes through unmasked, as it must")]

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::output::{Stream, Streams};
use crate::base::host::system;
use crate::base::observed::Unknown;
use crate::receipts::receipt::PathAliases;

/// How soon we notice that the command has ended while something that it started still holds its output open.
const TICK: Duration = Duration::from_millis(250);
/// More than the pipe and we can hold, so anything beyond this was written after the command ended.
const MAX_LATE_PIECES: usize = 16;
const PIECE_BYTES: usize = 1 << 16;

pub fn run(mut command: Command, places: &PathAliases) -> io::Result<(ExitStatus, Streams)> {
    // The console sends Ctrl-C to the command as well, which decides whether to end.
    let _ = ctrlc::set_handler(|| {});
    let Ok(channels) = connect(&mut command) else {
        let status = command.stdout(io::stdout()).stderr(io::stderr()).status()?;
        return Ok((status, Err(Unknown("its output could not be captured".into()))));
    };
    let mut child = command.spawn()?;
    // It holds our copies of the ends that the command writes to.
    drop(command);
    let has_ended = AtomicBool::new(false);
    thread::scope(|scope| {
        let has_ended = &has_ended;
        let relays: Vec<_> = channels.into_iter().map(|it| scope.spawn(move || it.relay(has_ended, places))).collect();
        let status = child.wait();
        has_ended.store(true, Ordering::SeqCst);
        let streams = relays.into_iter().map(|relay| relay.join().ok().flatten()).collect::<Option<_>>();
        Ok((status?, streams.ok_or_else(|| Unknown("its output was not read to the end".into()))))
    })
}

/// Two streams that are known to go to one place share a pipe, which keeps their order.
fn connect(command: &mut Command) -> io::Result<Vec<PipeChannel>> {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let [first, second] = [stdout.as_handle(), stderr.as_handle()].map(|it| it.try_clone_to_owned().map(File::from));
    let (first, second) = (first?, second?);
    let inode = |file: &File| {
        winapi_util::file::typ(file).ok().filter(winapi_util::file::Type::is_disk)?;
        system::details_of_open(file, &file.metadata().ok()?).inode
    };
    let is_one_place = stdout.as_raw_handle() == stderr.as_raw_handle()
        || first.is_terminal() && second.is_terminal()
        || inode(&first).is_some_and(|it| Some(it) == inode(&second));
    let (source, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?);
    let mut channels = vec![PipeChannel { source, target: first, console: Box::new(stdout) }];
    if is_one_place {
        command.stderr(writer);
    } else {
        let (source, writer) = io::pipe()?;
        command.stderr(writer);
        channels.push(PipeChannel { source, target: second, console: Box::new(stderr) });
    }
    Ok(channels)
}

struct PipeChannel {
    source: PipeReader,
    /// Takes bytes as they are, which a console reads in its code page.
    target: File,
    /// The same stream, through which a console is given UTF-8.
    console: Box<dyn Write + Send>,
}

impl PipeChannel {
    /// `None` if the reader went away. Our end then closes, so that the command learns of it as it would have.
    fn relay(mut self, has_ended: &AtomicBool, places: &PathAliases) -> Option<Stream> {
        let (pieces, mut stream, mut late_pieces) = (pieces_of(self.source), Stream::default(), 0);
        let mut is_utf8_console = self.target.is_terminal();
        while late_pieces < MAX_LATE_PIECES {
            let is_late = has_ended.load(Ordering::SeqCst);
            match pieces.recv_timeout(TICK) {
                Ok(piece) => {
                    is_utf8_console &= str::from_utf8(&piece).is_ok();
                    let target: &mut dyn Write = if is_utf8_console { &mut self.console } else { &mut self.target };
                    target.write_all(&piece).and_then(|()| target.flush()).ok()?;
                    stream.take(&piece, places);
                    late_pieces += usize::from(is_late);
                }
                Err(RecvTimeoutError::Timeout) if !is_late => {}
                Err(_) => break,
            }
        }
        Some(stream.finish(places))
    }
}

/// A read cannot time out here, so it has a thread that nobody waits for. Each piece ends with a whole character, if it can.
fn pieces_of(mut source: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let (mut buffer, mut pending) = (vec![0; PIECE_BYTES], Vec::new());
        loop {
            let length = source.read(&mut buffer).unwrap_or(0);
            pending.extend_from_slice(&buffer[..length]);
            let cut = str::from_utf8(&pending).err().filter(|error| error.error_len().is_none() && length > 0);
            let rest = pending.split_off(cut.map_or(pending.len(), |error| error.valid_up_to()));
            if sender.send(std::mem::replace(&mut pending, rest)).is_err() || length == 0 {
                break;
            }
        }
    });
    receiver
}

/// An exit code has 32 bits here, and those of a crash or a Ctrl-C use them all.
pub fn end_unusually(status: ExitStatus) {
    if let Some(code) = status.code().filter(|&code| u8::try_from(code).is_err()) {
        std::process::exit(code);
    }
}
