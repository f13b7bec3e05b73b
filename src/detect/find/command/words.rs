//! Splits a command into words, from its program on. The text around it may be JSON, code or prose, so a quote that
//! opens nothing ends the command.

use std::ops::Range;

use crate::detect::decode::DecodedText;
use crate::detect::find::run_end;

const MAX_WORDS: usize = 64;
const MAX_WORD_LENGTH: usize = 2048;

/// One simple command.
pub struct CommandWords<'a> {
    pub text: &'a [u8],
    /// The program first. Quotes around a whole word are left out.
    pub words: Vec<Range<usize>>,
    /// The word after `<<<`, or the first line of a here-document.
    pub input: Option<Range<usize>>,
    /// The file that its output goes to.
    pub output: Option<Range<usize>>,
    pub end: usize,
}

pub fn is_in_program(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

impl<'a> CommandWords<'a> {
    pub fn read(layer: &'a DecodedText, program: Range<usize>) -> Self {
        let text = layer.text.as_slice();
        let end = program.end + if text[program.end..].starts_with(b".exe") { ".exe".len() } else { 0 };
        let mut command = Self { text, words: vec![program], input: None, output: None, end };
        match text[end..] {
            [b'"' | b'\'', b',', ..] => command.read_list(layer),
            [b' ' | b'\t', ..] => command.read_line(layer),
            [b':', ..] if text[..end].ends_with(b"$env") => command.read_lone_variable(),
            [b'(', ..] if text[..end].ends_with(b"]::GetEnvironmentVariable") => {
                command.words.extend(closing_quote(layer, end + 1).map(|close| end + 2..close));
                command.end = text.len().min(run_end(text, end, MAX_WORD_LENGTH, |byte| !b")\n".contains(&byte)) + 1);
            }
            _ => {}
        }
        command
    }

    /// The words after the program.
    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
        let text = self.text;
        self.words[1..].iter().map(move |word| &text[word.clone()])
    }

    /// PowerShell prints a variable that is a statement of its own. Its words are `env`, `$env` and the name.
    fn read_lone_variable(&mut self) {
        let drive = self.end - "$env".len()..self.end;
        let name = self.end + 1..run_end(self.text, self.end + 1, MAX_WORD_LENGTH, is_in_program);
        let is_end = |byte: Option<&u8>| byte.is_none_or(|byte| b";\r\n".contains(byte));
        let is_mark = |byte: &&u8| **byte != b' ';
        if is_end(self.text[..drive.start].iter().rfind(is_mark)) && is_end(self.text[name.end..].iter().find(is_mark))
        {
            self.end = name.end;
            self.words.extend([drive, name]);
        }
    }

    /// `"mongosh", "-p", "…"`
    fn read_list(&mut self, layer: &DecodedText) {
        self.end += 1;
        while self.text.get(self.end) == Some(&b',') && self.words.len() < MAX_WORDS {
            let open = run_end(self.text, self.end + 1, 64, |byte| byte.is_ascii_whitespace());
            let close = closing_quote(layer, open).filter(|close| self.text.get(close + 1) != Some(&b':'));
            let Some(close) = close else { return };
            self.words.push(open + 1..close);
            self.end = close + 1;
        }
    }

    fn read_line(&mut self, layer: &DecodedText) {
        let text = self.text;
        while self.words.len() < MAX_WORDS {
            let mut start = self.end;
            while matches!(text[start..], [b' ' | b'\t', ..] | [b'\\', b'\n', ..])
                || text[start..].starts_with(b"`\n") && is_continued(layer, start + 1)
                || is_continued(layer, start)
            {
                start += 1;
            }
            let operator = run_end(
                text,
                start + usize::from(matches!(text[start..], [b'1' | b'2' | b'&', b'>', ..])),
                3,
                |byte| matches!(byte, b'<' | b'>'),
            );
            let word_start =
                if operator > start { run_end(text, operator, 4, |byte| b" &".contains(&byte)) } else { start };
            let end = word_end(layer, word_start);
            if end == word_start {
                self.end = start;
                return;
            }
            let word = unquoted(text, word_start..end);
            match &text[start..operator] {
                b"" => self.words.push(word),
                b"<<<" => self.input = Some(word),
                b"<<" => self.input = next_line(text, end),
                b"<" | b"2>" | b"2>>" => {}
                _ => self.output = Some(word),
            }
            self.end = end;
        }
    }
}

/// Whether a backslash, or PowerShell's backtick, stands before the line break at `at`. Decoding takes a backslash for
/// a part of the break's own escape.
pub fn is_continued(layer: &DecodedText, at: usize) -> bool {
    layer.text.get(at) == Some(&b'\n')
        && (layer.text[..at].ends_with(b"\\")
            || layer.text[..at].ends_with(b" `")
            || layer.escape_at(at).backslashes.count_ones() > 1)
}

fn next_line(text: &[u8], from: usize) -> Option<Range<usize>> {
    let start = run_end(text, from, 256, |byte| byte != b'\n') + 1;
    let end = run_end(text, start.min(text.len()), MAX_WORD_LENGTH, |byte| byte > b' ' && byte != b'"');
    (text.get(end) == Some(&b'\n')).then_some(start..end)
}

fn word_end(layer: &DecodedText, start: usize) -> usize {
    let (text, mut at) = (layer.text.as_slice(), start);
    while at - start < MAX_WORD_LENGTH {
        match text[at..] {
            [] | [0..=b' ' | b';' | b'|' | b'&' | b'<' | b'>' | b')' | b'`', ..] | [b'\\', b'\n', ..] => break,
            [b'$', b'(', ..] => at = text.len().min(run_end(text, at, 256, |byte| !b")\n".contains(&byte)) + 1),
            [b'"' | b'\'', ..] => {
                let may_open = matches!(text[start..at], [] | [b'-', _] | [.., b'=' | b':' | b'%' | b',']);
                let opens_text = text.get(at + 1).is_some_and(|next| !b",]}".contains(next));
                match closing_quote(layer, at) {
                    Some(close) if may_open && opens_text => at = close + 1,
                    _ => break,
                }
            }
            _ => at += 1,
        }
    }
    at
}

fn closing_quote(layer: &DecodedText, open: usize) -> Option<usize> {
    let text = layer.text.as_slice();
    let quote = *text.get(open).filter(|byte| matches!(byte, b'"' | b'\''))?;
    let opening = layer.escape_at(open).backslashes;
    for at in open + 1..text.len().min(open + MAX_WORD_LENGTH) {
        match text[at..] {
            [byte, ..] if byte == quote && layer.escape_at(at).backslashes <= opening => {
                return (layer.escape_at(at).backslashes == opening).then_some(at);
            }
            // The end of the JSON string that holds the command.
            [b'"', b',' | b'}' | b']' | b':', ..] if quote != b'"' && layer.escape_at(at).backslashes == 0 => break,
            // `printf` and `echo -e` take a line break at the end, and between a password and its repetition.
            [b'\n', next, ..] if next != quote && !text[at + 1..].starts_with(&text[open + 1..at]) => break,
            _ => {}
        }
    }
    None
}

pub fn unquoted(text: &[u8], word: Range<usize>) -> Range<usize> {
    match text[word.clone()] {
        [first @ (b'"' | b'\''), .., last] if first == last => word.start + 1..word.end - 1,
        _ => word,
    }
}
