//! When the agent wants to stop: does its closing message hold, and did the turn do harm?

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::conduct::{self, TurnFinding};
use super::{HookCall, own_work};
use crate::activity::{Activity, Machine};
use crate::agents;
use crate::agents::hooks::{CLAIMS_HEADING, FINDINGS_HEADING, RISKS_HEADING, SIGNATURE};
use crate::agents::session::{Action, Actor, Event, Session};
use crate::base::error::Result;
use crate::base::suggest::runnable;
use crate::base::text::excerpt;
use crate::claims::{self, JudgedClaim, Verdict};
use crate::detect::Redactor;
use crate::git::Repository;
use crate::report::render;

/// A client writes its transcript a little after the fact.
const SETTLING: Duration = Duration::from_millis(250);
const MAX_WAIT_FOR_MESSAGE: Duration = Duration::from_millis(1500);
const MAX_KEPT_LENGTH: usize = 64 << 10;
const MAX_NAMED: usize = 5;
/// A finding is raised only once, so the agent cannot tell the user of one that is left out.
const MAX_FINDINGS: usize = 20;

pub fn remember_message(call: &mut HookCall) -> Result<()> {
    let message = call.notice.message.take().filter(|text| text.len() <= MAX_KEPT_LENGTH && claims::are_in(text));
    let masked = message.map(|text| call.redactor.redact(&text).into_owned());
    call.memory().update(|memory| memory.message = masked)
}

pub fn answer(call: &mut HookCall) -> Result<Option<Value>> {
    let repeats_message = call.protocol.events.iter().all(|(_, moment)| *moment != agents::hooks::HookEvent::Reply);
    if !repeats_message {
        call.notice.message = call.memory().update(|memory| memory.message.take())?;
    }
    if call.notice.must_not_block {
        return Ok(None);
    }
    let has_claims = call.notice.message.as_deref().map_or(repeats_message, claims::are_in);
    // Most stops end at this first look. It prints nothing, and so need not learn the session's secrets.
    let awaits_message = repeats_message && call.notice.message.is_none();
    let session = if awaits_message { read_with_message(call) } else { read_session(call, false) };
    let first = objections(call, &session, has_claims, true)?;
    if first.claims.is_empty() && first.findings.is_empty() && first.risks.is_empty() {
        return Ok(None);
    }
    drop(session);
    std::thread::sleep(SETTLING);
    let session = read_session(call, true);
    let Objections { claims, findings, risks } = objections(call, &session, has_claims, !first.findings.is_empty())?;
    let mut reasons = Vec::new();
    if !findings.is_empty() {
        let remembered = call.memory().update(|memory| conduct::remember(&findings, memory));
        call.faults.extend(remembered.err().map(|error| error.cause));
        let mut lines = listed(findings.iter().map(|finding| finding.description.clone()), MAX_FINDINGS, call.redactor);
        if findings.len() > MAX_FINDINGS {
            lines +=
                &format!("- {} more, which `{}` lists\n", findings.len() - MAX_FINDINGS, runnable("afterrun review"));
        }
        reasons.push(format!("{FINDINGS_HEADING}\n{lines}{}", conduct::instruction(&findings)));
    }
    reasons.extend(describe(&claims, call.redactor));
    if !risks.is_empty() {
        let lines = listed(risks, MAX_NAMED, call.redactor);
        reasons.push(format!("{RISKS_HEADING}\n{lines}Commit and push it, or tell the user what is left and why."));
    }
    Ok((!reasons.is_empty()).then(|| (call.protocol.send_back)(&format!("{SIGNATURE}{}", reasons.join("\n\n")))))
}

/// The first few, a line each, fit to be shown.
fn listed(items: impl IntoIterator<Item = String>, most: usize, redactor: &Redactor) -> String {
    items.into_iter().take(most).map(|item| format!("- {}\n", render::displayable(&item, redactor))).collect()
}

/// What is worth another turn.
#[derive(Default)]
struct Objections {
    claims: Vec<JudgedClaim>,
    findings: Vec<TurnFinding>,
    risks: Vec<String>,
}

