//! Records what a test, a build or a linter ran on.

use jiff::{SignedDuration, Timestamp};

use super::texts;
use crate::base::error::{Error, Result};
use crate::git::Repository;
use crate::hooks::HookCall;
use crate::receipts::receipt::content_now;
use crate::receipts::receipt::ledger::{self, RecordedRun, RunLedger};
use crate::shell::runners;

pub fn record(call: &HookCall) -> Result<()> {
    let Some(command) = &call.notice.command else { return Ok(()) };
    let summary = || ledger::summary(&runners::read_output(&texts(&call.notice.output).join("\n")));
    let Some(summary) = ledger::summary_if_check(command, &call.settings.tasks, summary) else { return Ok(()) };
    let Some(repository) = Repository::discover(call.host, call.host.cwd())? else { return Ok(()) };
    let ended = Timestamp::now();
    let run = RecordedRun {
        root: repository.root().to_string_lossy().into_owned(),
        folder: call.host.cwd().to_string_lossy().into_owned(),
        command: call.redactor.redact(command).into_owned(),
        began: ended
            .checked_sub(SignedDuration::from_millis(call.notice.duration_ms.unwrap_or(0).max(0)))
            .unwrap_or(ended),
        ended,
        exit_code: call.notice.exit_code,
        summary: call.redactor.redact(&summary).into_owned(),
        content: content_now(&repository).map_err(|why| Error::new(why.0, "run `git status` there"))?,
        lists_files: true,
    };
    RunLedger::add(call.host, run, call.redactor)
}
