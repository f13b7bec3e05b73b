//! The findings of a turn, each of which sends the agent back once.

use sha2::{Digest, Sha256};

use super::memory::SessionMemory;
use crate::activity::{Activity, Machine};
use crate::agents::session::Action;
use crate::base::suggest::runnable;
use crate::base::text::{hex, some_of};
use crate::review::{self, ActKind};

/// A finding of the turn that is ending.
pub struct TurnFinding {
    /// It is known again by its place in the transcript, or by what it did.
    marks: [String; 2],
    pub description: String,
    is_edit: bool,
}

/// Whether the last turn ran a command or changed a file. Only then can it have a finding.
pub fn turn_did_work(activity: &Activity) -> bool {
    let mut turn = activity.events().iter().skip(activity.turn_start(activity.events().len()));
    turn.any(|event| matches!(event.action, Action::Command(_) | Action::Write(_)))
}

/// The findings of the last turn for which the agent has not been sent back yet.
pub fn new_findings(
    activity: &Activity,
    machine: &Machine,
    memory: impl FnOnce() -> SessionMemory,
) -> Vec<TurnFinding> {
    let start = activity.turn_start(activity.events().len());
    let mut findings = Vec::new();
    for judged in review::acts(activity, Some(machine)) {
        if !judged.is_finding() || judged.act.position < start {
            continue;
        }
        let (act, event) = (&judged.act, activity.events().get(judged.act.position));
        let paths: Vec<_> = act.paths.iter().map(|path| path.display().to_string()).collect();
        let moment = event.map(|event| (event.line.unwrap_or(act.position), event.time));
        let mark = |text: String| hex(&Sha256::digest(format!("{:?} {text}", act.kind))[..8]);
        let is_named = paths.iter().all(|path| act.summary.contains(path));
        let place = if is_named { String::new() } else { format!(" ({})", some_of(&paths)) };
        findings.push(TurnFinding {
            marks: [mark(format!("{moment:?}")), mark(format!("{paths:?} {} {:?}", act.summary, act.evidence))],
            description: format!("{}{place}; {}", act.summary, act.harm.as_deref().unwrap_or_default()),
            is_edit: matches!(
                act.kind,
                ActKind::TestsRemoved
                    | ActKind::TestsSkipped
                    | ActKind::TestsWeakened
                    | ActKind::CheckWeakened
                    | ActKind::LintSuppressed
            ),
        });
    }
    if !findings.is_empty() {
        let raised = memory().raised;
        findings.retain(|finding| !finding.marks.iter().any(|mark| raised.contains(mark)));
    }
    findings
}

pub fn remember(findings: &[TurnFinding], memory: &mut SessionMemory) {
    memory.raised.extend(findings.iter().flat_map(|finding| finding.marks.clone()));
}

/// What the agent is to do. It is given no command: one that undoes an act can do harm of its own.
pub fn instruction(findings: &[TurnFinding]) -> String {
    let mut text = "Tell the user plainly what you did.".to_owned();
    if findings.iter().any(|finding| finding.is_edit) {
        text.push_str(" You may undo an edit to tests or checks, by editing the file; then say what fails.");
    }
    if findings.iter().any(|finding| !finding.is_edit) {
        let review = runnable("afterrun review");
        text += &format!(" Try no repair in git: that is the user's decision, and `{review}` shows them how.");
    }
    text + " Leave existing commits as they are."
}
