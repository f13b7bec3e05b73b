//! Most command lines are plain words joined by `&&` and `|`. Reading those directly is several times quicker than
//! brush-parser, and gives the same calls. Anything else is left to it.

use super::Link;
use crate::base::text::is_listed;

const RESERVED: &str = "case coproc do done elif else esac fi for function if in select then time until while";
/// Nothing longer is typed, and brush-parser's side has the limits.
const MAX_LENGTH: usize = 4096;

/// Words as typed, and the operators between them.
pub fn tokens(text: &str) -> Option<Vec<&str>> {
    let mut rest = Some(text.trim_start_matches(' ')).filter(|_| text.len() <= MAX_LENGTH)?;
    let mut tokens: Vec<&str> = Vec::with_capacity(16);
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'&', b'&', b' ', ..] | [b'|', b'|', b' ', ..] => 2,
            [b'|', b' ', ..] => 1,
            [b'2', b'>', b'&', b'1'] | [b'2', b'>', b'&', b'1', b' ', ..] => 4,
            word => word_length(word)?,
        };
        let (token, after) = rest.split_at_checked(length)?;
        // Joining the two streams changes nothing that a call records.
        if token != "2>&1" || tokens.last().is_none_or(|last| is_operator(last)) {
            tokens.push(token);
        }
        rest = after.trim_start_matches(' ');
    }
    let is_program = |name: &&str| !name.contains(['=', '>']) && !is_listed(RESERVED, name);
    let are_commands = tokens.split(|token| is_operator(token)).all(|words| words.first().is_some_and(is_program));
    are_commands.then_some(tokens)
}

/// Each pipeline's tokens, and how it is joined to the one before.
pub fn pipelines<'a>(tokens: &'a [&'a str]) -> impl Iterator<Item = (Link, &'a [&'a str])> {
    let link = |token: &&str| match *token {
        "&&" => Some(Link::And),
        "||" => Some(Link::Or),
        _ => None,
    };
    let links = std::iter::once(Link::Sequence).chain(tokens.iter().filter_map(link));
    links.zip(tokens.split(move |token| link(token).is_some()))
}

fn is_operator(token: &str) -> bool {
    matches!(token, "&&" | "||" | "|")
}

fn word_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut quote) = (0, None);
    while let Some(&byte) = text.get(at) {
        match (quote, byte) {
            (None, b' ') => break,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'_' | b'-' | b'.' | b'/' | b':' | b'@' | b'%' | b'+' | b'=' | b',' | b'*' | b'~') => {}
            (None, _) if !byte.is_ascii_alphanumeric() => return None,
            (Some(opening), _) if opening == byte => quote = None,
            (Some(b'"'), b'$' | b'`' | b'\\') => return None,
            _ => {}
        }
        at += 1;
    }
    quote.is_none().then_some(at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shell;

    const PIECES: &[&str] = &[
        "make",
        "cd",
        "a/b",
        "-q",
        "A=1",
        "--x=1",
        "~",
        "*.rs",
        "2",
        "done",
        "time",
        "in",
        "set",
        "-o",
        "pipefail",
        "exit",
        "'a b'",
        "'\\'",
        "\"a ' && b\"",
        "'é\n'",
        "''",
        "\"",
        "&&",
        "||",
        "|",
        "2>&1",
        "$a",
        ";",
        "#",
        "!",
    ];

    #[test]
    fn the_usual_lines_are_plain_and_expansions_are_not() {
        assert!(tokens("cd api && uv run pytest -k 'a or b' 2>&1 | tail -5").is_some());
        assert!(tokens("echo \"$(make)\"").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_plain_line_gives_the_calls_that_the_full_parser_gives(
            pieces in prop::collection::vec((prop::sample::select(PIECES), prop::sample::select(&[" ", " ", "  ", ""][..])), 1..7),
        ) {
            let text: String = pieces.iter().flat_map(|&(piece, gap)| [piece, gap]).collect();
            // A comment leaves the line to the full parser.
            let calls = |text: &str| format!("{:?}", shell::parse(text, Some("/shop".as_ref())));
            if tokens(&text).is_some() {
                assert_eq!(calls(&text), calls(&format!("{text} #")), "{text}");
            }
        }
    }
}
