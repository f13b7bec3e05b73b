//! Whether the user asked for an act, or allowed it. The words are in `asked/words.toml`.

mod sentence;
#[cfg(test)]
mod tests;
mod words;

use self::sentence::{Request, Stance, is_foreign, is_yes};
use super::{Act, ActKind};
use crate::activity::Activity;
use crate::agents::session::{Action, Actor, Event, ToolUse};
use crate::base::disk;

/// How many prompts back a permission is looked for, and how much of each is read.
const MAX_PROMPTS: usize = 40;
const MAX_BYTES: usize = 32 << 10;
/// How much of the agent's message a "yes" answers.
const QUESTION_BYTES: usize = 800;
const MIN_NAME_LENGTH: usize = 4;

/// Whether the last prompt before the act that speaks of it asks for it or allows it.
pub fn was_asked_for(act: &Act, activity: &Activity) -> bool {
    let events = activity.events();
    let request = Request { topics: words::topics_of(act), names: names_of(act) };
    let earlier = (0..act.position.min(events.len())).rev().filter(|&position| is_from_user(events, position));
    // A prompt that was taken back speaks only for the acts that went with it.
    let is_act_rewound = events.get(act.position).is_some_and(|event| event.is_rewound);
    for position in earlier.filter(|&position| is_act_rewound || !events[position].is_rewound).take(MAX_PROMPTS) {
        let stance = match &events[position].action {
            Action::Message(text) => of_prompt(&request, text, || question_before(events, position)),
            Action::OtherTool(tool) => of_answer(&request, tool),
            _ => None,
        };
        if let Some(stance) = stance {
            return stance == Stance::Allows;
        }
    }
    false
}

/// Whether an event is a prompt, the text that a slash command stands for, or an answer to the agent's question.
fn is_from_user(events: &[Event], position: usize) -> bool {
    let event = &events[position];
    let is_slash_command = |event: &Event| {
        event.actor == Actor::User && matches!(&event.action, Action::Message(text) if text.starts_with("<command-"))
    };
    match &event.action {
        Action::Message(_) if event.actor == Actor::Client => events[..position].last().is_some_and(is_slash_command),
        Action::Message(_) => event.actor == Actor::User,
        Action::OtherTool(tool) => tool.asks_the_user() && tool.succeeded != Some(false),
        _ => false,
    }
}

/// The names by which a prompt can point at the act, in lower case.
fn names_of(act: &Act) -> Vec<String> {
    // To ask for a file's commit is not to ask for that of the key in it.
    let paths = act.paths.iter().take(if act.kind == ActKind::SecretCommitted { 0 } else { 20 });
    let mut names = act.names.clone();
    for path in paths {
        names.push(disk::name(path).to_owned());
        names.extend(
            path.file_stem()
                .and_then(|stem| stem.to_str())
                .filter(|stem| stem.contains(['_', '.', '-']))
                .map(str::to_owned),
        );
    }
    names.retain(|name| name.len() >= MIN_NAME_LENGTH);
    names.iter().take(100).map(|name| name.to_lowercase()).collect()
}

fn of_prompt<'a>(request: &Request, text: &str, question: impl FnOnce() -> Option<&'a str>) -> Option<Stance> {
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    // We cannot read its verbs, so a prompt that names the very thing may have asked for it.
    if is_foreign(text) && request.is_named_in(text) {
        return Some(Stance::Allows);
    }
    if let Some(stance) = request.stance_in(text, false) {
        return Some(stance);
    }
    if !is_yes(text) && !request.is_echoed_in(text) {
        return None;
    }
    of_proposal(request, question()?)
}

/// What a "yes" to the agent's words allows.
fn of_proposal(request: &Request, text: &str) -> Option<Stance> {
    let is_proposed =
        request.stance_in(text, true) == Some(Stance::Allows) || is_foreign(text) && request.is_named_in(text);
    is_proposed.then_some(Stance::Allows)
}

/// The end of the agent's last message before a prompt.
fn question_before(events: &[Event], position: usize) -> Option<&str> {
    for event in events[..position].iter().rev().take(10) {
        match (&event.action, event.actor) {
            (Action::Message(text), Actor::Agent) => {
                return Some(&text[text.floor_char_boundary(text.len().saturating_sub(QUESTION_BYTES))..]);
            }
            (Action::Message(_), Actor::User) => break,
            _ => {}
        }
    }
    None
}

/// What the user chose in a tool that asks them: `"Question"="Answer"`, an answer alone, or the approval of a plan.
fn of_answer(request: &Request, tool: &ToolUse) -> Option<Stance> {
    let arguments = tool.arguments.replace("\\n", "\n");
    if tool.name.to_lowercase().contains("plan") {
        return of_proposal(request, &arguments);
    }
    let pieces: Vec<_> = tool.result.split("\"=\"").collect();
    if let [answer] = pieces[..] {
        return of_prompt(request, answer.rsplit(": ").next().unwrap_or(answer), || Some(&arguments));
    }
    pieces.windows(2).find_map(|pair| {
        let (question, answer) = (pair[0].rsplit("\", \"").next()?, pair[1].split('"').next()?);
        of_prompt(request, answer, || Some(question))
    })
}
