//! Roo Code, an editor extension.

use super::task_extension;
use crate::agents::Agent;
use crate::agents::layout::Layout;
use crate::agents::setup::HistoryReferences;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"rooveterinaryinc\.[\w-]+\W{1,6}tasks"])),
    ..Agent::new("roo", "Roo Code", |host| task_extension::stores(host, &ROOT))
};

static ROOT: Layout = task_extension::layout("rooveterinaryinc.roo-cline");
