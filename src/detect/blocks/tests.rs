use proptest::prelude::*;

use super::*;

const LITERALS: [&str; 3] = ["key", "://", "oken"];

fn positions(level: Level, text: &[u8]) -> ([Vec<usize>; 4], bool) {
    let outlines = Outlines::new(LITERALS.into_iter().map(str::as_bytes));
    let mut all: [Vec<usize>; 4] = Default::default();
    let has_nul = for_each(level, text, &outlines, &mut |kind, positions| all[kind as usize].extend(positions.iter()));
    (all, has_nul)
}

/// What each [`PositionKind`] says, a byte at a time.
fn plainly(text: &[u8]) -> [Vec<usize>; 4] {
    type Class<'a> = &'a dyn Fn(&u8) -> bool;
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let is_blob = |block: usize| {
        let bytes = text.get(block * WIDTH..(block + 1) * WIDTH);
        bytes.is_some_and(|bytes| bytes.iter().all(|byte| is_base64(byte) || b"-_".contains(byte)))
    };
    let behind = |at: usize, distance: usize| at.checked_sub(distance).map(|at| &text[at]);
    let starts = |at, class: Class| !behind(at, 1).is_some_and(class) || behind(at, 2) == Some(&b'\\');
    let runs = |at: usize, class: Class| text.get(at..at + 16).is_some_and(|bytes| bytes.iter().all(class));
    let is_outlined = |at: usize, literal: &str| {
        literal.bytes().zip(at..).all(|(byte, at)| byte & 0xf == text.get(at).unwrap_or(&b' ') & 0xf)
    };
    let kinds: [&dyn Fn(usize) -> bool; 4] = [
        &|at| {
            text[at].is_ascii_alphanumeric()
                && starts(at, &u8::is_ascii_alphanumeric)
                && runs(at, &|byte| (b'+'..=b'~').contains(byte))
                && !text[at..at + 2].iter().all(u8::is_ascii_digit)
        },
        &|at| starts(at, &is_base64) && runs(at, &is_base64),
        &|at| [b'%', ESC].contains(&text[at]) || b"ux/0".contains(&text[at]) && behind(at, 1) == Some(&b'\\'),
        &|at| LITERALS.iter().any(|literal| is_outlined(at, literal)),
    ];
    let is_inside_blob = |at: usize| at >= WIDTH && (at / WIDTH - 1..=at / WIDTH + 1).all(is_blob);
    kinds.map(|is_one| (0..text.len()).filter(|&at| is_one(at) && !is_inside_blob(at)).collect())
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let known = ["KEY", "\\u0041", "\\n", "\\", "oken", "://", " ", "%", "7", "abcdefghij+0123/", "a.b.c.d.e.f.g.h"];
    prop_oneof![
        30 => prop::sample::select(known.to_vec()).prop_map(Vec::from),
        10 => any::<u8>().prop_map(|byte| vec![byte]),
        2 => (1..40_usize).prop_map(|count| b"key-aZ/0_".repeat(count)),
        1 => (1..600_usize).prop_map(|count| b"key-aZ/0_".repeat(count)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_cpu_finds_the_places_that_a_plain_reading_finds(pieces in prop::collection::vec(piece(), 0..150)) {
        let text = pieces.concat();
        let expected = (plainly(&text), text.contains(&0));
        assert_eq!(positions(Level::new(), &text), expected);
        assert_eq!(positions(Level::fallback(), &text), expected);
    }
}

#[test]
fn only_the_edges_of_a_blob_are_visited() {
    let ([.., literals], _) = positions(Level::new(), &b"key-aZ/0".repeat(800));
    assert_eq!(literals, (0..64).chain(6336..6400).step_by(8).collect::<Vec<_>>());
}

#[test]
fn no_position_is_lost_when_every_byte_is_one() {
    let ([_, _, escapes, _], _) = positions(Level::new(), &[b'%'; 5000]);
    assert_eq!(escapes, (0..5000).collect::<Vec<_>>());
}

#[test]
fn literals_that_share_lanes_are_all_found() {
    let literals: Vec<_> = (0..100_u8).map(|number| [number, number / 16, 7, number / 4]).collect();
    let (outlines, mut found) = (Outlines::new(literals.iter().map(|it| &it[..])), Vec::new());
    for_each(Level::new(), literals.as_flattened(), &outlines, &mut |kind, positions| {
        found.extend(positions.iter().filter(|at| matches!(kind, PositionKind::Literal) && at % 4 == 0));
    });
    assert_eq!(found.len(), literals.len());
}
