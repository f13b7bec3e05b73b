//! Records what a test, a build or a linter ran on.

use std::cell::LazyCell;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::texts;
use crate::base::error::{Error, Result};
use crate::base::host::real_path;
use crate::base::key::Key;
use crate::base::observed::Unknown;
use crate::hooks::HookCall;
use crate::receipts::conditions;
use crate::receipts::receipt::ledger::{self, RecordedRun, RunLedger};
use crate::receipts::receipt::{ReceiptOptions, ReceiptTaker, WatchList, content_now, file};
use crate::shell::{self, ShellKind, runners};

/// The agent waits for the hook.
const HASHING_TIME: Duration = Duration::from_millis(250);

pub fn record(call: &HookCall) -> Result<()> {
    let Some(command) = call.notice.command.as_ref().filter(|_| !call.notice.is_unfinished) else { return Ok(()) };
    let shell =
        call.notice.shell.unwrap_or_else(|| ShellKind::likely(command, Some(call.host.cwd()), ShellKind::POWERSHELL));
    let output = LazyCell::new(|| texts(&call.notice.output).join("\n"));
    let summary = || ledger::summary(&runners::read_output(&output));
    let Some(summary) = ledger::summary_if_check(shell, command, &call.settings.tasks, summary) else { return Ok(()) };
    // Only a summary is kept, which would not show that the check never began.
    let mut script = shell::parse_in(shell, command, None);
    if script.is_translated {
        script.heed(&runners::without_colours(&output));
    }
    let has_no_result = summary.is_empty() && call.notice.exit_code != Some(0);
    if script.has_skipped_calls || has_no_result && runners::never_started(&output).is_some() {
        return Ok(());
    }
    let ended = Timestamp::now();
    let unreadable = |Unknown(why)| Error::new(why, "run `git status` there");
    let folder = call.notice.command_folder.as_ref().map(|folder| real_path(&call.host.cwd().join(folder)));
    let host = &call.host.clone().with_cwd(folder.unwrap_or_else(|| call.host.cwd().to_owned()));
    let key = Key::of(call.host)?;
    // The hook at the session's start reports a bad pattern.
    let watch = WatchList::new(&call.settings.watch, "".as_ref()).unwrap_or_default();
    let options = ReceiptOptions { watch, hashing_time: Some(HASHING_TIME), ..ReceiptOptions::default() };
    let taker = ReceiptTaker::new(host, &key, &options);
    let Some(repository) = taker.opened_repository().map_err(unreadable)? else { return Ok(()) };
    let run = RecordedRun {
        root: repository.root().to_string_lossy().into_owned(),
        folder: host.cwd().to_string_lossy().into_owned(),
        command: call.redactor.redact(command).into_owned(),
        shell,
        began: ended
            .checked_sub(SignedDuration::from_millis(call.notice.duration_ms.unwrap_or(0).max(0)))
            .unwrap_or(ended),
        ended,
        exit_code: call.notice.exit_code,
        marked_failed: call.notice.marked_failed && call.notice.exit_code.is_none(),
        summary: call.redactor.redact(&summary).into_owned(),
        content: content_now(repository).map_err(unreadable)?,
        lists_files: true,
        receipt: None,
    };
    RunLedger::add(call.host, run.clone(), call.redactor)?;
    let receipt = file::masked(&taker.conditions(run.content.clone()), call.redactor)?;
    conditions::add(call.host, call.agent, &call.notice.session, &run, receipt)
}
