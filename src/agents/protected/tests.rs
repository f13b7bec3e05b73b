use serde_json::json;

use super::*;
use crate::agents::clients::claude_code;

const BLOB: &str = "QUJD+REVG/R0hJSktM_TU5P-UFFSU1RVVg==";

fn opaque(text: &str) -> Vec<&str> {
    protected(None, text.as_bytes()).opaque.into_iter().map(|range| &text[range]).collect()
}

#[test]
fn signatures_and_ciphertext_are_found_under_each_name_and_inside_strings() {
    for name in ["signature", "thinkingSignature", "thoughtSignature", "thought_signature", "encrypted_content"] {
        let record = json!({name: BLOB, "text": BLOB});
        for text in [record.to_string(), format!("{record:#}"), json!(record.to_string()).to_string()] {
            assert_eq!(opaque(&text), [BLOB], "{text}");
        }
    }
    assert_eq!(opaque(&json!({"data": BLOB, "type": "redacted_thinking"}).to_string()), [BLOB]);
}

#[test]
fn readable_text_under_such_a_name_is_not_protected() {
    for record in [json!({"signature": "fn login(token: &str) -> Session"}), json!({"type": "image", "data": BLOB})] {
        assert!(opaque(&record.to_string()).is_empty(), "{record}");
    }
}

#[test]
fn only_thinking_with_a_signature_is_signed() {
    for (block, is_signed) in [
        (json!({"type": "thinking", "thinking": "a {} b", "signature": BLOB}), true),
        (json!({"thinking": "a {} b", "thinkingSignature": BLOB, "type": "thinking"}), true),
        (json!({"type": "thinking", "thinking": "a {} b", "signature": ""}), false),
    ] {
        let bytes = [b"\xff\n", format!("{:#}", json!([block])).as_bytes()].concat();
        let texts: Vec<_> = protected(None, &bytes).thinking.into_iter().map(|it| &bytes[it.text]).collect();
        assert_eq!(texts, Vec::from_iter(is_signed.then_some(b"a {} b")), "{block}");
    }
}

#[test]
fn thinking_is_withdrawn_once_and_never_with_the_rest_of_a_reply() {
    let file = HistoryFile::new("s.jsonl".into(), claude_code::AGENT.name, HistoryKind::Transcript, Some("s"));
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": BLOB});
    let records = |id: &str, content: &_| format!("{{}}\n{}\n", json!({"message": {"id": id, "content": content}}));
    let withdrawal = |text: &str| protected(Some(&file), text.as_bytes()).thinking.remove(0).withdrawal;

    let mut text = records("msg_1", &json!([thinking]));
    let Overwrite { at, bytes } = withdrawal(&text).unwrap();
    text.replace_range(at..at + bytes.len(), str::from_utf8(&bytes).unwrap());
    assert_eq!(text, records("off_1", &json!([thinking])));
    assert_eq!(withdrawal(&text), None);
    assert_eq!(withdrawal(&records("msg_1", &json!([thinking, {"type": "text", "text": "Done."}]))), None);
}
