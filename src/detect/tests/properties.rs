use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{expand, nested, scan, values};
use crate::detect::Redactor;
use crate::detect::copies::CopyFinder;
use crate::detect::detector::Detector;
use crate::detect::finding::{Finding, Secret};
use crate::detect::rule::NAMED_SECRET;

const TOKENS: &[&str] = &["ghp_{b62:36}", "sk-ant-api03-{url:95}", "SG.{url:22}.{url:43}", "{digit:10}:AA{url:33}"];

/// Pieces of all the syntax that the detector reads, so that random mixtures get deep into it.
const SYNTAX: &[&str] = &[
    "\\",
    "\\n",
    "\\u00",
    "\\u001b[",
    "\x1b[",
    "m",
    "\"",
    "'",
    "%",
    "%3D",
    "=",
    ":",
    "://",
    "@",
    " ",
    "\n",
    "+",
    "é",
    "PASSWORD",
    "--token",
    "Authorization: Basic ",
    "value",
    "curl -u ",
    "mysql -p",
    "ghp_",
    "AKIA",
    "eyJ",
    "(",
    ".",
    "-----BEGIN {private}-----",
    "-----END",
    "-----",
    "{b62:36}",
    "{b64:64}",
    "Y2k6aHVudGVyMjIy",
    "known-V4lue!",
];

/// Each takes a value and a place inside it.
const ENCODINGS: &[fn(&str, usize) -> String] = &[
    |value, _| value.to_owned(),
    |value, _| format!("\x1b[1;32m{value}\x1b[0m"),
    |value, at| format!("\x1b[01;31m\x1b[K{}\x1b[m\x1b[K{}", &value[..at], &value[at..]),
    |value, _| format!("next%3D{}%26v", value.replace(':', "%3A")),
    |value, at| STANDARD.encode(format!("{}:{value}", &"ci-bot"[..3 + at % 3])),
];

fn planted(value: &str) -> impl Strategy<Value = (String, usize)> + use<> {
    let value = value.to_owned();
    (select(ENCODINGS), 1..20_usize, "[a-z é\"]{0,70}[ \n\t\"=]", "[ \n\"][a-z ]{0,9}", 0..4_usize).prop_map(
        move |(encode, at, before, after, depth)| (nested(&(before + &encode(&value, at) + &after), depth), depth),
    )
}

fn with_planted(templates: &'static [&str]) -> impl Strategy<Value = (String, (String, usize))> {
    (select(templates), any::<u64>()).prop_flat_map(|(template, seed)| {
        let value = expand(template, seed);
        (Just(value.clone()), planted(&value))
    })
}

fn overwritten(raw: &str, findings: &[Finding]) -> String {
    let mut bytes = raw.as_bytes().to_vec();
    for range in findings.iter().flat_map(|finding| &finding.ranges) {
        bytes[range.clone()].fill(b'#');
    }
    String::from_utf8(bytes).unwrap()
}

fn innermost(json: String, depth: usize) -> String {
    let inner =
        |json: String, _| serde_json::from_str::<serde_json::Value>(&json).unwrap()["text"].as_str().unwrap().into();
    (0..depth).fold(json, inner)
}

fn mixture() -> impl Strategy<Value = String> {
    prop::collection::vec(select(SYNTAX), 0..24).prop_map(|pieces| expand(&pieces.concat(), 1))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_planted_token_is_found_and_its_ranges_spell_it((value, (raw, depth)) in with_planted(TOKENS)) {
        let findings = scan(&raw);
        prop_assert_eq!(values(&findings), [&*value]);
        let spelt: String = findings[0].ranges.iter().map(|range| &raw[range.clone()]).collect();
        let is_base64_of_it = spelt.len().abs_diff(value.len() * 4 / 3) <= 2;
        prop_assert!(spelt.replace("%3A", ":") == value || is_base64_of_it, "{}", spelt);
        prop_assert!(scan(&innermost(overwritten(&raw, &findings), depth)).is_empty());
        prop_assert!(!Redactor::default().redact(&raw).contains(&spelt[spelt.len() - 16..]));
    }

    #[test]
    fn a_known_value_never_survives((value, (raw, depth)) in with_planted(&["{b62:32}", "{hex:15}:{hex:24}"])) {
        let mut copies = CopyFinder::new(12);
        copies.add(&NAMED_SECRET, &Secret::new(value.as_str()));
        let findings = copies.find(raw.as_bytes());
        prop_assert_eq!(values(&findings), [&*value]);
        prop_assert!(!findings[0].cut_off);
        prop_assert!(!innermost(overwritten(&raw, &findings), depth).contains(&value[20..]));

        let mut redactor = Redactor::default();
        redactor.learn_variable("API_TOKEN", &value);
        prop_assert!(copies.find(redactor.redact(&raw).as_bytes()).is_empty());
    }

    #[test]
    fn overwriting_any_finding_keeps_json_valid(text in mixture(), depth in 1..4_usize) {
        let raw = nested(&text, depth);
        let scrubbed = overwritten(&raw, &Detector::built_in().suspects(raw.as_bytes()));
        prop_assert!(innermost(scrubbed, depth).len() >= text.len());
    }

    #[test]
    fn any_bytes_yield_ranges_inside_them(text in mixture(), noise: Vec<u8>, cut: prop::sample::Index) {
        let (head, tail) = text.as_bytes().split_at(cut.index(text.len() + 1));
        for raw in [head, tail, &[head, &noise, tail].concat()] {
            let mut redactor = Redactor::default();
            redactor.learn_variable("PASSWORD", "known-V4lue!");
            redactor.learn(raw);
            redactor.redact(&String::from_utf8_lossy(raw));
            for finding in Detector::built_in().suspects(raw) {
                prop_assert!(finding.ranges.iter().all(|range| !range.is_empty() && range.end <= raw.len()));
            }
        }
    }
}
