//! What the user has asked for at the end of a session. A client waits for its last hook only briefly, and holds its
//! history until that has ended, so a second process does this.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{HookCall, memory};
use crate::agents::{self, LiveClients, WriteMode};
use crate::base::error::{Error, Result};
use crate::base::host::{self, Host, process, system};
use crate::base::state;
use crate::base::suggest::runnable;
use crate::base::text::{shell_quote, some_of};
use crate::git::Repository;
use crate::settings::Settings;
use crate::work;

/// The name under which that process is started and logged, in place of an event's.
pub const FINISH: &str = "finish";
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(500);
const DEADLINE: Duration = Duration::from_mins(10);

/// Starts that process if it has anything to do. At a session's start it only catches up on those that crashed.
pub fn begin(call: &HookCall, is_end: bool) -> Result<()> {
    let hooks = &call.settings.hooks;
    if is_end && hooks.scrub_on_end {
        call.memory().update(|memory| memory.awaits_scrub = true)?;
    }
    let is_due = |(_, id): &(_, String)| is_end || *id != call.notice.session;
    let scrubs = hooks.scrub_on_end && memory::awaiting_scrub(call.host).iter().any(is_due);
    let pushes = is_end && hooks.push_on_end.is_some();
    if !scrubs && !pushes {
        return Ok(());
    }
    let mut command = call.host.command(&host::own_path()?);
    command.args([
        "hooks",
        "run",
        call.agent.id,
        FINISH,
        if is_end { "ended" } else { "started" },
        &call.notice.session,
    ]);
    system::set_to_outlive_us(&mut command);
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|error| Error::io("start", "afterrun".as_ref(), &error))?;
    // The machine may go when the client does, so the push is waited for. The process says when that is over.
    if let Some(stdout) = child.stdout.take().filter(|_| pushes) {
        let _ = BufReader::new(stdout).read_line(&mut String::new());
    }
    Ok(())
}

/// Returns what went wrong. `has_pushed` is called once nobody need wait any longer.
pub fn finish(
    host: &Host,
    settings: &Settings,
    session: &str,
    has_ended: bool,
    has_pushed: impl FnOnce(),
) -> Vec<String> {
    let remote = settings.hooks.push_on_end.as_ref().filter(|_| has_ended);
    let mut faults: Vec<_> = remote.and_then(|remote| push(host, remote, session).err()).into_iter().collect();
    has_pushed();
    for (folder, id) in memory::awaiting_scrub(host).into_iter().filter(|_| settings.hooks.scrub_on_end) {
        if id != session || has_ended {
            let patience = if id == session { PATIENCE } else { Duration::ZERO };
            let outcome = scrub(host, &id, patience);
            // One that fails is reported once, and not at every start.
            if outcome != Ok(false) {
                faults.extend(outcome.err().into_iter().chain(memory::mark_scrubbed(&folder).err()));
            }
        }
    }
    faults.into_iter().map(|fault| fault.cause).collect()
}

/// The report of one of our own commands, and whether it found nothing left to do.
fn run(host: &Host, args: &[&str]) -> Result<(Value, bool)> {
    let mut command = host.command(&host::own_path()?);
    command.args(args).args(["--yes", "--json"]);
    let output = process::run(command, b"", DEADLINE)
        .map_err(|_| Error::new(format!("`afterrun {}` did not finish", args[0]), ""))?;
    let complaint = || {
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .find(|line| line.starts_with("error: "))
            .unwrap_or("it failed")
            .to_owned()
    };
    let report = serde_json::from_slice(&output.stdout)
        .map_err(|_| Error::new(format!("afterrun {}: {}", args[0], complaint()), ""))?;
    Ok((report, output.status.success()))
}

fn push(host: &Host, remote: &str, session: &str) -> Result<()> {
    let Some(repository) = Repository::discover(host, host.cwd())? else { return Ok(()) };
    let started = agents::open(host, session, &mut |_| {}).ok().map(|session| session.started);
    let report = work::assess(
        &repository,
        &work::WorkOptions { session_start: started.flatten(), current_only: true, ..work::WorkOptions::default() },
    )?;
    if report.risks.iter().all(|risk| risk.older) {
        return Ok(());
    }
    let (target, chosen) = (format!("--push={remote}"), format!("--session={session}"));
    let args: Vec<_> = ["save", &target].into_iter().chain(started.map(|_| chosen.as_str())).collect();
    let (report, _) = run(host, &args)?;
    let cause = match (&report["destination"]["kind"], report["push_failure"].as_str()) {
        (kind, _) if kind == "pushed" => return require_all_pushed(&repository, &report),
        (_, Some(failure)) => {
            format!("{failure}; it is in {}", report["destination"]["path"].as_str().unwrap_or_default())
        }
        _ => "it holds a secret, or a committed file that may".to_owned(),
    };
    Err(Error::new(format!("the work in {} was not pushed: {cause}", repository.root().display()), ""))
}

fn require_all_pushed(repository: &Repository, report: &Value) -> Result<()> {
    let left_out = report["left_out"].as_array().into_iter().flatten();
    let names: Vec<_> = left_out.filter_map(|file| Some(file["path"].as_str()?.to_owned())).collect();
    if names.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("the work in {} was pushed without {}", repository.root().display(), some_of(&names)), ""))
}

/// Returns `false` if its client still has the session.
fn scrub(host: &Host, id: &str, patience: Duration) -> Result<bool> {
    let began = Instant::now();
    // A session has no history until something is said, and another may have just begun.
    let Ok(session) = agents::open(host, id, &mut |_| {}) else { return Ok(!patience.is_zero()) };
    let is_held = || {
        let live = LiveClients::new(host);
        agents::history_of(host, &session).files.iter().any(|file| live.obstacle(file, WriteMode::Overwrite).is_some())
    };
    while is_held() {
        if began.elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(PAUSE);
    }
    let _lock = state::lock(host, "finish.lock", || {})?;
    match run(host, &["scrub", &format!("--session={id}")])? {
        (_, true) => Ok(true),
        _ => Err(Error::new(
            format!(
                "not every secret could be erased: run `{} --session {}`",
                runnable("afterrun scrub"),
                shell_quote(id)
            ),
            "",
        )),
    }
}
