//! Cline's editor extension.

use super::task_extension;
use crate::agents::Agent;
use crate::agents::layout::Layout;
use crate::agents::setup::HistoryReferences;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"saoudrizwan\.[\w-]+\W{1,6}tasks"])),
    ..Agent::new("cline-extension", "Cline extension", |host| task_extension::stores(host, &ROOT))
};

static ROOT: Layout = task_extension::layout("saoudrizwan.claude-dev");
