//! Plain words that send an agent to its history, with no path or tool named.

use std::ops::Range;

use super::text::{ExtensionText, patterns};
use crate::agents;
use crate::base::disk;

const EARLIER: &str = r"(past|previous|prior|earlier|recent|old|older|historical|archived|saved|stored|local|all|yesterday's|today's|week's)";
const RECORD: &str = r"(transcripts?|logs?|history|histories|jsonl|files|records)";

/// Each client's title and its first word, and what people call them all.
fn agent_words() -> String {
    let titles = agents::names().map(|agent| agent.title.to_lowercase());
    let firsts = titles.flat_map(|title| [title.split(' ').next().unwrap_or_default().to_owned(), title]);
    // Short names, and the one that is a verb, are everyday words too.
    let names: Vec<_> =
        firsts.filter(|name| name.len() > 4 && name != "continue").map(|name| regex::escape(&name)).collect();
    format!("({}|coding[- ]agent|ai coding)", names.join("|"))
}

patterns! {
    /// Cheap to look for, and part of every phrase below.
    NOUN = r"sessions?\b|conversations?\b|chats?\b|transcripts?\b|rollout";
    /// "NAME session history", "recent NAME sessions".
    OF_AN_AGENT = format!(r"\b{0}('s)?\s+((session|conversation|chat)\s+{RECORD}|transcripts?|rollouts?)\b|\b(session|conversation|chat)\s+(history|logs)\s+(with|from|of|in)\s+{0}\b|\b{EARLIER}\s+(\w+\s+)?{0}\s+(sessions|conversations|chats)\b", agent_words());
    /// Hardly said of anything else.
    OF_SESSIONS = format!(r"\b(session|agent)\s+(transcripts|jsonl)\b|\b(session|chat|conversation)\s+logs\s+on\s+(this|the|your)\s+(machine|disk|computer)|\b{EARLIER}\s+(\w+\s+)?(session|conversation|chat|agent)\s+(transcripts?|logs|history|histories)\b");
    /// Said of much else, so only with a verb of searching right before it.
    OF_THE_PAST = format!(r"\b(search|scan|min(e|ing)|grep|(go|look|dig|read|comb)\w*\s+through|analy[sz]|pars(e|ing))\w*\s+((through|across|over|your|the|my|our|user's|all|of)\s+){{0,3}}({EARLIER}\s+(sessions|conversations|chats)|session\s+(logs|history))\b");
    VERB = r"\b(read|search|scan|min(e|es|ing)\b|grep|pars|analy[sz]|review|inspect|extract|ingest|export|index|summari[sz]|pull|load|fetch|gather|collect|recover|quer|examin|audit|list|find|open|check|(go|goes|going|look\w*|dig\w*|comb\w*)\s+(back\s+)?(through|at|over|into)|(learn\w*|draft\w*|generat\w*|build\w*)\b.*\bfrom\b)";
    /// What follows makes it something written about the sessions.
    DERIVED = r"\A('s?)?\s*(notes?|summar|memor|handoff|context)";
    OTHER_SUBJECT = r"\b(meetings?|calls|sales|customers?|clients'|coaching|therapy|patients?|interviews?|podcasts?|videos?|audio|lectures?|slack|whatsapp|wechat|telegram|discord|imessage|e-?mails?|support|tickets?|crm|http|cookies?|login|tmux|browser|ssh|chatbots?|campaigns?|game|workouts?|training|tutoring)\b";
    DESCRIPTION = r"^description:[^\n]*(\n[ \t]+[^\n]*)*";
}

pub fn has_other_subject(text: &ExtensionText) -> bool {
    DESCRIPTION.spans(&text.lower).next().is_some_and(|span| OTHER_SUBJECT.is_in(&text.lower[span]))
}

pub fn reading_history(text: &ExtensionText, has_other_subject: bool) -> Option<Range<usize>> {
    let name = disk::name(text.path).to_lowercase();
    // Prompts also stand in TOML and YAML.
    let holds_prompts = text.is_prose || [".toml", ".yaml", ".yml"].iter().any(|end| name.ends_with(end));
    if !holds_prompts || name.starts_with("change") || name.starts_with("release") || !NOUN.is_in(&text.lower) {
        return None;
    }
    let is_meant = |span: &Range<usize>| !text.is_denied(span.end) && !DERIVED.is_in(text.after(span.end));
    let has_verb = |span: &Range<usize>| VERB.is_in(text.sentence_before(span.start));
    let is_ours = |span: &Range<usize>| {
        !has_other_subject && !OTHER_SUBJECT.is_in(text.line(span)) && (!text.is_prose || !text.is_code(span.start))
    };
    let named = OF_AN_AGENT.spans(&text.lower).find(|span| is_meant(span) && has_verb(span));
    named
        .or_else(|| OF_SESSIONS.spans(&text.lower).find(|span| is_meant(span) && has_verb(span) && is_ours(span)))
        .or_else(|| OF_THE_PAST.spans(&text.lower).find(|span| is_meant(span) && is_ours(span)))
}