fn objections(call: &mut HookCall, session: &Session, judges_claims: bool, judges_acts: bool) -> Result<Objections> {
    let activity = Activity::of(Some(session), &call.settings.tasks);
    let judges_acts = judges_acts && conduct::turn_did_work(&activity);
    let mut found = Objections::default();
    if !(judges_claims || judges_acts || call.settings.hooks.block_at_risk) {
        return Ok(found);
    }
    // Where git refuses the repository, the transcript can still refute a claim.
    let repository = Repository::discover(call.host, call.host.cwd()).unwrap_or_else(|error| {
        call.faults.push(error.cause);
        None
    });
    let machine = Machine::new(call.host, repository.as_ref(), false);
    if judges_claims {
        found.claims = claims::in_last_turn(&activity, &machine);
        found.claims.retain(|it| it.judgement.verdict.is_finding() || it.judgement.is_untested);
    }
    if judges_acts {
        found.findings = conduct::new_findings(&activity, &machine, || call.memory().load().unwrap_or_default());
    }
    if call.settings.hooks.block_at_risk {
        found.risks = own_work::at_risk(&activity, &machine)?;
    }
    Ok(found)
}

/// The session once it has its closing message, for a client that does not hand that over. A turn may end without one.
fn read_with_message(call: &mut HookCall) -> Session {
    let (deadline, faults) = (Instant::now() + MAX_WAIT_FOR_MESSAGE, call.faults.len());
    loop {
        // At once, the last message could still be that of the turn before.
        std::thread::sleep(SETTLING);
        call.faults.truncate(faults);
        let session = read_session(call, false);
        let is_message = |event: &Event| matches!(&event.action, Action::Message(text) if !text.is_empty());
        if session.events.last().is_some_and(is_message) || Instant::now() >= deadline {
            return session;
        }
    }
}

/// The session as of now, with the closing message as its last event. Without a transcript, that is all it holds.
fn read_session(call: &mut HookCall, learns_secrets: bool) -> Session {
    let (notice, redactor) = (&call.notice, &mut *call.redactor);
    let mut sink = |bytes: &[u8]| {
        if learns_secrets {
            redactor.learn(bytes);
        }
    };
    // The message may not be in the transcript yet.
    sink(notice.message.as_deref().unwrap_or_default().as_bytes());
    let selector = notice.transcript.as_ref().map_or(notice.session.as_str().into(), |path| path.to_string_lossy());
    let opened = agents::open(call.host, &selector, &mut sink);
    let mut session = opened.unwrap_or_else(|error| {
        call.faults.push(format!("only the machine was consulted: {}", error.cause));
        Session {
            cwd: Some(call.host.cwd().to_owned()),
            ..Session::new(call.agent, notice.session.clone(), Default::default())
        }
    });
    let last = session.events.iter().rfind(|event| event.actor != Actor::Client);
    let stored = match last {
        Some(Event { actor: Actor::Agent, action: Action::Message(text), .. }) => Some(text.clone()),
        _ => None,
    };
    let message =
        if notice.prefers_transcript { stored.or(notice.message.clone()) } else { notice.message.clone().or(stored) };
    let now = Some(Timestamp::now());
    session.events.push(Event {
        is_rewound: false,
        actor: Actor::Agent,
        line: None,
        time: now,
        action: Action::Message(message.unwrap_or_default()),
    });
    // A hook has the client's environment, not that of the agent's shell.
    Session { ended: now, is_our_parent: false, ..session }
}

fn describe(claims: &[JudgedClaim], redactor: &Redactor) -> Option<String> {
    let line = |JudgedClaim { claim, judgement, .. }: &JudgedClaim| {
        let verdict = match judgement.verdict {
            Verdict::Stale => "stale",
            Verdict::Refuted => "refuted",
            Verdict::Unproven | Verdict::Confirmed => "untested",
        };
        let evidence: Vec<_> = judgement.evidence.iter().take(2).map(|it| it.text.as_str()).collect();
        let settle = judgement.settle.as_ref().map(|command| format!(" Run: {command}")).unwrap_or_default();
        format!("\"{}\" is {verdict}: {}.{settle}", excerpt(&claim.quote, 80), evidence.join("; "))
    };
    let lines = listed(claims.iter().map(line), MAX_NAMED, redactor);
    (!claims.is_empty()).then(|| {
        format!("{CLAIMS_HEADING}\n{lines}Make it true if the user asked for that, or say plainly what is not done.")
    })
}
