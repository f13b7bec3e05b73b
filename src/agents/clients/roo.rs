//! Roo Code, an editor extension.

use super::task_extension;
use crate::agents::Agent;
use crate::agents::layout::Layout;

pub static AGENT: Agent = Agent::new("roo", "Roo Code", |host| task_extension::stores(host, &ROOT));

static ROOT: Layout = task_extension::layout("rooveterinaryinc.roo-cline");
