//! Keeps from brush-parser the input that would overflow its stack, or make it backtrack for minutes or loop.

use std::cell::Cell;
use std::panic::catch_unwind;

use brush_parser::{ParserOptions, Token, ast};

const MAX_BYTES: usize = 1 << 20;
const MAX_OPENERS: usize = 200;
const MAX_DEPTH: usize = 10;

thread_local!(static IS_PARSING: Cell<bool> = const { Cell::new(false) });

pub fn parse(text: &str) -> Option<ast::Program> {
    // The tokenizer recurses on each nested expansion. Quotes can fake a closing bracket, so count the openers alone.
    let expansions = text.split('$').skip(1).filter(|rest| rest.starts_with(['(', '{', '['])).count();
    if text.len() > MAX_BYTES || expansions > MAX_OPENERS {
        return None;
    }
    let options = ParserOptions::default();
    // The tokenizer never finishes a text that ends on the line of `<<''`. A backslash may swallow one line end.
    let ended = format!("{text}\n\n");
    IS_PARSING.set(true);
    let program = catch_unwind(|| {
        let mut tokens = brush_parser::uncached_tokenize_str(&ended, &options.tokenizer_options()).ok()?;
        tokens.iter_mut().for_each(detach_long_number);
        is_shallow(&tokens).then(|| brush_parser::parse_tokens(&tokens, &options).ok())?
    });
    IS_PARSING.set(false);
    program.ok()?
}

/// In `echo 17000000000>stamp` the number is an argument. The parser would take it for a descriptor, and overflow.
fn detach_long_number(token: &mut Token) {
    if let Token::Word(word, span) = token
        && word.bytes().all(|byte| byte.is_ascii_digit())
        && word.parse::<i32>().is_err()
    {
        span.end = span.start.clone();
    }
}

/// brush-parser panics on some malformed text, such as here-documents in `$(…)`. That only makes the command opaque.
pub fn is_panic_expected() -> bool {
    IS_PARSING.get()
}

fn is_shallow(tokens: &[Token]) -> bool {
    let (mut openers, mut depth) = (0, 0_usize);
    for token in tokens {
        match token.to_str() {
            "(" | "{" | "if" | "do" | "case" => (openers, depth) = (openers + 1, depth + 1),
            ")" | "}" | "fi" | "done" | "esac" => depth = depth.saturating_sub(1),
            "!" | "while" | "until" | "coproc" => openers += 1,
            _ => {}
        }
        if depth > MAX_DEPTH || openers > MAX_OPENERS {
            return false;
        }
    }
    true
}
