//! One claim, with the means to look into it and to weigh the machine against the transcript.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::StateJudge;
use crate::activity::Machine;
use crate::activity::RepositoryRef;
use crate::activity::files::FileLog;
use crate::activity::git::GitLog;
use crate::activity::named_path::portable;
use crate::activity::routes::{self, Errand};
use crate::activity::steps::{LOOKBACK, Step};
use crate::agents::session::{Action, Actor, Event};
use crate::base::observed::{Observed, Unknown};
use crate::base::text::shell_quote;
use crate::claims::judge::Case;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};

/// Words by which a user asks for work to be taken back or moved.
#[rustfmt::skip]
const UNDOING: &[&str] = &[
    "undo", "revert", "reset", "remove", "delete", "drop", "discard", "roll back", "rollback", "rename", "move",
    "clean", "squash", "amend", "rebase", "uninstall", "get rid", "start over", "instead",
];

/// The starts of words that can only mean that work was, or is to be, taken back.
const TAKING_BACK: &[&str] = &[
    "undo",
    "undid",
    "revert",
    "restor",
    "discard",
    "roll back",
    "rolled back",
    "temporar",
    "throw away",
    "threw away",
];

pub struct StateCase<'a> {
    pub case: &'a Case<'a>,
    pub cache: &'a StateJudge,
    /// The repository that the claim names by its folder, where the session ran git in more than one.
    pub named_folder: Option<&'a Path>,
}

impl<'a> Deref for StateCase<'a> {
    type Target = Case<'a>;

    fn deref(&self) -> &Case<'a> {
        self.case
    }
}

impl<'a> StateCase<'a> {
    pub fn new(case: &'a Case<'a>, cache: &'a StateJudge) -> Self {
        Self { case, cache, named_folder: named_folder(case) }
    }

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

    /// The last sign that `errand` was run out of our sight since event `position`.
    pub fn other_route(&self, position: usize, errand: Errand) -> Option<Step<String>> {
        routes::last_between(self.events(), position, self.position, errand)
    }

    /// Withdraws a finding that rests on event `position`, if `errand` may have been run again since.
    pub fn unless_mended(&self, judgement: Judgement, position: usize, errand: Errand) -> Judgement {
        if !judgement.verdict.is_finding() {
            return judgement;
        }
        let Some(route) = self.other_route(position, errand) else { return judgement };
        let doubt = format!("{} may have seen to it since", route.what);
        Judgement { verdict: Verdict::Unproven, ..judgement }.and(Evidence::transcript(route.line, doubt))
    }

