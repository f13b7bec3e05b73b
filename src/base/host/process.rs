//! Running another program under a deadline.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::{interrupt, system};

/// The reason why a program did not run to its end.
#[derive(Debug)]
pub enum ProcessFailure {
    Io(io::Error),
    TimedOut,
}

/// Feeds `input` to the command and collects its output. At the deadline, it and all that it started are killed.
pub fn run(command: Command, input: &[u8], deadline: Duration) -> Result<Output, ProcessFailure> {
    run_with(command, input, StdioFiles::default(), deadline)
}

/// Files that take the place of a command's input or output, where those may be too large for memory.
#[derive(Default)]
pub struct StdioFiles {
    pub input: Option<File>,
    pub output: Option<File>,
}

pub fn run_with(
    mut command: Command,
    input: &[u8],
    files: StdioFiles,
    deadline: Duration,
) -> Result<Output, ProcessFailure> {
    let end = Instant::now() + deadline;
    system::set_apart(&mut command);
    let typed = || if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command
        .stdin(files.input.map_or_else(typed, Stdio::from))
        .stdout(files.output.map_or_else(Stdio::piped, Stdio::from));
    let mut child = command.stderr(Stdio::piped()).spawn().map_err(ProcessFailure::Io)?;
    let descendants = system::Descendants::of(&child);
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // A program may stop reading early; its exit status tells the rest.
        thread::spawn(move || stdin.write_all(&input));
    }
    let output = collect(&mut child, end);
    if output.is_err() {
        descendants.kill();
        // These fail only when the process is gone already.
        let _ = child.kill();
        let _ = child.wait();
    }
    output
}

fn collect(child: &mut Child, end: Instant) -> Result<Output, ProcessFailure> {
    /// A helper that outlives the program, such as an SSH master connection, may keep standard error open.
    const STDERR_GRACE: Duration = Duration::from_millis(500);
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let may_go_on = || match () {
        () if interrupt::is_requested() => Err(ProcessFailure::Io(io::Error::other("it was interrupted"))),
        () if Instant::now() >= end => Err(ProcessFailure::TimedOut),
        () => Ok(()),
    };
    let stdout = loop {
        may_go_on()?;
        if let Ok(bytes) = stdout.recv_timeout(Duration::from_millis(50)) {
            break bytes.map_err(ProcessFailure::Io)?;
        }
    };
    let mut pause = Duration::from_micros(100);
    let status = loop {
        match child.try_wait().map_err(ProcessFailure::Io)? {
            Some(status) => break status,
            None => may_go_on().map(|()| thread::sleep(pause))?,
        }
        pause = (pause * 2).min(Duration::from_millis(20));
    };
    let stderr = stderr.recv_timeout(STDERR_GRACE).ok().and_then(Result::ok).unwrap_or_default();
    Ok(Output { status, stdout, stderr })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut bytes));
        sender.send(read.map(|_| bytes))
    });
    receiver
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use crate::base::host::Host;

    fn shell(script: &str, input: &[u8], deadline: Duration) -> Result<Output, ProcessFailure> {
        let root = tempfile::tempdir().unwrap();
        let host = Host::isolated(root.path());
        let mut command = host.command(&host.which("sh").unwrap());
        command.args(["-c", script]);
        run(command, input, deadline)
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_with_the_status() {
        let input = vec![b'x'; 1 << 20];
        let output = shell("cat; echo oops >&2; exit 4", &input, Duration::from_secs(120)).unwrap();
        assert_eq!((output.stdout, output.stderr, output.status.code()), (input, b"oops\n".to_vec(), Some(4)));
    }

    #[test]
    fn a_stalled_program_is_given_up_on() {
        assert!(matches!(shell("sleep 600 & wait", b"", Duration::from_millis(50)), Err(ProcessFailure::TimedOut)));
    }
}
