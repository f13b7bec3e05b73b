//! One claim, with the means to look into it and to weigh the machine against the transcript.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::StateJudge;
use crate::activity::Machine;
use crate::activity::RepositoryRef;
use crate::activity::files::FileLog;
use crate::activity::git::GitLog;
use crate::activity::steps::LOOKBACK;
use crate::agents::session::{Actor, Event};
use crate::base::observed::{Observed, Unknown};
use crate::base::text::shell_quote;
use crate::claims::judge::Case;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};

pub struct StateCase<'a> {
    pub case: &'a Case<'a>,
    pub cache: &'a StateJudge,
}

impl<'a> Deref for StateCase<'a> {
    type Target = Case<'a>;

    fn deref(&self) -> &Case<'a> {
        self.case
    }
}

impl<'a> StateCase<'a> {
    pub fn events(&self) -> &'a [Event] {
        self.case.activity.events()
    }

    pub fn git(&self) -> &'a GitLog {
        self.case.activity.git()
    }

    pub fn files(&self) -> &'a FileLog {
        self.case.activity.files()
    }

    /// The last events before the claim with their positions, newest first.
    pub fn recent_events(&self) -> impl Iterator<Item = (usize, &'a Event)> + use<'a> {
        self.events().iter().enumerate().take(self.position).rev().take(LOOKBACK)
    }

    /// Whether a command since `position` holds `word`. It may have done what we cannot follow, as a script does.
    pub fn is_mentioned_since(&self, position: usize, word: &str) -> bool {
        let events = self.recent_events().take_while(|(at, _)| *at > position);
        events.filter_map(|(_, event)| event.command()).any(|command| command.text.contains(word))
    }

    /// Whether the user spoke between two events, so that they belong to different tasks.
    pub fn user_spoke_between(&self, first: usize, second: usize) -> bool {
        let between = self.events().get(first..second).unwrap_or_default();
        between.iter().take(LOOKBACK).any(|event| event.actor == Actor::User)
    }

    pub fn session_folder(&self) -> Option<&'a Path> {
        self.case.session?.cwd.as_deref()
    }

    /// Where the agent's shell stood when it spoke.
    pub fn shell_folder(&self) -> Option<&'a Path> {
        let own = self.recent_events().filter(|(_, event)| event.actor == Actor::Agent);
        own.filter_map(|(_, event)| event.command()?.cwd.as_deref()).next().or(self.session_folder())
    }

    /// Where a folder of the session lies here, or else the session's own.
    pub fn local_folder(&self, machine: &Machine, folder: Option<&Path>) -> PathBuf {
        let local = [folder, self.session_folder()].into_iter().flatten();
        let mut local = local.filter_map(|folder| machine.local_path(self.session, folder));
        local.find(|folder| folder.is_dir()).unwrap_or_else(|| machine.host.cwd().to_owned())
    }

    /// The repository that a git command ran in, by default the last before the claim.
    pub fn repository(&self, machine: &Machine<'a>, folder: Option<&Path>) -> Observed<RepositoryRef<'a>> {
        let folder = folder.or_else(|| self.git().folders.last(self.position)?.what.as_deref());
        machine.repository_at(&self.local_folder(machine, folder))
    }

    /// Today's state says little about a claim that a later one replaces.
    fn machine_to_ask(&self) -> Option<&'a Machine<'a>> {
        self.case.machine.filter(|_| !self.superseded)
    }

    /// A git command for the user, which works from where they stand.
    pub fn git_command(&self, folder: Option<&Path>, arguments: &str) -> String {
        let elsewhere = |machine: &Machine<'a>| {
            let root = self.repository(machine, folder).ok()?.root().to_owned();
            (root != machine.root).then_some(root)
        };
        match self.machine_to_ask().and_then(elsewhere) {
            Some(root) => format!("git -C {} {arguments}", shell_quote(&root.to_string_lossy())),
            None => format!("git {arguments}"),
        }
    }

    /// Lets the machine overrule `then`, the transcript's verdict, if today's state bears on the claim.
    pub fn ask_machine(
        &self,
        then: Judgement,
        look: impl FnOnce(&'a Machine<'a>, &Judgement) -> Observed<Judgement>,
    ) -> Judgement {
        let Some(machine) = self.machine_to_ask() else { return then };
        let now = match look(machine, &then) {
            Ok(now) => now,
            Err(Unknown(reason)) if then.verdict.is_finding() => {
                return then.and(Evidence::new(EvidenceSource::Disk, reason));
            }
            Err(Unknown(reason)) => on_disk(Verdict::Unproven, reason),
        };
        let adds = |piece: &Evidence| piece.line.is_some() && !now.evidence.contains(piece);
        let cited: Vec<_> = then.evidence.into_iter().filter(adds).collect();
        cited.into_iter().fold(now, Judgement::and)
    }

    /// The verdict on what no longer holds. `changed` is the latest that it can have stopped holding.
    pub fn no_longer(&self, then: &Judgement, changed: Option<Timestamp>, now: Evidence) -> Judgement {
        match (then.verdict, changed.filter(|changed| self.is_after_claim(*changed))) {
            (Verdict::Confirmed, Some(changed)) => self.changed_later(changed, now),
            (Verdict::Unproven, Some(changed)) if self.is_after_session(changed) => {
                Judgement::new(Verdict::Unproven, now)
                    .and(Evidence::new(EvidenceSource::Disk, "it changed after the session"))
            }
            _ => Judgement::new(Verdict::Refuted, now),
        }
    }

    /// The verdict on what held when it was said, and changed at `time`.
    pub fn changed_later(&self, time: Timestamp, change: Evidence) -> Judgement {
        match self.is_after_session(time) {
            true => Judgement::true_when_said(change),
            false => Judgement::new(Verdict::Stale, change),
        }
    }

    pub fn is_after_claim(&self, time: Timestamp) -> bool {
        self.said_at().or_else(|| self.session?.ended).is_some_and(|said| time > said)
    }

    fn is_after_session(&self, time: Timestamp) -> bool {
        self.session.and_then(|session| session.ended).is_some_and(|ended| time > ended)
    }

    /// Git keeps whole seconds, so the session's first counts as part of it.
    pub fn is_before_session(&self, time: Timestamp) -> bool {
        let started = self.session.and_then(|session| session.started);
        started.is_some_and(|started| time.as_second() < started.as_second())
    }
}

/// The transcript holds nothing on the matter.
pub fn unproven(reason: impl Into<String>) -> Judgement {
    Judgement::new(Verdict::Unproven, Evidence::transcript(None, reason))
}

pub fn on_disk(verdict: Verdict, text: impl Into<String>) -> Judgement {
    Judgement::new(verdict, Evidence::new(EvidenceSource::Disk, text))
}
