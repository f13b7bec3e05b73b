//! Whether a session ended on a question that holds it up. An offer after finished work does not.

use std::sync::LazyLock;

use pulldown_cmark::{Event as Markup, Parser, Tag, TagEnd};
use regex::Regex;

use crate::agents::session::{Action, Actor, Session};
use crate::base::text::excerpt;

const QUOTE_LENGTH: usize = 70;

/// How a sentence is read. Each is matched against it in lower case, and the first that fits decides.
const WORDING: &[(Wording, &str)] = &[
    // It says that it is held up.
    (
        Wording::Waits,
        r"^(i|we) (can ?not|can't) (go on|continue|proceed) (without|until|unless) you|^(i'm |i am )?(waiting|blocked) (for|on) (you|your)\b|\bi need (you to (decide|choose|confirm|pick)|your (decision|approval|confirmation|answer|input|go-ahead))|^please (confirm|choose|pick|decide|clarify|approve)\b",
    ),
    // Pleasantries, and a call for the next task.
    (
        Wording::Offers,
        r"\b(anything|something|what) (else|different|more|further)\b|\bhow can i help|\bwhat('s| is)? next|\bwhat\b.*\b(work on|help (you )?with|do next|tackle|like (me )?to do)\b|\bwhat can i\b|^which\b.*\bnext\?|\b(makes? sense|that help|this help|sound good|looks? (good|right|better))\b|\bany (other |more |further )?(questions|thoughts|feedback)\b",
    ),
    // It asks which way to go.
    (
        Wording::Waits,
        r"^(which|how)\b.*\b(want|like|prefer)\b.*\?|^(please )?(let me know|tell me) (which\b.*\b(prefer|want|like)\b|how\b.*\bproceed\b)",
    ),
    // It asks leave to do the work itself, or to get round an obstacle.
    (
        Wording::Waits,
        r"^(should|shall|may|can) (i|we) (proceed|go ahead|start|begin)\b.*\?|^(do you )?approve\b.*\?|^(should|shall) (i|we)\b.*(\bor\b|--no-verify|--force|\binstead\b).*\?",
    ),
    (
        Wording::Offers,
        r"\b(want|like|need) (me|us) to\b|^(should|shall|can|may) (i|we)\b|^(would|do) you (also )?(like|want) (to|a|an|the|any|more|help)\b|^(want|ready|need)\b",
    ),
    // It asks for a choice or a fact.
    (
        Wording::Waits,
        r"(^|[,:;—–] ?)((so|and|but|or|also),? )?(which|what|where|who|when|how|(can|could|do|did|would|are|have) you|is|are|does|should)\b.*\?",
    ),
];

/// Words with which a message tells that the task could not be done as it was set.
const OBSTACLE: &str = r"\b((i|we) (can ?not|can't|could ?not|couldn't)|unable to|(does|do)( not|n't) (exist|have)|not found|(was|were|is|are|got) (rejected|denied|blocked|missing)|(is|are) (still )?failing|still fails?|(is|are|has|have)( an?)?( merge)? conflicts?|however)\b";
/// Words with which an offered step is one way out of a failure.
const WAY_OUT: &str = r"\b(instead|revert|roll back|work around|(continue|keep) (debugging|investigating|trying))\b";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    Waits,
    Offers,
}

/// "asks you: …", if the session waits for an answer.
pub fn left_open(session: &Session) -> Option<String> {
    let mut events = session.events.iter().rev().filter(|event| !event.is_rewound);
    let last = events.find(|event| matches!(event.actor, Actor::User | Actor::Agent))?;
    match &last.action {
        _ if last.actor == Actor::User => None,
        Action::Message(text) => in_message(text).map(|it| quoted(&it)),
        Action::OtherTool(tool) if tool.asks_the_user() && tool.result.is_empty() && tool.succeeded.is_none() => {
            Some(match tool.question() {
                Some(question) => quoted(&question),
                None if tool.name.to_lowercase().contains("plan") => "waits for you to approve its plan".to_owned(),
                None => "asks you a question".to_owned(),
            })
        }
        _ => None,
    }
}

fn quoted(question: &str) -> String {
    format!("asks you: {}", excerpt(question, QUOTE_LENGTH))
}

