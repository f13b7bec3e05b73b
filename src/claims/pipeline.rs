//! From prose to verdicts: extracts each claim, marks those that a later one replaces, and judges it.

use std::collections::HashMap;

use super::extract::MessageContext;
use super::{Claim, Judgement, extract, judge};
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Actor, Event};
use crate::shell::runners::ProjectTasks;

pub struct JudgedClaim {
    pub claim: Claim,
    /// Of the message in its transcript.
    pub line: Option<usize>,
    pub time: Option<jiff::Timestamp>,
    /// A later claim is about the same thing.
    pub superseded: bool,
    pub judgement: Judgement,
}

/// Every claim in the main agent's prose, in transcript order. Without a machine, each is judged as of when it was said.
pub fn in_session(activity: &Activity, machine: Option<&Machine>) -> Vec<JudgedClaim> {
    let mut found = Vec::new();
    for (position, event) in activity.events().iter().enumerate() {
        if let (Actor::Agent, Action::Message(text)) = (event.actor, &event.action) {
            let context = MessageContext { activity, position };
            found.extend(extract::claims(text, Some(context)).into_iter().map(|claim| (position, claim)));
        }
    }
    let topics =
        found.iter().flat_map(|(position, claim)| claim.topics().into_iter().zip(std::iter::repeat(*position)));
    let last_position: HashMap<_, _> = topics.collect();
    let judge = judge::Judge::new(activity, machine);
    let judged = found.into_iter().map(|(position, claim)| {
        let superseded = claim.topics().iter().all(|topic| last_position.get(topic) != Some(&position));
        let judgement = judge.judge(&claim, position, superseded);
        let event = &activity.events()[position];
        JudgedClaim { claim, line: event.line, time: event.time, superseded, judgement }
    });
    judged.collect()
}

/// Every claim in text that comes with no transcript.
pub fn in_text(text: &str, tasks: &ProjectTasks, machine: Option<&Machine>) -> Vec<JudgedClaim> {
    judge_all(extract::claims(text, None), &judge::Judge::new(&Activity::of(None, tasks), machine), 0, None)
}

/// The claims in a session's last event, if that is a message.
pub fn in_last_message(activity: &Activity, machine: &Machine) -> Vec<JudgedClaim> {
    let Some(event @ Event { action: Action::Message(text), .. }) = activity.events().last() else { return Vec::new() };
    let judge = judge::Judge::new(activity, Some(machine));
    let position = activity.events().len() - 1;
    judge_all(extract::claims(text, Some(MessageContext { activity, position })), &judge, position, Some(event))
}

fn judge_all(claims: Vec<Claim>, judge: &judge::Judge, position: usize, event: Option<&Event>) -> Vec<JudgedClaim> {
    let (line, time) = event.map_or((None, None), |event| (event.line, event.time));
    let judged = claims.into_iter().map(|claim| {
        let judgement = judge.judge(&claim, position, false);
        JudgedClaim { claim, line, time, superseded: false, judgement }
    });
    judged.collect()
}

pub fn are_in(text: &str) -> bool {
    extract::may_hold_claims(text)
}

/// Every claim of a session, judged by its transcript alone.
#[cfg(test)]
pub fn in_transcript(session: &crate::agents::session::Session) -> Vec<JudgedClaim> {
    in_session(&Activity::of(Some(session), &ProjectTasks::default()), None)
}
