//! Stands between a command and our standard streams, so that it behaves as it would without us.

#![expect(clippy::disallowed_methods, reason = "the command's own output passes through unmasked, as it must")]

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::process::{Pid, Resource, Rlimit, Signal};
use rustix::{pty, termios};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::output::{Stream, Streams};
use crate::base::host::system::{self, Os};
use crate::base::observed::Unknown;
use crate::receipts::receipt::PathAliases;

/// How soon we notice that the command has ended while something that it started still holds its output open.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// No pipe holds more, so anything beyond this was written after the command ended.
const MAX_LEFT_IN_PIPE: usize = 1 << 20;

pub fn run(mut command: Command, places: &PathAliases) -> io::Result<(ExitStatus, Streams)> {
    #[cfg(target_os = "linux")]
    restore_huge_pages();
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let Ok(channels) = connect(&mut command, stdout.as_fd(), stderr.as_fd()) else {
        let status = command.stdout(Stdio::inherit()).stderr(Stdio::inherit()).status()?;
        return Ok((status, Err(Unknown("its output could not be captured".into()))));
    };
    let mut child = command.spawn()?;
    // It holds our copies of the ends that the command writes to.
    drop(command);
    let terminals: Vec<_> = channels.iter().filter_map(Channel::terminal).collect();
    let has_ended = AtomicBool::new(false);
    thread::scope(|scope| {
        let has_ended = &has_ended;
        let relays: Vec<_> = channels.into_iter().map(|it| scope.spawn(move || it.relay(has_ended, places))).collect();
        let status = wait(&mut child, &terminals);
        has_ended.store(true, Ordering::SeqCst);
        let streams = relays.into_iter().map(|relay| relay.join().ok().flatten()).collect::<Option<_>>();
        Ok((status?, streams.ok_or_else(|| Unknown("its output was not read to the end".into()))))
    })
}

/// Our allocator switches them off as we start, and the command would inherit that in place of our parent's choice.
#[cfg(target_os = "linux")]
fn restore_huge_pages() {
    let status = std::fs::read(format!("/proc/{}/status", std::os::unix::process::parent_id())).unwrap_or_default();
    if memchr::memmem::find(&status, b"THP_enabled:\t0").is_none() {
        let _ = rustix::thread::disable_transparent_huge_pages(false);
    }
}

/// Two streams that go to one place share a channel, which keeps their order.
fn connect<'a>(command: &mut Command, stdout: BorrowedFd<'a>, stderr: BorrowedFd<'a>) -> io::Result<Vec<Channel<'a>>> {
    let identity = |fd| rustix::fs::fstat(fd).map(|file| (file.st_dev, file.st_ino));
    let (first, writer) = Channel::to(stdout)?;
    command.stdout(writer.try_clone()?);
    if identity(stdout)? == identity(stderr)? {
        command.stderr(writer);
        return Ok(vec![first]);
    }
    let (second, writer) = Channel::to(stderr)?;
    command.stderr(writer);
    Ok(vec![first, second])
}

struct Channel<'a> {
    source: OwnedFd,
    target: BorrowedFd<'a>,
}

