use std::fs;

use serde_json::json;

use super::{SettingChange, SettingsDraft, read};

/// Makes the changes, lets `between` edit the text, undoes them, and returns the text after each half.
fn there_and_back(
    name: &str,
    original: Option<&str>,
    changes: &[SettingChange],
    between: fn(String) -> String,
) -> [Option<String>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    original.into_iter().for_each(|text| fs::write(&path, text).unwrap());
    let mut draft = SettingsDraft::open(&path).unwrap();
    let applied: Vec<_> = changes.iter().filter_map(|change| draft.apply(change).unwrap()).collect();
    assert!(changes.iter().all(|change| draft.apply(change).unwrap().is_none()), "not idempotent");
    draft.save().unwrap();
    let settings = read(&path).unwrap();
    for change in changes {
        match change {
            SettingChange::Set { keys, value } => assert_eq!(keys.iter().fold(&settings, |it, key| &it[key]), value),
            SettingChange::Append { keys, value } => {
                assert!(keys.iter().fold(&settings, |it, key| &it[key]).as_array().unwrap().contains(value))
            }
            SettingChange::Line(_) => {}
        }
    }
    let edited = fs::read_to_string(&path).unwrap();
    fs::write(&path, between(edited.clone())).unwrap();
    let mut draft = SettingsDraft::open(&path).unwrap();
    applied.iter().rev().for_each(|applied| draft.undo(applied).unwrap());
    draft.save().unwrap();
    [Some(edited), fs::read_to_string(&path).ok()]
}

fn json_changes() -> [SettingChange; 4] {
    let append = |keys, value| SettingChange::append(keys, value);
    [
        append(&["a", "list"], json!("x")),
        append(&["a", "list"], json!({"y": [1]})),
        SettingChange::set(&["b", "on"], true),
        append(&["c"], json!(1)),
    ]
}

#[test]
fn any_json_comes_back_byte_for_byte() {
    let originals = [
        "",
        "\r\n",
        "// nothing yet\n",
        "{}",
        "{ }\n",
        "{\n}\n",
        "\u{feff}{\r\n\t\"a\": {},\r\n\t\"b\": { \"on\": false }\r\n}",
        "{\"a\":{\"list\":[]},\"c\":[ 0 ]}",
        "// top\n{\n    \"z\": \"é,\" /* a, b */ // last, one\n    // more\n}\n",
        "{\n  \"a\": {\n    \"list\": [\n      \"w\", // why\n    ],\n  },\n  \"c\": [ // none\n  ],\n}\n",
        "{\r  \"z\": 1 // why\r}\r",
        "{\r  \"c\": [0 // why\r  ,]\r}",
        "{\"a\": 1, \"a\": {\"list\": [\"x\"]}}",
    ];
    for original in originals.map(Some).into_iter().chain([None]) {
        let [edited, undone] = there_and_back("s.json", original, &json_changes(), |text| text);
        assert_eq!(undone.as_deref(), original, "{}", edited.unwrap());
    }
}

#[test]
fn what_is_added_follows_the_files_style_and_what_the_user_adds_later_stays() {
    let original = "{\r\n    \"z\": 1 // why\r\n}\r\n";
    let later = |text: String| text.replace("\"x\"", "\"x\", \"mine\"");
    let [edited, undone] = there_and_back("s.json", Some(original), &[SettingChange::append(&["a"], "x")], later);
    assert_eq!(edited.unwrap(), "{\r\n    \"z\": 1, // why\r\n    \"a\": [\r\n        \"x\"\r\n    ]\r\n}\r\n");
    assert_eq!(undone.unwrap(), "{\r\n    \"z\": 1, // why\r\n    \"a\": [ \"mine\"\r\n    ]\r\n}\r\n");
}

#[test]
fn what_shares_a_line_with_our_entry_does_not_slip_into_a_comment() {
    let original = "{\"a\": [\n  \"w\" // why\n]}";
    let later = |text: String| text.replace("\"x\"", "\"x\", \"mine\"");
    let [_, undone] = there_and_back("s.json", Some(original), &[SettingChange::append(&["a"], "x")], later);
    assert_eq!(undone.unwrap(), "{\"a\": [\n  \"w\", // why\n   \"mine\"\n]}");
}

#[test]
fn any_toml_comes_back_byte_for_byte() {
    let changes = [
        SettingChange::set(&["top"], "new"),
        SettingChange::set(&["p", "q", "~/a b"], "deny"),
        SettingChange::set(&["p", "on"], true),
    ];
    let originals = [
        "# only a comment\n",
        "top = 'old' # why\r\n\r\n[z]\r\nk = 1\r\n",
        "[p]\non = false\n[z]\nk = 1",
        "p = { q = { r = 1 } }\n",
    ];
    for original in originals.map(Some).into_iter().chain([None]) {
        let [edited, undone] = there_and_back("c.toml", original, &changes, |text| text);
        assert_eq!(undone.as_deref(), original, "{}", edited.unwrap());
    }
}

#[test]
fn a_file_that_does_not_parse_or_has_another_shape_is_refused_without_being_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("s.json", "{\n\"hush\": 1 \"b\": 2}", "at line 2"),
        ("s.json", "{\"a\": []}", "`a` holds"),
        ("c.toml", "\nhush hush", "at line 2"),
    ];
    for (name, text, cause) in cases {
        fs::write(folder.path().join(name), text).unwrap();
        let error = SettingsDraft::open(&folder.path().join(name))
            .unwrap()
            .apply(&SettingChange::set(&["a", "b"], true))
            .unwrap_err();
        assert!(error.cause.contains(cause) && !error.cause.contains("hush"), "{}", error.cause);
    }
}
