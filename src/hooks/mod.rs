//! The checks that a client runs by itself: installing them, and what each does.

mod command;
mod conduct;
mod finish;
mod hook_file;
mod install;
mod log;
pub mod memory;
mod once;
mod own_work;
mod passed_over;
mod plugin;
mod program;
mod script;
mod snapshots;
mod status;
mod stop;
mod tool;

use serde_json::{Value, json};

pub use self::finish::{FINISH, finish};
pub use self::install::Installation;
pub use self::log::record;
pub use self::once::is_taken;
pub use self::status::HooksStatus;
use crate::agents::hooks::{HookEvent, HookPayload, HookProtocol};
use crate::agents::session::AgentName;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::key::Key;
use crate::detect::Redactor;
use crate::receipts::baseline;
use crate::receipts::receipt::{ReceiptOptions, ReceiptTaker, WatchList, file};
use crate::settings::Settings;

/// One call of a hook.
pub struct HookCall<'a> {
    /// In the folder that the session works in.
    pub host: &'a Host,
    pub agent: AgentName,
    pub protocol: &'static HookProtocol,
    pub notice: HookPayload,
    pub settings: Settings,
    pub redactor: &'a mut Redactor,
    /// What went wrong without stopping the call.
    pub faults: Vec<String>,
}

impl HookCall<'_> {
    /// The answer for the client, already masked, if there is anything to say.
    pub fn answer(&mut self, moment: HookEvent) -> Result<Option<Value>> {
        match moment {
            HookEvent::Tool => return tool::answer(self),
            HookEvent::Stop => return stop::answer(self),
            HookEvent::Reply => stop::remember_message(self)?,
            HookEvent::Start => self.start()?,
            HookEvent::Prompt => {
                if !self.notice.is_our_prompt {
                    snapshots::take(self, true);
                }
                return Ok(self.protocol.prompt_permit.map(|field| json!({ field: true })));
            }
            HookEvent::End => finish::begin(self, true)?,
        }
        Ok(None)
    }

    fn start(&mut self) -> Result<()> {
        snapshots::take(self, false);
        memory::prune(self.host);
        let scrubs = self.settings.hooks.scrub_on_end;
        self.memory().update(|memory| memory.awaits_scrub = scrubs)?;
        finish::begin(self, false)?;
        // A session that is resumed or compacted keeps its first.
        let path = baseline::path(self.host, self.agent, &self.notice.session)?;
        if path.exists() {
            return Ok(());
        }
        let watch = WatchList::new(&self.settings.watch, "".as_ref())?;
        let (key, options) = (
            Key::of(self.host)?,
            ReceiptOptions { offline: true, current_work_only: true, watch, ..ReceiptOptions::default() },
        );
        let receipt = ReceiptTaker::new(self.host, &key, &options).receipt(None, None, self.redactor);
        file::write(&path, &file::text(&receipt, self.redactor)?)
    }

    fn memory(&self) -> memory::MemoryFile<'_> {
        memory::MemoryFile { host: self.host, agent: self.agent, session: &self.notice.session }
    }
}
