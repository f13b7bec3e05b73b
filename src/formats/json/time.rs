//! RFC 3339 times. Every record has one, and nearly all are in UTC, which is quicker to read than the general form.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

pub fn parse(text: &str) -> Option<Timestamp> {
    in_utc(text.as_bytes()).or_else(|| text.parse().ok())
}

/// `2026-01-31T23:59:59.123Z`, with one to nine digits after the point.
fn in_utc(text: &[u8]) -> Option<Timestamp> {
    let &[c0, c1, y0, y1, b'-', m0, m1, b'-', d0, d1, b'T', ref time @ .., b'Z'] = text else { return None };
    let &[h0, h1, b':', n0, n1, b':', s0, s1, b'.', ref fraction @ ..] = time else { return None };
    let pair = |digits: [u8; 2]| number(&digits).map(|number| number as i8);
    let scale = 9_u32.checked_sub(fraction.len().try_into().ok()?).filter(|_| !fraction.is_empty())?;
    let civil = DateTime::new(
        number(&[c0, c1, y0, y1])? as i16,
        pair([m0, m1])?,
        pair([d0, d1])?,
        pair([h0, h1])?,
        pair([n0, n1])?,
        pair([s0, s1])?,
        number(fraction)? * 10_i32.pow(scale),
    );
    Offset::UTC.to_timestamp(civil.ok()?).ok()
}

#[inline(always)]
fn number(digits: &[u8]) -> Option<i32> {
    digits.iter().try_fold(0, |number, digit| digit.is_ascii_digit().then(|| number * 10 + i32::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 2000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn the_quick_reading_is_the_general_one(
            text in r"(0000|19[67][09]|20[0-9]{2}|9999)-[01][0-2]-[0-3][0189]T[0-2][0-4]:[056][09]:[056][0x]\.[0-9]{0,11}(Z|Z|\+01:00)",
        ) {
            assert_eq!(parse(&text), text.parse().ok(), "{text}");
        }
    }

    #[test]
    fn the_usual_form_is_read_the_quick_way() {
        assert_eq!(in_utc(b"1970-01-01T00:00:01.25Z"), Timestamp::from_millisecond(1250).ok());
    }
}
