//! Cline's editor extension.

use super::task_extension;
use crate::agents::Agent;
use crate::agents::layout::Layout;

pub static AGENT: Agent = Agent::new("cline-extension", "Cline extension", |host| task_extension::stores(host, &ROOT));

static ROOT: Layout = task_extension::layout("saoudrizwan.claude-dev");
