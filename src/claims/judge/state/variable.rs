//! "DATABASE_URL is set." No value is ever shown.

use std::path::{Path, PathBuf};

use super::case::{StateCase, on_disk, unproven};
use super::locate::{FileMatch, locate};
use crate::activity::Machine;
use crate::activity::named_path::{NamedPath, portable};
use crate::activity::steps::{ShellCall, Step, StepResult, calls_of};
use crate::agents::session::{Action, Event};
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};
use crate::base::suggest;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::formats::dotenv;
use crate::shell::Call;

pub const NOT_OUR_SHELL: &str = "this shell's environment is not the agent's";

/// A use that the session made of a variable.
enum VariableUse {
    WroteTo(PathBuf),
    /// Whether later calls of the same command had it.
    Exported {
        was_used: bool,
    },
    Showed {
        is_set: bool,
    },
}

pub fn judge(case: &StateCase, name: &str, value: Option<&str>, file: Option<&str>) -> Judgement {
    let file = file.map(portable);
    let fits = |step: &Step<VariableUse>| match (&file, &step.what) {
        (Some(file), VariableUse::WroteTo(path)) => NamedPath::new(file).matches(&portable(&path.to_string_lossy())),
        (None, VariableUse::WroteTo(path)) => is_loaded_by_convention(path),
        (file, _) => file.is_none(),
    };
    let uses = || case.recent_events().flat_map(|(position, event)| uses(position, event, name));
    let step = uses().find(fits);
    let then = match &step {
        Some(step) => when_said(step, name),
        None => match uses().find(|step| matches!(step.what, VariableUse::Exported { .. })) {
            Some(export) => {
                let reason = format!("{name} was only exported{}, and that died with its shell", export.at());
                export.shows(Verdict::Unproven, reason)
            }
            None => unproven(format!("no command shows {name}")),
        },
    };
    let written = step
        .as_ref()
        .and_then(|step| if let VariableUse::WroteTo(path) = &step.what { Some(path.as_path()) } else { None });
    let Some(file) = file.or(written.map(|path| disk::name(path).to_owned())) else {
        let judgement = case.ask_machine(then, |machine, then| Ok(in_process(case, machine, name, value, then)));
        return judgement.settled_by(suggest::shell().tell_if_set(name));
    };
    let judgement = case.ask_machine(then, |machine, then| in_file(case, machine, name, value, &file, written, then));
    judgement.settled_by(suggest::shell().count_lines_with(name, &file))
}

fn is_loaded_by_convention(path: &Path) -> bool {
    let name = disk::name(path);
    let is_sample = ["example", "sample", "template"].iter().any(|word| name.contains(word));
    !is_sample
        && (name.contains(".env")
            || name.starts_with('.') && ["rc", "profile", "env"].iter().any(|end| name.ends_with(end)))
}

fn has_word(text: &str, name: &str) -> bool {
    text.contains(name) && text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
}

/// Newest first.
fn uses(position: usize, event: &Event, name: &str) -> Vec<Step<VariableUse>> {
    match &event.action {
        Action::Write(write) if write.added_text.as_deref().is_some_and(|text| has_word(text, name)) => {
            vec![Step::of_event(position, event, StepResult::of_write(write), VariableUse::WroteTo(write.path.clone()))]
        }
        Action::Command(command) if command.text.contains(name) => {
            calls_of(position, event).rev().filter_map(|ran| use_in(&ran, name)).collect()
        }
        _ => Vec::new(),
    }
}

fn use_in(ran: &ShellCall, name: &str) -> Option<Step<VariableUse>> {
    let (call, assignment) = (ran.call, format!("{name}="));
    let assigns = |call: &Call| {
        call.args().iter().chain(&call.input).any(|text| text.contains(&assignment) && has_word(text, name))
    };
    let is_fed = call.program() == "tee" && ran.earlier_calls().last().is_some_and(assigns);
    if let Some(path) = call.files_written().pop().filter(|_| assigns(call) || is_fed) {
        return Some(ran.step(ran.quiet_outcome(&["Permission denied", "No such file"]), VariableUse::WroteTo(path)));
    }
    if call.program() == "export" && call.args().iter().any(|arg| arg.starts_with(&assignment)) {
        let was_used = ran.later_calls().iter().any(|call| !matches!(call.program(), "export" | "echo" | "printenv"));
        return Some(ran.step(StepResult::Unknown, VariableUse::Exported { was_used }));
    }
    let is_set = match (call.program(), call.args()) {
        ("printenv", [arg]) if arg == name => !ran.own_output()?.is_empty() && !ran.script_failed(),
        ("echo", [arg]) if *arg == format!("${name}") || *arg == format!("${{{name}}}") => {
            !ran.own_output()?.is_empty()
        }
        ("grep", _) if matches!(ran.earlier_calls(), [only] if matches!(only.program(), "env" | "printenv" | "")) => {
            ran.command.output.lines().any(|line| line.starts_with(&assignment)).then_some(true)?
        }
        _ => return None,
    };
    Some(ran.step(StepResult::Succeeded, VariableUse::Showed { is_set }))
}

