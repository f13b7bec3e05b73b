//! Running a user's command untouched, and keeping a receipt of it.

mod output;
#[cfg_attr(windows, path = "pipes.rs")]
mod relay;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use jiff::Timestamp;

use self::output::Streams;
use crate::base::error::Result;
use crate::base::host::{Host, system};
use crate::base::key::Key;
use crate::base::observed::Unknown;
use crate::base::path::PathExt;
use crate::detect::Redactor;
use crate::receipts::receipt::format::{Fact, Receipt, RunRecord, ToolVersion, command_line};
use crate::receipts::receipt::ledger::{self, RecordedRun, RunLedger};
use crate::receipts::receipt::{PathAliases, ReceiptTaker};
use crate::shell::ShellKind;
use crate::shell::runners::ProjectTasks;

/// A command that has ended.
pub struct FinishedCommand {
    argv: Vec<String>,
    status: ExitStatus,
    began: Timestamp,
    duration_ms: u64,
    streams: Streams,
}

/// Runs `argv`, which is not empty, with our standard streams. It fails only if the command cannot be started.
pub fn run(host: &Host, argv: &[OsString], places: &PathAliases) -> io::Result<FinishedCommand> {
    let (program, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let not_found = || io::Error::new(io::ErrorKind::NotFound, "there is no such program");
    let mut command = host.command(&host.typed_program(program).ok_or_else(not_found)?);
    command.args(args);
    let (began, clock) = (Timestamp::now(), Instant::now());
    let (status, streams) = relay::run(command, places)?;
    let duration_ms = clock.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    let argv = argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    Ok(FinishedCommand { argv, status, began, duration_ms, streams })
}

impl FinishedCommand {
    /// Completes the receipt that was taken before the command with what it did, and with the state that it left.
    pub fn complete(&self, receipt: &mut Receipt, after: &ReceiptTaker, host: &Host, key: &Key, redactor: &Redactor) {
        let places = &after.places;
        let neutral: Vec<_> = self.argv.iter().map(|word| places.neutral(word)).collect();
        if let (Fact::Known(runner), Some(name)) = (&mut receipt.runner, self.argv.first()) {
            let found = host.which(name).filter(|_| !name.contains(['/', '\\'])).and_then(|it| it.real().ok());
            if let Some(path) = found {
                let tool = ToolVersion { path: places.shown_path(&path), version: Fact::Unknown("not asked".into()) };
                runner.tools.entry(name.clone()).or_insert(Some(tool));
            }
        }
        let streams = self.streams.as_deref().map_err(Unknown::clone);
        receipt.run = Some(RunRecord {
            argv: masked_words(&self.argv, redactor).iter().map(|word| places.shown(word)).collect(),
            argv_digest: key.fingerprint(format!("argv\0{}", neutral.join("\0")).as_bytes()),
            exit_code: self.status.code(),
            signal: system::fatal_signal(self.status),
            duration_ms: self.duration_ms,
            tests: streams.as_ref().ok().and_then(|streams| output::test_counts(streams)),
            output: streams.map(output::digest).into(),
            git_after: after.git(),
            inputs_after: after.inputs(),
        });
    }

    /// Enters it among the runs that claims are judged by, if it may have tested, built or linted.
    pub fn enter_in_ledger(
        &self,
        (receipt, path): (&Receipt, &Path),
        tasks: &ProjectTasks,
        places: &PathAliases,
        host: &Host,
        redactor: &Redactor,
    ) -> Result<()> {
        let command = command_line(&masked_words(&self.argv, redactor));
        let summary = ledger::summary_if_check(ShellKind::Posix, &command, tasks, || {
            output::summary(self.streams.as_deref().unwrap_or_default())
        });
        let Some((content, summary)) = receipt.git().zip(summary) else { return Ok(()) };
        let run = RecordedRun {
            shell: ShellKind::Posix,
            root: places.root().to_string_lossy().into_owned(),
            folder: host.cwd().to_string_lossy().into_owned(),
            command,
            began: self.began,
            ended: Timestamp::now(),
            exit_code: self.exit_code(),
            marked_failed: false,
            summary: redactor.redact(&summary).into_owned(),
            content: content.clone(),
            lists_files: true,
            receipt: Some(path.to_string_lossy().into_owned()),
        };
        RunLedger::add(host, run, redactor)
    }

    /// Ends this process as the command ended. It returns only if that was with an exit code below 256.
    pub fn end_likewise(&self) -> u8 {
        relay::end_unusually(self.status);
        self.exit_code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
    }

    /// As a shell reports it.
    fn exit_code(&self) -> Option<i32> {
        self.status.code().or(system::fatal_signal(self.status).map(|signal| 128 + signal))
    }
}

/// Masks the words as one line, since `--password` marks the word after it, and takes the line apart again.
fn masked_words(argv: &[String], redactor: &Redactor) -> Vec<String> {
    let line = redactor.redact(&argv.join(" ")).into_owned() + " ";
    let (mut words, mut rest) = (Vec::new(), line.as_str());
    for (index, word) in argv.iter().enumerate() {
        let is_intact = rest.starts_with(&format!("{word} "));
        let next = || rest.find(&format!(" {} ", argv.get(index + 1)?));
        let length = if is_intact { Some(word.len()) } else { next().or(rest.len().checked_sub(1)) };
        let Some((word, after)) = length.and_then(|length| rest.split_at_checked(length)) else { break };
        words.push(word.to_owned());
        rest = after.get(1..).unwrap_or_default();
    }
    words
}
