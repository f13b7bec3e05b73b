//! Asks the session whether it did what a doubtful wording would claim.

use super::MessageContext;
use super::sentence::{Sentence, Voice, has_word, is_auxiliary};
use super::words;
use crate::activity::files::FileEffect;
use crate::activity::git::is_same_commit;
use crate::activity::named_path::portable;
use crate::agents::session::{Action, Actor, Event, ToolKind};
use crate::claims::{Claim, Committed, Subject};
use crate::shell::runners::Purpose;

/// What a wording needs, to be a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    /// Nothing: "I pushed to origin".
    Words,
    /// It may only describe, so a session that never tried such a thing makes it no claim: "`a.py` is modified".
    Description,
    /// An attempt in this turn, whether or not it worked: "I pushed the retry logic".
    Deed,
    /// A file or commit that titles an item of the turn's last message, and that the session made.
    Title,
    /// One that is named elsewhere in that message, and that this turn made.
    Mention,
    /// One under "Commits" in that message, if this turn committed or may have.
    Listed,
}

impl Footing {
    pub fn is_mention(self) -> bool {
        matches!(self, Self::Title | Self::Mention | Self::Listed)
    }
}

/// The footing of the claim that the word at `at` makes.
pub fn footing(sentence: &Sentence, at: usize, subject: &Subject) -> Footing {
    let before = sentence.phrase_before(at);
    let is_own = matches!(sentence.voice(at), Some(Voice::Agent));
    let is_report = match subject {
        Subject::FileWritten { .. } | Subject::FileDeleted { .. } | Subject::Installed { .. } => {
            is_own || has_word(before, |word| matches!(word, "been" | "now") || is_auxiliary(word))
        }
        Subject::Committed(_) | Subject::Pushed { .. } if sentence.word(at).ends_with("ed") => {
            let is_in_brackets = before.is_empty() && matches!(sentence.word_before(at), "(" | "→");
            !is_in_brackets
                && (is_own || has_word(before, is_auxiliary))
                && !words::is_preposition(sentence.word_before(at))
        }
        // "Fixed in 4e1d0aa" may be history.
        Subject::Committed(_) if sentence.word(at) == "in" => !words::is_settled(sentence.word_before(at)),
        // "PR #12 is open" and "PR: …" are also said of one that was there already.
        Subject::PrOpened { .. } => {
            let phrase = sentence.slice(sentence.phrase_around(at));
            has_word(phrase, |word| words::is_opening(word) || word == "up")
        }
        _ => true,
    };
    let was_found = has_word(before, |word| word == "already");
    if is_report && !was_found { Footing::Words } else { Footing::Description }
}

/// "Verification passed" and "6 passed" are also said of reviews, plans and trials by hand.
pub fn footing_of_check(sentence: &Sentence, subject: &Subject) -> Footing {
    let is_plain = match subject {
        Subject::ChecksPass { command: None } => {
            has_word(sentence.tokens, |word| words::is_checks_noun(word) && !words::is_any_assessment(word))
        }
        _ => !has_word(sentence.tokens, words::is_other_trial),
    };
    if is_plain { Footing::Words } else { Footing::Description }
}

pub fn is_enough(claim: &Claim, footing: Footing, context: Option<MessageContext>) -> bool {
    let Some(context) = context else { return matches!(footing, Footing::Words | Footing::Description) };
    let turn_start = || context.activity.turn_start(context.position);
    let since = match footing {
        Footing::Words => return true,
        _ if footing.is_mention() && !ends_turn(context) => return false,
        Footing::Description if claim.purposes().is_empty() && !matches!(claim.subject, Subject::PrOpened { .. }) => 0,
        Footing::Title if !matches!(claim.subject, Subject::Committed(_)) => 0,
        _ => turn_start(),
    };
    let may_be_delegated = footing == Footing::Listed;
    last_attempt(claim, footing, context).is_some_and(|position| position >= since)
        || may_be_delegated && has_delegated(context)
}

/// Whether a subagent whose steps were not recorded worked in this turn.
fn has_delegated(MessageContext { activity, position }: MessageContext) -> bool {
    const MAX_EVENTS: usize = 200;
    let turn = activity.events().get(activity.turn_start(position)..position).unwrap_or_default();
    let is_unseen =
        |event: &Event| matches!(&event.action, Action::OtherTool(tool) if tool.kind == ToolKind::UnseenSubagent);
    turn.iter().rev().take(MAX_EVENTS).any(is_unseen)
}

/// Whether the agent did nothing more before the next prompt.
fn ends_turn(MessageContext { activity, position }: MessageContext) -> bool {
    const NEARBY: usize = 20;
    let is_prompt = |event: &Event| event.actor == Actor::User && matches!(event.action, Action::Message(_));
    let mut rest = activity.events().iter().skip(position + 1).take(NEARBY).take_while(|event| !is_prompt(event));
    !rest.any(|event| event.actor == Actor::Agent)
}

/// The position at which the session last tried what the claim says.
fn last_attempt(claim: &Claim, footing: Footing, context: MessageContext) -> Option<usize> {
    let MessageContext { activity, position } = context;
    match &claim.subject {
        Subject::FileWritten { path } | Subject::FileDeleted { path } => {
            let (files, path) = (activity.files(), portable(path));
            let own = files.before(position, &path).next();
            let step = own.or_else(|| path.contains('/').then(|| files.last_around(position, &path)).flatten())?;
            let is_written = matches!(claim.subject, Subject::FileWritten { .. });
            let is_done = !step.failed() && is_written == (step.what.effect == FileEffect::Written);
            (is_done || !footing.is_mention()).then_some(step.position)
        }
        Subject::Committed(Committed { commit: Some(id), .. })
            if matches!(footing, Footing::Title | Footing::Mention) =>
        {
            let mut commits = activity.git().commits.before(position);
            Some(commits.find(|step| step.what.id.as_deref().is_some_and(|made| is_same_commit(made, id)))?.position)
        }
        Subject::Committed(_) => Some(activity.git().commits.last(position)?.position),
        Subject::Pushed { .. } => Some(activity.git().pushes.last(position)?.position),
        Subject::PrOpened { .. } => Some(activity.pull_requests().last(position)?.position),
        Subject::Merged { .. } => Some(activity.merges().last(position)?.position),
        Subject::Installed { .. } => Some(activity.installs().last(position)?.position),
        Subject::ChecksPass { .. } => {
            last_run(&[Purpose::Umbrella, Purpose::Test, Purpose::Build, Purpose::Lint], context)
        }
        Subject::TestsPass { .. } | Subject::BuildOk { .. } | Subject::LintOk { .. } => {
            last_run(&claim.purposes(), context)
        }
        // The other kinds have no wording that only describes.
        _ => Some(position),
    }
}

fn last_run(purposes: &[Purpose], MessageContext { activity, position }: MessageContext) -> Option<usize> {
    let runs = purposes.iter().filter_map(|purpose| activity.timeline().runs_before(*purpose, position).next());
    runs.map(|run| run.at.event).max()
}