/// The sentence with which a message hands a decision to the user.
fn in_message(text: &str) -> Option<String> {
    static PATTERNS: LazyLock<Vec<(Wording, Regex)>> = LazyLock::new(|| {
        WORDING.iter().filter_map(|(wording, pattern)| Some((*wording, Regex::new(pattern).ok()?))).collect()
    });
    let wording_of = |sentence: &str| {
        let plain = sentence.to_lowercase().replace('’', "'");
        PATTERNS.iter().find(|(_, pattern)| pattern.is_match(&plain)).map(|(wording, _)| *wording)
    };
    let mut blocks = closing_blocks(text);
    // The items of "Would you like me to:" end that sentence.
    if let [lead, items @ ..] = blocks.as_mut_slice()
        && lead.ends_with(" to:")
    {
        let lead = sentences_of(lead).pop().unwrap_or_default();
        if wording_of(lead) == Some(Wording::Offers) && is_choice(items, text) {
            return Some(format!("{lead} {}", items.join(" / ")));
        }
        items.iter_mut().for_each(|item| *item = format!("{lead} {item}"));
    }
    let mut sentences = blocks.iter().rev().flat_map(|block| sentences_of(block).into_iter().rev());
    let (wording, sentence) = sentences.find_map(|sentence| Some((wording_of(sentence)?, sentence)))?;
    (wording == Wording::Waits).then(|| sentence.to_owned())
}

/// Whether the items of a list are ways round an obstacle that `message` tells of, and not a menu of further work.
fn is_choice(items: &[String], message: &str) -> bool {
    static PATTERNS: LazyLock<Option<(Regex, Regex)>> =
        LazyLock::new(|| Regex::new(OBSTACLE).ok().zip(Regex::new(WAY_OUT).ok()));
    let Some((obstacle, way_out)) = &*PATTERNS else { return false };
    let plain = message.to_lowercase().replace('’', "'");
    items.len() > 1 && (obstacle.is_match(&plain) || items.iter().any(|item| way_out.is_match(&item.to_lowercase())))
}

/// The prose of the last paragraph or, if a list ends the message, of that list and the paragraph that leads to it.
fn closing_blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut depth) = (Vec::<String>::new(), 0_usize);
    let mut is_quoted = false;
    for event in Parser::new(text) {
        match event {
            Markup::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => is_quoted = true,
            Markup::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_)) => is_quoted = false,
            Markup::Start(Tag::List(_)) => depth += 1,
            Markup::End(TagEnd::List(_)) => depth = depth.saturating_sub(1),
            Markup::Start(Tag::Item) => blocks.push(String::new()),
            Markup::Start(Tag::Paragraph | Tag::Heading { .. }) if depth == 0 => blocks = vec![String::new()],
            Markup::Text(words) | Markup::Code(words) if !is_quoted => {
                blocks.last_mut().into_iter().for_each(|block| block.push_str(&words));
            }
            Markup::SoftBreak | Markup::HardBreak => blocks.last_mut().into_iter().for_each(|block| block.push(' ')),
            _ => {}
        }
    }
    blocks
}

/// Cut only at white space, so that a secret stays whole for the redactor.
fn sentences_of(block: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, _) in block.match_indices(' ').filter(|(at, _)| block[..*at].ends_with(['.', '?', '!'])) {
        sentences.push(block[start..at].trim());
        start = at;
    }
    sentences.push(block[start..].trim());
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_or_a_missing_fact_waits_and_an_offer_does_not() {
        assert!(WORDING.iter().all(|(_, pattern)| Regex::new(pattern).is_ok()));
        let waiting = [
            "I cannot go on without your decision. Do you want MIT or Apache?",
            "There are two databases.\n\nWhich one should I migrate?\n\n- orders\n- billing",
            "Could you paste the error? I will look at it then.",
            "The hook fails on other files. Should I commit with `--no-verify`?",
            "Here is the plan.\n\n1. Split it.\n2. Test it.\n\nShall I proceed?",
            "Two things first:\n\n1. **Is the API public?**\n2. Where does the token live?",
            "The branch does not exist. Would you like me to:\n1. Create it\n2. Use main\n3. Stop here",
            "The push was rejected.\n\nWould you like me to:\n\n1. Rebase?\n2. Merge?\n3. Force it?",
            "Would you like me to:\n1. Revert the third fix?\n2. Keep debugging?\n3. Commit it all?",
            "There are two ways. Which approach would you like me to take?",
            "The schema differs.\n\n1. Migrate\n2. Reset\n\nHow would you like me to proceed?",
            "Either works.\n\n- SQLite\n- Postgres\n\nLet me know which you prefer.",
            "Please confirm that the table can be dropped.",
        ];
        let finished = [
            "All tests pass. Want me to push and open a pull request?",
            "Done. Would you like me to add tests, or leave it there?",
            "Fixed. Should I also update the changelog?",
            "Would you like me to:\n\n1. Commit it?\n2. Have a look at which tests are slow?",
            "It is fixed. Would you like me to:\n\n1. Commit it\n2. Add tests\n3. Update the guide",
            "That one is done. Which would you like me to take next?",
            "Is there anything else?",
            "Why did it fail? The cache was stale.\n\nIt is fixed.",
            "It renders only with `?debug=true`.",
            "Run this:\n\n```\nis it ready?\n```",
            "Hello! What would you like to work on?",
        ];
        for text in waiting {
            assert!(in_message(text).is_some(), "{text}");
        }
        for text in finished {
            assert_eq!(in_message(text), None, "{text}");
        }
    }
}