impl<'a> Channel<'a> {
    /// With the end that the command writes to. That is a terminal if `target` is, so that it keeps its colours.
    fn to(target: BorrowedFd<'a>) -> io::Result<(Self, OwnedFd)> {
        if !termios::isatty(target) {
            let (reader, writer) = io::pipe()?;
            return Ok((Self { source: reader.into(), target }, writer.into()));
        }
        let source = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&source, FdFlags::CLOEXEC)?;
        pty::grantpt(&source)?;
        pty::unlockpt(&source)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let writer = rustix::fs::open(pty::ptsname(&source, Vec::new())?, flags, Mode::empty())?;
        // The real terminal translates line ends; twice would be once too often.
        let mut settings = termios::tcgetattr(target)?;
        settings.output_modes.remove(termios::OutputModes::OPOST);
        termios::tcsetattr(&writer, termios::OptionalActions::Now, &settings)?;
        termios::tcsetwinsize(&source, termios::tcgetwinsize(target)?)?;
        Ok((Self { source, target }, writer))
    }

    fn terminal(&self) -> Option<Self> {
        let source = termios::isatty(self.target).then(|| self.source.try_clone().ok())??;
        Some(Self { source, target: self.target })
    }

    /// `None` if the reader went away. Our end then closes, so that the command learns of it as it would have.
    fn relay(self, has_ended: &AtomicBool, places: &PathAliases) -> Option<Stream> {
        let (mut stream, mut buffer, mut read_since_end) = (Stream::default(), vec![0; 1 << 16], 0);
        loop {
            let is_late = has_ended.load(Ordering::SeqCst);
            let is_ready = match poll(&mut [PollFd::new(&self.source, PollFlags::IN)], Some(&TICK)) {
                Err(Errno::INTR) => continue,
                ready => ready != Ok(0),
            };
            if is_late && (!is_ready || read_since_end > MAX_LEFT_IN_PIPE) {
                self.leave_to_cat();
                return Some(stream.finish(places));
            }
            match is_ready.then(|| rustix::io::read(&self.source, &mut buffer[..])) {
                None | Some(Err(Errno::INTR)) => {}
                // A terminal reports its end as an error.
                Some(Ok(0) | Err(_)) => return Some(stream.finish(places)),
                Some(Ok(length)) => {
                    self.pass_on(&buffer[..length]).ok()?;
                    stream.take(&buffer[..length], places);
                    // A trickle from a background process must not keep us here either.
                    read_since_end += if is_late { length.max(2048) } else { 0 };
                }
            }
        }
    }

    fn pass_on(&self, mut bytes: &[u8]) -> Result<(), Errno> {
        while !bytes.is_empty() {
            match rustix::io::write(self.target, bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => _ = poll(&mut [PollFd::new(&self.target, PollFlags::OUT)], None),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// A process that the command left running would die at its next write if nobody read it.
    fn leave_to_cat(self) {
        if let Ok(target) = self.target.try_clone_to_owned() {
            let _ =
                Command::new("/bin/cat").env_clear().stdin(self.source).stdout(target).stderr(Stdio::null()).spawn();
        }
    }
}

/// Waits for the command, and passes it the signals that are sent to us.
fn wait(child: &mut Child, terminals: &[Channel]) -> io::Result<ExitStatus> {
    // Caught only now, so that the command inherits a signal that we were told to ignore, as by `nohup`.
    let caught = [SIGCHLD, SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let Ok(mut signals) = SignalsInfo::<WithOrigin>::new(caught) else { return child.wait() };
    let pid = Pid::from_child(child);
    let pass_on = |signal| Signal::from_named_raw(signal).map(|signal| rustix::process::kill_process(pid, signal));
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for origin in signals.wait() {
            match origin.signal {
                SIGCHLD => {}
                SIGWINCH => {
                    for Channel { source, target } in terminals {
                        let _ = termios::tcgetwinsize(target).and_then(|size| termios::tcsetwinsize(source, size));
                    }
                    pass_on(SIGWINCH);
                }
                // The terminal sends its keys to the command as well, and a second Ctrl-C often means "give up".
                SIGINT | SIGQUIT if is_typed(Os::REAL, origin.process.is_some(), is_in_foreground) => {}
                signal => _ = pass_on(signal),
            }
        }
    }
}

/// Whether an interrupt came from the terminal's keys. macOS names a sender for those too.
fn is_typed(os: Os, has_sender: bool, is_in_foreground: impl FnOnce() -> bool) -> bool {
    !has_sender || os == Os::Mac && is_in_foreground()
}

fn is_in_foreground() -> bool {
    let terminal = std::fs::File::open("/dev/tty");
    terminal.is_ok_and(|terminal| termios::tcgetpgrp(terminal) == Ok(rustix::process::getpgrp()))
}

/// A shell stops a loop or a script only if the program really died of the signal.
pub fn end_unusually(status: ExitStatus) {
    let Some(signal) = system::fatal_signal(status) else { return };
    // The command's core dump is the one that matters.
    let _ = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_the_command_got_too_is_not_passed_on() {
        assert!(is_typed(Os::Linux, false, || true) && is_typed(Os::Mac, true, || true));
        assert!(!is_typed(Os::Linux, true, || true) && !is_typed(Os::Mac, true, || false));
    }
}
