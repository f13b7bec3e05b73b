//! Masks the secrets in a tool's output, or tells the user that they have entered the history.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::finder::OutputScanner;
use super::texts;
use crate::agents::{ClientFolders, HistoryKind};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::state;
use crate::base::suggest::runnable;
use crate::detect::{Detector, Finding};
use crate::hooks::HookCall;
use crate::hooks::log::{self, LogTopic};
use crate::hooks::memory::SessionMemory;
use crate::report::render;
use crate::secrets::erase;
use crate::secrets::{MarkStatus, Marks};

const MAX_TOLD: usize = 200;

pub fn answer(call: &mut HookCall) -> Result<Option<Value>> {
    let command = call.notice.command.as_deref().unwrap_or_default();
    let mut finder = OutputScanner::new(call.host, command);
    let mut printed: Vec<_> = texts(&call.notice.output).iter().flat_map(|text| finder.find(text.as_bytes())).collect();
    let mut typed = finder.find(command.as_bytes());
    typed.extend(Detector::given_to(command));
    let holder = call.notice.side_file.as_ref().and_then(|path| ClientFolders::new(call.host).identify(path));
    let side_file = holder.filter(|file| file.holds != HistoryKind::Unknown).map(|file| file.path);
    let spilled = side_file.as_ref().and_then(|file| disk::read(file).ok()?).unwrap_or_default();
    printed.extend(finder.find(&spilled));
    if printed.is_empty() && typed.is_empty() {
        return Ok(None);
    }
    // Without the state folder nothing is dismissed, and the masking must go on.
    let key = Key::of(call.host).or_else(|_| Key::for_this_run())?;
    let marks: Marks = state::load(call.host).unwrap_or_default();
    let is_dismissed = |it: &mut Finding| marks.status_of(&key.fingerprint(it.secret.expose())) != MarkStatus::Open;
    finder.dismissed =
        printed.extract_if(.., is_dismissed).chain(typed.extract_if(.., is_dismissed)).map(|it| it.secret).collect();
    for finding in printed.iter().chain(&typed) {
        finder.known.add(finding.rule, &finding.secret);
        call.redactor.learn_secret(finding.rule, &finding.secret);
    }
    let mut answer = None;
    if let Some(rewrite) = call.notice.rewrite.filter(|_| call.settings.hooks.mask_secrets && !printed.is_empty()) {
        let mut output = call.notice.output.clone();
        finder.mask(&mut output);
        answer = Some(rewrite(output));
        match side_file.map(|file| erase::in_file(&file, &|bytes| finder.ranges(bytes))) {
            Some(Err(error)) => call.faults.push(format!("cannot mask the stored output: {error}")),
            _ => printed.clear(),
        }
    }
    let entered: Vec<_> =
        printed.iter().chain(&typed).map(|it| (key.fingerprint(it.secret.expose()), it.rule.title)).collect();
    let (Some(warning), Some(show)) = (warning(call, &entered), call.protocol.user_message) else { return Ok(answer) };
    let parts = answer.into_iter().chain([show(&warning)]);
    Ok(Some(parts.filter_map(|part| part.as_object().cloned()).flatten().collect()))
}

/// About those that the user has not yet been told of in this session. `entered` holds fingerprints and titles.
fn warning(call: &HookCall, entered: &[(String, &str)]) -> Option<String> {
    let unheard = |memory: &mut SessionMemory| {
        let new = entered
            .iter()
            .filter(|(fingerprint, _)| memory.told.len() < MAX_TOLD && memory.told.insert(fingerprint.clone()));
        new.map(|(_, title)| *title).collect::<BTreeSet<_>>()
    };
    let titles = call.memory().update(unheard).unwrap_or_else(|_| entered.iter().map(|(_, title)| *title).collect());
    let titles = Some(titles.into_iter().collect::<Vec<_>>().join(", ")).filter(|titles| !titles.is_empty())?;
    let text = format!(
        "afterrun: a secret has just entered this session's history ({titles}). `{}` says where to revoke it.",
        runnable("afterrun secrets")
    );
    let text = render::displayable(&text, call.redactor);
    if call.protocol.user_message.is_none() {
        log::write(call.host, call.agent.id, "secrets", LogTopic::Noticed, Timestamp::now(), &text);
    }
    Some(text)
}
