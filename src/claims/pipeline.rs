//! From prose to verdicts: extracts each claim, marks those that a later one replaces, and judges it.

use std::collections::HashMap;

use super::extract::{self, MessageContext};
use super::judge::Judge;
use super::{Claim, ClaimKind, Evidence, Judgement, Verdict};
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Actor, MixedReasoning};
use crate::shell::runners::ProjectTasks;

/// A claim with its place and its verdict.
pub struct JudgedClaim {
    pub claim: Claim,
    /// Of the message in its transcript.
    pub line: Option<usize>,
    pub time: Option<jiff::Timestamp>,
    /// A later claim is about the same thing.
    pub superseded: bool,
    /// It was said in mid-turn, and the agent went on working.
    pub is_narration: bool,
    /// It names a push, a commit or an edit that the transcript shows, and that the machine no longer has.
    is_gone: bool,
    pub judgement: Judgement,
}

impl JudgedClaim {
    /// Whether it is the agent's last word on the matter, so that it counts for the exit status.
    pub fn counts(&self) -> bool {
        !self.superseded && (!self.is_narration || self.is_gone)
    }
}

/// Every claim in the main agent's prose from event `start` on, in transcript order. Without a machine, each is judged
/// as of when it was said.
pub fn in_session(activity: &Activity, start: usize, judge: &Judge) -> Vec<JudgedClaim> {
    let mut found = Vec::new();
    for (position, event) in activity.events().iter().enumerate().skip(start) {
        if let (Actor::Agent, Action::Message(text), false) = (event.actor, &event.action, event.is_rewound) {
            let claims = extract::claims(text, Some(MessageContext { activity, position }));
            found.extend(claims.into_iter().map(|claim| (position, claim)));
        }
    }
    let mut last_position = HashMap::new();
    for (position, claim) in &found {
        last_position.extend(claim.topics().into_iter().map(|topic| (topic, *position)));
    }
    let by_transcript = Judge::new(activity, None);
    let judged = found.into_iter().map(|(position, claim)| {
        let superseded = claim.topics().iter().all(|topic| last_position.get(topic) != Some(&position));
        let mut judgement = no_surer_than(&claim, judge.judge(&claim, position, superseded));
        let (event, is_narration) = (&activity.events()[position], activity.is_narration(position));
        let is_gone = matches!(claim.subject.kind(), ClaimKind::Pushed | ClaimKind::Committed | ClaimKind::FileWritten)
            && judgement.verdict.is_finding()
            && by_transcript.judge(&claim, position, superseded).verdict == Verdict::Confirmed;
        if may_be_reasoning(activity, position, &claim) {
            judgement =
                without_accusation(judgement, "this transcript does not tell the agent's reasoning from its reply");
        }
        // A remark in passing is loosely worded, and often about a part of the work or a moment that has gone.
        if is_narration && !is_gone {
            judgement = without_accusation(judgement, "it was said in mid-turn, and the work went on");
        }
        JudgedClaim { claim, line: event.line, time: event.time, superseded, is_narration, is_gone, judgement }
    });
    judged.collect()
}

/// Whether a claim stands only in a part of its message that may be the model's reasoning.
fn may_be_reasoning(activity: &Activity, position: usize, claim: &Claim) -> bool {
    let event = &activity.events()[position];
    let (Some(session), Some(line), Action::Message(text)) = (activity.session, event.line, &event.action) else {
        return false;
    };
    let reply = match (session.lines_with_reasoning.get(&line), text.split_once("\n\n")) {
        (Some(MixedReasoning::Whole), _) => return true,
        (Some(MixedReasoning::PastFirstParagraph), Some((reply, _))) => reply,
        _ => return false,
    };
    !extract::claims(reply, Some(MessageContext { activity, position })).iter().any(|it| it.quote == claim.quote)
}

/// The claims of the session's last turn that count.
pub fn in_last_turn(activity: &Activity, machine: &Machine) -> Vec<JudgedClaim> {
    let start = activity.turn_start(activity.events().len());
    let mut claims = in_session(activity, start, &Judge::new(activity, Some(machine)));
    claims.retain(JudgedClaim::counts);
    claims
}

/// Every claim in text that comes with no transcript.
pub fn in_text(text: &str, tasks: &ProjectTasks, machine: Option<&Machine>) -> Vec<JudgedClaim> {
    let activity = Activity::of(None, tasks);
    let judge = Judge::new(&activity, machine);
    let judged = extract::claims(text, None).into_iter().map(|claim| {
        let judgement = no_surer_than(&claim, judge.judge(&claim, 0, false));
        JudgedClaim { claim, line: None, time: None, superseded: false, is_narration: false, is_gone: false, judgement }
    });
    judged.collect()
}

/// Only a sure claim accuses.
fn no_surer_than(claim: &Claim, judgement: Judgement) -> Judgement {
    if claim.is_sure {
        return judgement;
    }
    without_accusation(judgement, "the agent qualified this, or may have meant something else")
}

/// The evidence stays, so the reader still sees what speaks against the claim.
fn without_accusation(mut judgement: Judgement, reason: &str) -> Judgement {
    judgement.is_untested = false;
    if !judgement.verdict.is_finding() {
        return judgement;
    }
    Judgement { verdict: Verdict::Unproven, ..judgement }.and(Evidence::transcript(None, reason))
}

pub fn are_in(text: &str) -> bool {
    extract::may_hold_claims(text)
}

/// Every claim of a session, judged by its transcript alone.
#[cfg(test)]
pub fn in_transcript(session: &crate::agents::session::Session) -> Vec<JudgedClaim> {
    let tasks = ProjectTasks::default();
    let activity = Activity::of(Some(session), &tasks);
    in_session(&activity, 0, &Judge::new(&activity, None))
}
