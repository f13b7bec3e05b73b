//! `afterrun receipt`, and the options that it shares with `afterrun run`.

use std::path::{Path, PathBuf};

use super::console::{Console, ReportOptions};
use super::session_choice;
use crate::agents::session::Session;
use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path};
use crate::base::key::Key;
use crate::git::Repository;
use crate::receipts::receipt::format::Receipt;
use crate::receipts::receipt::{ReceiptOptions, ReceiptReport, ReceiptTaker, WatchList, file, storage};
use crate::report::{Outcome, Report};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: RecordingArgs,
    /// Ask no remote for the work verdict
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    report: ReportOptions,
}

#[derive(clap::Args)]
pub struct RecordingArgs {
    /// Where to write the receipt [default: the state folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also record the files that match, whatever their size and whether git ignores them
    #[arg(long, value_name = "GLOB")]
    watch: Vec<String>,
    /// Record the hash of this prompt instead of the session's
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
    /// The session to record: an id, a unique prefix of one, or a transcript file
    #[arg(long, value_name = "S")]
    pub session: Option<String>,
    /// Record no session
    #[arg(long, conflicts_with = "session")]
    no_session: bool,
    /// Leave out user and host names
    #[arg(long)]
    anonymous: bool,
    /// Read every tracked file, even if its size and time have not changed
    #[arg(long)]
    full_hash: bool,
    /// Write an in-toto Statement, and sign it with this SSH key into FILE.sig
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    let recording = &args.recording;
    let (key, options) = (Key::of(host)?, recording.options(host, args.offline)?);
    let taker = ReceiptTaker::new(host, &key, &options);
    let is_streamed = recording.is_streamed() && recording.sign.is_none();
    let path = (!is_streamed).then(|| recording.destination(host, taker.root())).transpose()?;
    let session = recording.read_session(host, &taker, console)?;
    let receipt = taker.receipt(session.as_ref(), recording.read_prompt(host)?.as_deref(), &console.redactor);
    let mut receipt_report =
        ReceiptReport { receipt, saved_to: String::new(), signature: None, name: "last".to_owned() };
    let Some(path) = path else {
        console.own_text(&file::text(&receipt_report.receipt, &console.redactor)?)?;
        return Ok(receipt_report.outcome(false));
    };
    receipt_report.signature =
        recording.save(&receipt_report.receipt, &path, host, console)?.map(|path| path.display().to_string());
    receipt_report.saved_to = path.display().to_string();
    if let Some(typed) = &recording.output {
        receipt_report.name = typed.display().to_string();
    }
    console.report(&receipt_report, args.report)
}

impl RecordingArgs {
    pub fn options(&self, host: &Host, offline: bool) -> Result<ReceiptOptions> {
        let watch =
            if self.watch.is_empty() { WatchList::default() } else { WatchList::new(&self.watch, &directory(host))? };
        let watch = watch.and(WatchList::new(&Settings::of(host)?.watch, Path::new(""))?);
        Ok(ReceiptOptions {
            offline,
            anonymous: self.anonymous,
            hashes_everything: self.full_hash,
            watch,
            current_work_only: false,
            hashing_time: None,
        })
    }

    fn is_streamed(&self) -> bool {
        self.output.as_deref() == Some(Path::new("-"))
    }

    fn destination(&self, host: &Host, root: &Path) -> Result<PathBuf> {
        self.chosen_destination(host)?.map_or_else(|| storage::new_path(host, root), Ok)
    }

    /// The file that `-o` names. Checked now, so that nothing is run in vain.
    pub fn chosen_destination(&self, host: &Host) -> Result<Option<PathBuf>> {
        if self.is_streamed() {
            return Err(Error::new("this receipt cannot go to standard output", "name a file with -o"));
        }
        if let Some(key) = self.sign.as_ref().map(|key| host.cwd().join(key)) {
            key.metadata().map_err(|error| Error::io("read", &key, &error))?;
        }
        let Some(typed) = &self.output else { return Ok(None) };
        let path = host.cwd().join(typed);
        file::check_destination(&path).map(|()| Some(path))
    }

    pub fn read_session(&self, host: &Host, taker: &ReceiptTaker, console: &mut Console) -> Result<Option<Session>> {
        if self.no_session {
            return Ok(None);
        }
        Ok(session_choice::read(self.session.as_deref(), host, taker.repository(), console)?.session)
    }

    pub fn read_prompt(&self, host: &Host) -> Result<Option<String>> {
        let bytes = self.prompt.as_ref().map(|path| file::read(&host.cwd().join(path))).transpose()?;
        Ok(bytes.map(|bytes| encoding::decode(&bytes).into_owned()))
    }

    /// Returns the path of the signature, if it makes one.
    pub fn save(&self, receipt: &Receipt, path: &Path, host: &Host, console: &Console) -> Result<Option<PathBuf>> {
        match &self.sign {
            Some(key) => file::save_signed(receipt, path, key, host, &console.redactor).map(Some),
            None => file::save(receipt, path, &console.redactor).map(|()| None),
        }
    }
}

/// The current folder, from the root of its repository.
fn directory(host: &Host) -> PathBuf {
    let Ok(Some(repository)) = Repository::discover(host, host.cwd()) else { return PathBuf::new() };
    real_path(host.cwd()).strip_prefix(repository.root()).map(Path::to_owned).unwrap_or_default()
}