fn when_said(step: &Step<VariableUse>, name: &str) -> Judgement {
    let at = step.at();
    match &step.what {
        VariableUse::WroteTo(path) => step.judgement(&format!("the write of {name} to {}", disk::name(path))),
        VariableUse::Showed { is_set: true } => {
            step.shows(Verdict::Confirmed, format!("the agent's shell had {name}{at}"))
        }
        VariableUse::Showed { is_set: false } => {
            step.shows(Verdict::Refuted, format!("the agent's shell had no {name}{at}"))
        }
        VariableUse::Exported { was_used } => {
            let verdict = if *was_used { Verdict::Unproven } else { Verdict::Refuted };
            step.shows(verdict, format!("the `export`{at} died with its shell"))
        }
    }
}

/// Whether our own environment is evidence: we run in the agent's shell, or there is no session.
pub fn shares_environment(case: &StateCase) -> bool {
    case.session.is_none_or(|session| session.is_our_parent)
}

pub fn in_environment(verdict: Verdict, text: String) -> Judgement {
    Judgement::new(verdict, Evidence::new(EvidenceSource::Process, text))
}

fn in_process(case: &StateCase, machine: &Machine, name: &str, claimed: Option<&str>, then: &Judgement) -> Judgement {
    match machine.host.var(name) {
        _ if !shares_environment(case) && then.verdict != Verdict::Unproven => then.clone(),
        _ if !shares_environment(case) => then.clone().and(Evidence::new(EvidenceSource::Process, NOT_OUR_SHELL)),
        Some(value) if value.is_empty() => {
            in_environment(Verdict::Refuted, format!("{name} is empty in this environment"))
        }
        Some(value) if claimed.is_some_and(|claimed| value != claimed) => {
            in_environment(Verdict::Refuted, format!("{name} has another value in this environment"))
        }
        Some(_) => in_environment(Verdict::Confirmed, format!("{name} is set in this environment")),
        None => in_environment(Verdict::Refuted, format!("{name} is not set in this environment")),
    }
}

/// Like [`locate`], but a name such as `.bashrc` may also mean the file in the home folder.
pub fn locate_settings(case: &StateCase, machine: &Machine, file: &str, known: Option<&Path>) -> Observed<FileMatch> {
    let place = locate(case, machine, file, known)?;
    let may_be_in_home = known.is_none() && file.starts_with('.') && !file.contains("env");
    if matches!(place, FileMatch::Missing(_))
        && may_be_in_home
        && let in_home @ FileMatch::Exact(_) = locate(case, machine, &format!("~/{file}"), None)?
    {
        return Ok(in_home);
    }
    Ok(place)
}

fn in_file(
    case: &StateCase,
    machine: &Machine,
    name: &str,
    value: Option<&str>,
    file: &str,
    known: Option<&Path>,
    then: &Judgement,
) -> Observed<Judgement> {
    let place = locate_settings(case, machine, file, known)?;
    for path in place.paths() {
        if sets(path, name, value)? {
            return Ok(on_disk(Verdict::Confirmed, format!("{} sets {name}", machine.shown(path))));
        }
    }
    let (path, absence) = match place {
        FileMatch::Missing(_) if !machine.has_folder_of(case.session) && then.verdict == Verdict::Confirmed => {
            return Err(Unknown(format!("{file} is not on this machine")));
        }
        FileMatch::Missing(expected) => (expected, format!("there is no {file}")),
        found => {
            let path = found.paths().last().cloned().unwrap_or_default();
            let absence = format!("{} does not set {name}{}", machine.shown(&path), value.map_or("", |_| " to that"));
            (path, absence)
        }
    };
    let was_written = then.verdict == Verdict::Confirmed || case.is_mentioned_since(0, file);
    Ok(case.no_longer(
        then,
        disk::changed_at(&path).filter(|_| was_written),
        Evidence::new(EvidenceSource::Disk, absence),
    ))
}

/// In a script such as `.bashrc`, the name on a line that is no comment counts, unless its value is plain to see.
fn sets(path: &Path, name: &str, claimed: Option<&str>) -> Observed<bool> {
    let bytes = disk::read(path)?.unwrap_or_default();
    let entries = dotenv::parse(&bytes);
    let values: Vec<_> = entries.iter().filter(|entry| entry.name == name).map(|entry| entry.value.as_str()).collect();
    if values.iter().any(|value| claimed.is_none_or(|claimed| *value == claimed)) {
        return Ok(true);
    }
    let is_dotenv = disk::name(path).split('.').any(|part| part == "env");
    let is_plain = |value: &&str| value.chars().all(|c| c.is_alphanumeric() || "./:_-".contains(c));
    let has_other_value = !values.is_empty() && values.iter().all(is_plain);
    let names_it = |line: &str| {
        !line.trim_start().starts_with(['#', '/']) && has_word(line, name) && !line.contains(&format!("${name}"))
    };
    Ok(!is_dotenv && !has_other_value && dotenv::with_line_feeds(&bytes).lines().any(names_it))
}
