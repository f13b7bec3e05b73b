//! A user may name a pipe in place of a file, as `<(ssh box …)` does. Opening one waits for its other end.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);

/// Opens a file or a pipe, and gives up on a pipe whose other end nobody opens.
pub fn open(path: &Path, options: &OpenOptions) -> io::Result<File> {
    if !path.metadata().is_ok_and(|found| !found.is_file()) {
        return options.open(path);
    }
    let ((sender, receiver), path, options) = (mpsc::channel(), path.to_owned(), options.clone());
    std::thread::Builder::new().spawn(move || sender.send(options.open(path)))?;
    receiver
        .recv_timeout(PATIENCE)
        .unwrap_or_else(|_| Err(io::Error::other("it is a pipe with nothing at its other end")))
}
