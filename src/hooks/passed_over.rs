//! The agents that an install leaves without hooks.

use serde::Serialize;

use crate::agents::hooks::{found_without_hooks, protocols};
use crate::base::host::Host;
use crate::report::{Row, Tone};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PassedOver {
    agent: &'static str,
    reason: PassReason,
    #[serde(skip)]
    title: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum PassReason {
    /// It has no folder here, and is not on PATH.
    NotFound,
    /// It is on PATH, but afterrun has no hooks for it.
    NoHooks,
}

pub fn all(host: &Host) -> Vec<PassedOver> {
    let absent = protocols().filter(|(_, it)| !it.is_found(host)).map(|(agent, _)| (agent, PassReason::NotFound));
    let unserved = found_without_hooks(host).map(|agent| (agent, PassReason::NoHooks));
    absent.chain(unserved).map(|(agent, reason)| PassedOver { agent: agent.id, title: agent.title, reason }).collect()
}

pub fn rows(agents: &[PassedOver]) -> Vec<Row> {
    let row = |(reason, label, advice): (PassReason, &str, &str)| {
        let titles: Vec<_> = agents.iter().filter(|it| it.reason == reason).map(|it| it.title).collect();
        (!titles.is_empty()).then(|| Row::new(Tone::Plain, label, format!("{}; {advice}", titles.join(", "))))
    };
    let kinds = [
        (PassReason::NotFound, "not found", "--agent installs for one all the same"),
        (PassReason::NoHooks, "no hooks", "run `afterrun` after a session"),
    ];
    kinds.into_iter().filter_map(row).collect()
}
