//! Protocol Buffers whose schema is not known. A tag or a length is often a letter, which would join the text beside it.

use std::ops::Range;

const MAX_DEPTH: usize = 32;
const MAX_VARINT_LENGTH: usize = 10;

/// One field of a message.
struct Field {
    /// Its tag, and its length if it has one.
    frame: Range<usize>,
    /// Missing for a number.
    content: Option<Range<usize>>,
}

/// Whether a value begins with the tag of one of the first three fields, as nearly every message does and little text.
pub fn may_begin(value: &[u8]) -> bool {
    value.first().is_some_and(|tag| (1..=3).contains(&(tag >> 3)))
}

/// A copy with line ends in the place of the tags and lengths, if the whole value is a message.
pub fn without_frames(value: &[u8]) -> Option<Vec<u8>> {
    let mut copy = may_begin(value).then(|| value.to_vec())?;
    blank_frames(&mut copy, 0).then_some(copy)
}

/// Whether it was a message.
fn blank_frames(bytes: &mut [u8], depth: usize) -> bool {
    let Some(fields) = fields_of(bytes).filter(|fields| depth < MAX_DEPTH && is_plausible(bytes, fields)) else {
        return false;
    };
    for Field { frame, content } in fields {
        bytes[frame].fill(b'\n');
        if let Some(content) = content {
            blank_frames(&mut bytes[content], depth + 1);
        }
    }
    true
}

/// Short text can parse by chance. It passes only if it is all strings, and begins with field 1, whose tag is a line end.
fn is_plausible(bytes: &[u8], fields: &[Field]) -> bool {
    let is_text =
        str::from_utf8(bytes).is_ok() && bytes.iter().all(|byte| *byte >= b' ' || b"\t\n\r\x1b".contains(byte));
    !is_text || bytes.starts_with(b"\n") && fields.iter().all(|field| field.content.is_some())
}

fn fields_of(bytes: &[u8]) -> Option<Vec<Field>> {
    let (mut fields, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        let wire_type = varint(bytes, &mut at).filter(|tag| tag >> 3 > 0)? & 7;
        let length = match wire_type {
            0 => varint_length(&bytes[at..])?,
            1 => 8,
            2 => varint(bytes, &mut at)?.try_into().ok()?,
            5 => 4,
            _ => return None,
        };
        let end = at.checked_add(length).filter(|end| *end <= bytes.len())?;
        fields.push(Field { frame: start..at, content: (wire_type == 2).then_some(at..end) });
        at = end;
    }
    Some(fields)
}

fn varint_length(bytes: &[u8]) -> Option<usize> {
    Some(bytes.iter().take(MAX_VARINT_LENGTH).position(|digit| digit & 0x80 == 0)? + 1)
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let digits = &bytes[*at..*at + varint_length(&bytes[*at..])?];
    *at += digits.len();
    Some(digits.iter().rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_and_lengths_are_blanked_at_every_depth_and_text_is_left() {
        assert_eq!(without_frames(b"\x08\x01\x12\x09\n\x03oneJ\x02to").unwrap(), b"\n\x01\n\n\n\none\n\nto");
        // By itself, this text parses as two numbers.
        assert_eq!(without_frames(b"\x12\x04hihi").unwrap(), b"\n\nhihi");
        for other in [&b"hihi"[..], b"\n\x09short", b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", b"\x08", b""] {
            assert_eq!(without_frames(other), None);
        }
    }
}
