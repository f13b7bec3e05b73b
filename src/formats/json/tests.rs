use proptest::prelude::*;
use serde_json::Value;

use super::*;

#[test]
fn damage_costs_only_the_values_that_it_touches() {
    let whole = serde_json::to_string_pretty(&serde_json::json!([{"n": "a"}, {"n": "b"}, {"n": "c"}])).unwrap();
    for (text, kept, faults) in [
        (whole.clone(), "abc", 0),
        (whole.replace("\"b\"", "\0\0"), "ac", 1),
        (whole.replace("\"n\": \"b", "b"), "ac", 1),
        (whole.split_once('c').unwrap().0.to_owned(), "ab", 1),
        (r#"[{"n":"a"},{"n":"b","m":[{"n":"c"#.to_owned(), "ab", 1),
        (format!("{whole}]"), "abc", 1),
        ("text".to_owned(), "", 1),
    ] {
        let (parsed, found) = Parsed::salvaged(&text);
        let names: String = parsed.root().items().map(|item| item.get("n").word()).collect();
        assert_eq!((names.as_str(), found), (kept, faults), "{text}");
    }
}

#[test]
fn deep_nesting_is_refused_without_overflow() {
    assert!(Parsed::whole(&"[".repeat(100_000)).is_none());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn strings_read_back_as_a_strict_writer_wrote_them(text in r#"(\\|"|[\x00-\x1f]|\PC)*"#) {
        let document = serde_json::json!({"before": [text, {}], "text": text}).to_string();
        let parsed = Parsed::whole(&document).unwrap();
        assert_eq!(parsed.root().get("text").text().unwrap(), text);
    }

    #[test]
    fn what_is_whole_is_what_serde_json_reads(text in changed_document()) {
        let whole = Parsed::whole(&text);
        assert_eq!(whole.is_some(), Parsed::salvaged(&text).1 == 0, "{text}");
        match serde_json::from_str::<Value>(&text) {
            Ok(value) => assert_eq!(whole.unwrap().root().to_value(), value, "{text}"),
            // Only the spelling of strings and numbers goes unchecked.
            Err(_) => assert!(whole.is_none_or(|it| has_misspelt_leaf(it.root())), "{text}"),
        }
    }
}

fn has_misspelt_leaf(json: Json) -> bool {
    match json.written().as_bytes()[0] {
        bracket @ (b'{' | b'[') => json.children(bracket).any(has_misspelt_leaf),
        _ => serde_json::from_str::<Value>(json.written()).is_err(),
    }
}

/// JSON, compact or indented, with perhaps one character put in or taken out.
fn changed_document() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        r#"(\\|"|é|a{0,20}){0,12}"#.prop_map(Value::from),
        any::<Option<bool>>().prop_map(Value::from),
        any::<i16>().prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(4, 24, 4, |inner| {
        let fields = prop::collection::vec((r#"["a\\]{0,3}"#, inner.clone()), 0..4);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields.prop_map(Value::from_iter)]
    });
    (value, any::<bool>(), any::<prop::sample::Index>(), 0..2_usize, r#"[\[\]{}",:\\ 1e]?"#).prop_map(
        |(value, is_indented, at, removed, added)| {
            let text = if is_indented { format!("{value:#}") } else { value.to_string() };
            let at = text.floor_char_boundary(at.index(text.len()));
            [&text[..at], &added, &text[text.ceil_char_boundary(at + removed)..]].concat()
        },
    )
}

#[test]
fn a_quote_closes_a_string_only_after_an_even_run_of_backslashes() {
    for backslashes in 0..5 {
        let text = format!("\"a{}\"b\"", "\\".repeat(backslashes));
        assert_eq!(Parsed::prefix(&text).unwrap().1, if backslashes % 2 == 0 { "b\"" } else { "" }, "{text}");
    }
    assert!(Parsed::prefix(r#""open\""#).is_none());
}

#[test]
fn picking_keys_is_getting_each() {
    let parsed = Parsed::whole(r#"{"ab":{"cd":1},"cd":2,"cd":3,"e":"ab"}"#).unwrap();
    let keys = ["cd", "ab", "none", "e"];
    assert_eq!(parsed.root().pick(keys).map(Json::written), ["2", r#"{"cd":1}"#, "", r#""ab""#]);
    assert_eq!(parsed.root().pick(keys).map(Json::written), keys.map(|key| parsed.root().get(key).written()));
}
