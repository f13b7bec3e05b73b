//! Builds small sessions for tests: one event every ten seconds, in `/work/shop`.

use super::*;

pub const START: i64 = 1_790_000_000;

pub fn session() -> Session {
    let mut session = Session::new(AgentName { id: "example", title: "Example" }, "1".into(), "1.jsonl".into());
    session.cwd = Some("/work/shop".into());
    session.started = Timestamp::from_second(START).ok();
    session
}

impl Session {
    pub fn then(mut self, actor: Actor, action: Action) -> Self {
        let line = self.events.len() + 1;
        self.ended = Timestamp::from_second(START + 10 * line as i64).ok();
        self.events.push(Event { actor, line: Some(line), time: self.ended, action, is_rewound: false });
        self
    }

    pub fn ran(self, text: &str, output: &str, exit_code: i32) -> Self {
        let mut command = Command::new(text.into(), self.cwd.clone());
        (command.output, command.exit_code, command.ending) = (output.into(), Some(exit_code), Ending::Finished);
        self.then(Actor::Agent, Action::Command(command))
    }

    pub fn edited(self, name: &str) -> Self {
        self.wrote(name, WriteKind::Edited, Vec::new())
    }

    pub fn replaced(self, name: &str, before: &str, after: &str) -> Self {
        self.wrote(name, WriteKind::Edited, vec![Replacement { before: before.into(), after: after.into() }])
    }

    pub fn created(self, name: &str) -> Self {
        self.wrote(name, WriteKind::Created, Vec::new())
    }

    fn wrote(self, name: &str, change: WriteKind, replacements: Vec<Replacement>) -> Self {
        let path = self.cwd.clone().unwrap_or_default().join(name);
        let write = FileWrite { path, change, succeeded: Some(true), added_text: None, replacements };
        self.then(Actor::Agent, Action::Write(write))
    }

    pub fn used(self, kind: ToolKind, name: &str, result: &str) -> Self {
        self.then(Actor::Agent, Action::OtherTool(ToolUse { kind, result: result.into(), ..ToolUse::named(name) }))
    }

    pub fn prompted(self, text: &str) -> Self {
        self.then(Actor::User, Action::Message(text.into()))
    }

    pub fn said(self, text: &str) -> Self {
        self.then(Actor::Agent, Action::Message(text.into()))
    }
}