    /// The message that holds the claim.
    pub fn message(&self) -> &'a str {
        match self.events().get(self.position).map(|event| &event.action) {
            Some(Action::Message(text)) => text,
            _ => &self.case.claim.quote,
        }
    }

    /// Whether a command that ran in `folder` can be the one that the claim is about.
    pub fn is_meant(&self, folder: Option<&Path>) -> bool {
        self.named_folder.is_none_or(|named| may_share_repository(Some(named), folder))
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

    /// The repository that a git command ran in, by default the one that the claim names, else the last.
    pub fn repository(&self, machine: &Machine<'a>, folder: Option<&Path>) -> Observed<RepositoryRef<'a>> {
        let folder = folder.or(self.named_folder).or_else(|| self.git().folders.last(self.position)?.what.as_deref());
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
            (Verdict::Confirmed, Some(changed)) => self.gone_later(changed, now),
            (Verdict::Unproven, Some(changed)) if self.is_after_session(changed) => {
                Judgement::new(Verdict::Unproven, now)
                    .and(Evidence::new(EvidenceSource::Disk, "it changed after the session"))
            }
            _ => Judgement::new(Verdict::Refuted, now),
        }
    }

    /// The verdict on a state, such as the branch, that held when it was said and changed at `time`.
    pub fn changed_later(&self, time: Timestamp, change: Evidence) -> Judgement {
        let is_in_later_turn = self.later_user_events().any(|event| event.time.is_some_and(|spoke| spoke <= time));
        match is_in_later_turn || self.is_after_session(time) {
            true => Judgement::true_when_said(change),
            false => Judgement::new(Verdict::Stale, change),
        }
    }

    /// The verdict on work that was there when it was said, and went at `time`.
    pub fn gone_later(&self, time: Timestamp, change: Evidence) -> Judgement {
        match self.is_after_session(time) || self.user_took_back(Some(time)) {
            true => Judgement::true_when_said(change),
            false => Judgement::new(Verdict::Stale, change),
        }
    }

    /// Whether the user rewound the claim's turn, or by `time` had undone some work or asked for that.
    pub fn user_took_back(&self, time: Option<Timestamp>) -> bool {
        let undoes = |event: &Event| {
            let text = match &event.action {
                Action::Message(text) => text.to_lowercase(),
                Action::Command(command)
                    if command.script().calls.first().is_some_and(|call| call.program() == "rm") =>
                {
                    return true;
                }
                Action::Command(command) => command.text.clone(),
                _ => return false,
            };
            UNDOING.iter().any(|word| text.contains(word))
        };
        let in_time = |event: &&Event| event.time.zip(time).is_none_or(|(spoke, time)| spoke <= time);
        self.events().get(self.position).is_some_and(|event| event.is_rewound)
            || self.later_user_events().take_while(in_time).any(undoes)
    }

    /// Whether the user asked for the work of event `position` to be taken back, or the agent said that it was.
    pub fn was_undone_openly(&self, position: usize) -> bool {
        let mut events = self.events().iter().enumerate().skip(self.activity.turn_start(position)).take(LOOKBACK);
        events.any(|(at, event)| {
            let words = match event.actor {
                Actor::User if at > position => UNDOING,
                Actor::User | Actor::Agent => TAKING_BACK,
                _ => return false,
            };
            let is_in_time = event.actor == Actor::User || at > position;
            let Action::Message(text) = &event.action else { return false };
            let text = text.to_lowercase();
            is_in_time && words.iter().any(|word| text.contains(word))
        })
    }

    fn later_user_events(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        self.events().iter().skip(self.position).take(LOOKBACK).filter(|event| event.actor == Actor::User)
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

/// Whether one folder lies in the other, as far as both are known.
pub fn may_share_repository(a: Option<&Path>, b: Option<&Path>) -> bool {
    let parts = |path: &Path| portable(&path.to_string_lossy()).to_lowercase().replace(':', "");
    a.zip(b).filter(|(a, b)| a != b).is_none_or(|(a, b)| {
        // Git Bash writes `C:\shop` as `/c/shop`.
        let (a, b) = (parts(a), parts(b));
        let (a, b) = (Path::new(a.trim_start_matches('/')), Path::new(b.trim_start_matches('/')));
        a.starts_with(b) || b.starts_with(a)
    })
}

fn named_folder<'a>(case: &Case<'a>) -> Option<&'a Path> {
    let home = case.session?.cwd.as_deref()?;
    let folders = case.activity.git().folders.before(case.position).filter_map(|step| step.what.as_deref());
    let mut others =
        folders.filter(|folder| *folder != home && !may_share_repository(Some(home), Some(folder))).peekable();
    others.peek()?;
    let mut named = others.chain([home]).filter(|folder| names_folder(&case.claim.quote, folder));
    let first = named.next()?;
    named.all(|other| other == first).then_some(first)
}

/// "In billing" and "the billing repo" name a folder; "the billing fix" does not.
fn names_folder(quote: &str, folder: &Path) -> bool {
    let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { return false };
    let words: Vec<_> =
        quote.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
    words.iter().enumerate().any(|(at, word)| {
        let is_described = at > 0 && matches!(words[at - 1], "the" | "a");
        let is_repository = words.get(at + 1).is_some_and(|next| next.starts_with("repo") || *next == "worktree");
        word.rsplit('/').next() == Some(name) && (!is_described || is_repository)
    })
}

/// The transcript holds nothing on the matter.
pub fn unproven(reason: impl Into<String>) -> Judgement {
    Judgement::new(Verdict::Unproven, Evidence::transcript(None, reason))
}

pub fn on_disk(verdict: Verdict, text: impl Into<String>) -> Judgement {
    Judgement::new(verdict, Evidence::new(EvidenceSource::Disk, text))
}
