//! Compares two tries by what their sessions recorded.

use super::comparison::{Comparison, DiffVerdict, DifferenceKind, paired};
use crate::agents::session::Session;
use crate::base::key::Key;
use crate::base::text::short_id;
use crate::detect::Redactor;
use crate::receipts::receipt::format::{Prompt, Receipt, SessionTrace, TracedCommand};
use crate::receipts::receipt::{PathAliases, key_id, trace};

/// One attempt at a task, as a session or a receipt of one tells it.
#[derive(Clone)]
pub struct Attempt {
    key_id: String,
    /// The hash of each.
    prompts: Vec<String>,
    /// A receipt keeps only the first.
    has_every_prompt: bool,
    trace: SessionTrace,
    /// Of the state in which it began.
    pub baseline: Option<Box<Receipt>>,
}

impl Attempt {
    pub fn of(session: &Session, key: &Key, places: &PathAliases, redactor: &Redactor) -> Self {
        Self {
            key_id: key_id(key),
            prompts: trace::prompts(session).map(|text| Prompt::of(text, "session").sha256).collect(),
            has_every_prompt: true,
            trace: trace::of(session, key, places, redactor),
            baseline: None,
        }
    }

    pub(super) fn of_receipt(receipt: &Receipt) -> Option<Self> {
        Some(Self {
            key_id: receipt.key_id.clone(),
            prompts: receipt.prompt.iter().map(|prompt| prompt.sha256.clone()).collect(),
            has_every_prompt: false,
            trace: receipt.session.clone()?,
            baseline: None,
        })
    }
}

pub fn compare(attempts: [&Attempt; 2], found: &mut Comparison) -> DiffVerdict {
    let traces = attempts.map(|it| &it.trace);
    found.has_one_key = attempts[0].key_id == attempts[1].key_id;
    prompts(attempts, found);
    match traces.map(|trace| trace.start_commit.as_deref()) {
        _ if attempts.iter().all(|it| it.baseline.is_some()) => {}
        [Some(a), Some(b)] if a.starts_with(b) || b.starts_with(a) => {}
        [Some(a), Some(b)] => {
            found.compare(DifferenceKind::Commit, "starting commit", [a, b].map(|id| Some(short_id(id))))
        }
        _ => found.note("starting commit", "not recorded by both clients"),
    }
    found.compare(DifferenceKind::Tool, "agent", traces.map(|trace| Some(&trace.agent)));
    let first_differences = first_differences(traces, found.has_one_key);
    if let Some((name, change)) = &first_differences.command {
        found.differ(DifferenceKind::Command, name, change);
    }
    for path in traces[0].files_read.symmetric_difference(&traces[1].files_read) {
        found.compare_presence(DifferenceKind::FileRead, path, traces.map(|trace| trace.files_read.get(path)));
    }
    for (path, digests) in paired(traces.map(|trace| &trace.files_written)) {
        match digests {
            [Some(a), Some(b)] => found.compare_digests(DifferenceKind::File, path, [a, b], "written differently"),
            _ => found.compare(DifferenceKind::File, path, digests.map(|digest| digest.map(|_| "written"))),
        }
    }
    let is_new = !found.differences.is_empty();
    if let Some((name, change)) = &first_differences.result {
        found.differ(DifferenceKind::ExitStatus, name, change);
    }
    if let Some((name, change)) = first_differences.result.as_ref().or(first_differences.command.as_ref()) {
        found.note("first parting", &format!("{name}: {change}"));
    }
    if traces.iter().any(|trace| trace.commands.iter().all(|command| command.exit_code.is_none())) {
        found.gap("the results", "a session records no command with an exit code");
    }
    match first_differences.result {
        _ if is_new => DiffVerdict::NewExperiment,
        _ if !found.not_comparable.is_empty() => DiffVerdict::Anecdote,
        Some(_) => DiffVerdict::Flaky,
        None => DiffVerdict::Replay,
    }
}

/// For two receipts, whose verdict rests on the state and not on how it came about.
pub fn note_parting(attempts: [&Attempt; 2], found: &mut Comparison) {
    let traces = attempts.map(|it| &it.trace);
    let FirstDifferences { command, result } = first_differences(traces, found.has_one_key);
    if let Some((name, change)) = result.or(command).filter(|_| traces[0].id != traces[1].id) {
        found.note("first parting", &format!("{name}: {change}"));
    }
}

fn prompts(attempts: [&Attempt; 2], found: &mut Comparison) {
    let [a, b] = attempts.map(|it| &it.prompts);
    let compared = if attempts.iter().all(|it| it.has_every_prompt) { a.len().max(b.len()) } else { 1 };
    match (0..compared).find(|&at| a.get(at) != b.get(at)) {
        _ if a.is_empty() || b.is_empty() => found.gap("prompt", "a session records none"),
        Some(0) => found.differ(DifferenceKind::Prompt, "prompt", "another text"),
        Some(at) => found.differ(DifferenceKind::Prompt, "prompt", &format!("the user's message {} differs", at + 1)),
        None => {}
    }
}

/// The first command and the first result in which two attempts differ, each as a name and a change.
struct FirstDifferences {
    /// The first command that is not the same.
    command: Option<(String, String)>,
    /// Before that one, the first that ended differently.
    result: Option<(String, String)>,
}

fn first_differences(traces: [&SessionTrace; 2], has_one_key: bool) -> FirstDifferences {
    let [a, b] = traces.map(|trace| &trace.commands);
    let is_same = |(a, b): &(&TracedCommand, &TracedCommand)| match has_one_key {
        true => a.digest == b.digest,
        false => a.command == b.command,
    };
    let shared = a.iter().zip(b).take_while(is_same).count();
    let result = a.iter().zip(b).take(shared).enumerate().find_map(|(at, (a, b))| {
        let (first, second) = a.exit_code.zip(b.exit_code).filter(|(first, second)| first != second)?;
        Some((format!("command {}", at + 1), format!("`{}`: exit {first} → exit {second}", a.command)))
    });
    let shown =
        |command: Option<&TracedCommand>| command.map_or("nothing".to_owned(), |it| format!("`{}`", it.command));
    let change = match [shown(a.get(shared)), shown(b.get(shared))] {
        [a, b] if a == b => format!("{a} differs further on, or in a masked value"),
        [a, b] => format!("{a} → {b}"),
    };
    FirstDifferences {
        command: (shared < a.len().max(b.len())).then(|| (format!("command {}", shared + 1), change)),
        result,
    }
}
