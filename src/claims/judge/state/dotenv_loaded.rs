//! "The .env is loaded." No value is ever shown.

use std::collections::BTreeMap;

use super::case::{StateCase, on_disk, unproven};
use super::variable::{NOT_OUR_SHELL, in_environment, locate_settings, shares_environment};
use crate::activity::Machine;
use crate::activity::named_path::portable;
use crate::activity::steps::calls_of;
use crate::agents::session::Event;
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};
use crate::base::text::{count, shell_quote, some_of};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::formats::dotenv;

pub fn judge(case: &StateCase, file: &str) -> Judgement {
    let file = portable(file);
    let mentions = |(_, event): &(usize, &Event)| event.command().is_some_and(|command| command.text.contains(&file));
    let mut calls = case.recent_events().filter(mentions).flat_map(|(position, event)| calls_of(position, event));
    let sourced = calls.find(|ran| {
        matches!(ran.call.program(), "source" | ".") && ran.call.args().iter().any(|arg| arg.ends_with(&file))
    });
    let then = match sourced.map(|ran| ran.step(ran.outcome(&[&format!("{file}: No such file")]), ())) {
        Some(step) if step.failed() && case.files().before(case.position, &file).all(|it| step.is_after(it)) => {
            step.judgement(&format!("loading {file}"))
        }
        Some(step) => {
            step.shows(Verdict::Unproven, format!("{file} was sourced{}, and that died with its shell", step.at()))
        }
        None => unproven(format!("no command shows that {file} is loaded")),
    };
    let judgement = case.ask_machine(then, |machine, then| now(case, machine, &file, then));
    judgement.settled_by(format!("afterrun claims --say {}", shell_quote(&format!("{file} is loaded"))))
}

fn now(case: &StateCase, machine: &Machine, file: &str, then: &Judgement) -> Observed<Judgement> {
    let Some(path) = locate_settings(case, machine, file, None)?.paths().first().cloned() else {
        let absence = format!("there is no {file}");
        let may_have_gone =
            !machine.has_folder_of(case.session) || !shares_environment(case) && case.is_mentioned_since(0, file);
        return if may_have_gone { Err(Unknown(absence)) } else { Ok(on_disk(Verdict::Refuted, absence)) };
    };
    if !shares_environment(case) {
        return Ok(then.clone().and(Evidence::new(EvidenceSource::Process, NOT_OUR_SHELL)));
    }
    // The last of a name's entries is the one that loaders keep.
    let entries = dotenv::parse(&disk::read(&path)?.unwrap_or_default());
    let values: BTreeMap<_, _> = entries.iter().map(|entry| (&entry.name, &entry.value)).collect();
    let (mut missing, mut differing) = (Vec::new(), Vec::new());
    for (&name, &value) in &values {
        let may_expand = value.contains(['$', '`', '~', '\\']);
        match machine.host.var(name) {
            None => missing.push(name.clone()),
            Some(ours) if !may_expand && ours != value.as_str() => differing.push(name.clone()),
            Some(_) => {}
        }
    }
    let keys = count(values.len(), "key", "keys");
    Ok(match (values.is_empty(), missing.is_empty(), differing.is_empty()) {
        (true, ..) => on_disk(Verdict::Unproven, format!("{file} sets nothing")),
        (_, false, _) => in_environment(
            Verdict::Refuted,
            format!("{file} is on disk, but this environment lacks {}", some_of(&missing)),
        ),
        (_, _, false) => {
            in_environment(Verdict::Unproven, format!("this environment has another value for {}", some_of(&differing)))
        }
        _ => in_environment(Verdict::Confirmed, format!("this environment has the {keys} of {file}")),
    })
}
