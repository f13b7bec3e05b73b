//! `afterrun hooks run AGENT EVENT`, which the clients call.
//!
//! They take exit status 2 for "stop the agent", so this passes the usual parser by, and always exits 0.

use std::io::Read;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use super::console::Console;
use crate::agents::hooks::{HookEvent, HookProtocol, protocols};
use crate::agents::session::AgentName;
use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, interrupt};
use crate::base::path::{PathExt, resolve};
use crate::base::{parallel, suggest};
use crate::formats::Parsed;
use crate::hooks::{self, FINISH, HookCall};
use crate::report::render;
use crate::secrets::Needles;
use crate::settings::Settings;

const DEADLINE_SECONDS: u64 = 20;
const BUG: &str = "a bug stopped it; please report it";
const MAX_INPUT_BYTES: u64 = 64 << 20;
/// Time for the work to end its programs and remove its files.
const WINDING_DOWN: Duration = Duration::from_millis(500);

/// What became of a call.
enum CallOutcome {
    /// With the answer, if there is anything to say.
    Handled(Option<Value>),
    /// It was not for this entry, or another entry has taken it. So it is no sign that this one works.
    TurnedAway,
}

pub fn run(args: &[String]) {
    let (Ok(host), [agent, event, rest @ ..]) = (Host::real(), args) else { return };
    let Some((agent, protocol)) = protocols().find(|(name, _)| name.id == agent) else { return };
    suggest::for_user_of(&host);
    let mut settings = Settings::default();
    let mut faults = Vec::from_iter(settings.add_users(&host).err().map(|error| error.cause));
    if let (FINISH, [stage, session]) = (event.as_str(), rest) {
        faults.extend(hooks::finish(&host, &settings, session, stage == "ended", || {
            _ = Console::default().own_text("\n")
        }));
        return hooks::record(&host, agent.id, FINISH, masked(&faults, &Console::for_host(&host)).as_deref());
    }
    let mut events = protocol.events.iter().chain(protocol.former_events);
    let Some(&(event, moment)) = events.find(|(name, _)| name == event) else { return };
    let seconds = settings.hooks.deadline_seconds.unwrap_or(DEADLINE_SECONDS);
    let ((sender, receiver), own_host) = (mpsc::channel(), host.clone());
    let worker = std::thread::Builder::new().stack_size(parallel::STACK_BYTES).spawn(move || {
        let mut console = Console::for_host(&own_host);
        let answer = answer(&own_host, (agent, protocol, event, moment), settings, &mut console, &mut faults);
        let answer = answer.unwrap_or_else(|error| {
            faults.push(error.cause);
            CallOutcome::Handled(None)
        });
        sender.send((answer, masked(&faults, &console)))
    });
    let (answer, fault) = receiver.recv_timeout(Duration::from_secs(seconds)).unwrap_or_else(|failure| {
        interrupt::request();
        let _ = receiver.recv_timeout(WINDING_DOWN);
        let is_late = worker.is_ok() && failure == mpsc::RecvTimeoutError::Timeout;
        let fault = if is_late { format!("it did not finish within {seconds} s") } else { BUG.to_owned() };
        (CallOutcome::Handled(None), Some(fault))
    });
    let CallOutcome::Handled(answer) = answer else { return };
    if let Some(answer) = answer {
        let _ = Console::default().own_text(&render::escaped_json_line(&answer));
    }
    hooks::record(&host, agent.id, event, fault.as_deref());
}

fn masked(faults: &[String], console: &Console) -> Option<String> {
    faults.first().map(|fault| render::displayable(fault, &console.redactor))
}

fn answer(
    host: &Host,
    (agent, protocol, event, moment): (AgentName, &'static HookProtocol, &str, HookEvent),
    mut settings: Settings,
    console: &mut Console,
    faults: &mut Vec<String>,
) -> Result<CallOutcome> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::io("read", "its input".as_ref(), &error))?;
    // One client sends two marks on Windows.
    let payload = parse(encoding::strip_bom(&encoding::decode(&bytes)))
        .ok_or_else(|| Error::new("its input is not a JSON object", ""))?;
    let Some(notice) = (protocol.read)(&payload) else { return Ok(CallOutcome::TurnedAway) };
    if notice.session.is_empty() {
        return Err(Error::new("its input names no session", ""));
    }
    let command_line: Vec<u8> = std::env::args_os().flat_map(|word| word.into_encoded_bytes()).collect();
    if hooks::is_taken(host, [agent.id, event], &command_line, &bytes) {
        return Ok(CallOutcome::TurnedAway);
    }
    let cwd = notice.cwd.as_deref().and_then(|cwd| cwd.to_str()).map(|cwd| resolve(Some(host.cwd()), cwd));
    let cwd = cwd.and_then(|cwd| cwd.real().ok()).filter(|cwd| cwd.is_dir());
    let host = host.clone().with_cwd(cwd.unwrap_or_else(|| host.cwd().to_owned()));
    // A project's file must not be able to switch the user's settings off.
    faults.extend(settings.add_projects(&host).err().map(|error| error.cause));
    Needles::teach(host.cwd(), &mut console.redactor);
    let mut call = HookCall {
        host: &host,
        agent,
        protocol,
        notice,
        settings,
        redactor: &mut console.redactor,
        faults: Vec::new(),
    };
    let answer = call.answer(moment);
    faults.append(&mut call.faults);
    answer.map(CallOutcome::Handled)
}

/// A client that cuts output in the middle of a character writes half a surrogate pair, which serde_json rejects.
fn parse(text: &str) -> Option<Value> {
    Some(Parsed::whole(text)?.root().to_value()).filter(Value::is_object)
}
