use serde_json::{Value, json};

use crate::agents::conformance::events_of;

fn read(records: &[(&str, Value)]) -> Vec<String> {
    events_of(&records.iter().map(|(kind, payload)| json!({"type": kind, "payload": payload})).collect::<Vec<_>>())
}

#[test]
fn a_rollback_takes_back_the_last_turns_that_are_left() {
    let prompt = |text| ("event_msg", json!({"type": "user_message", "message": text}));
    let back = || ("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}));
    let events = read(&[prompt("a"), prompt("b"), prompt("c"), back(), back(), prompt("d")]);
    assert_eq!(events, ["User says a", "rewound: User says b", "rewound: User says c", "User says d"]);
}

#[test]
fn an_answer_that_cites_memories_is_said_once() {
    let text = "Done.\n<oai-mem-citation>notes</oai-mem-citation>";
    let events = read(&[
        ("event_msg", json!({"type": "agent_message", "message": "Done.\n"})),
        ("response_item", json!({"type": "message", "role": "assistant", "content": [{"text": text}]})),
    ]);
    assert_eq!(events, ["Agent says Done.\n"]);
}

#[test]
fn subagents_and_mcp_tools_have_their_reports() {
    let report = "Message Type: FINAL_ANSWER\nPayload:\nMended";
    let (call, result) = (json!({"server": "ci", "tool": "run"}), json!({"Err": "down"}));
    let events = read(&[
        ("response_item", json!({"type": "function_call", "call_id": "1", "name": "spawn_agent"})),
        ("response_item", json!({"type": "function_call_output", "call_id": "1", "output": r#"{"task_name":"/a"}"#})),
        ("event_msg", json!({"type": "mcp_tool_call_end", "call_id": "2", "invocation": call, "result": result})),
        ("response_item", json!({"type": "agent_message", "author": "/a", "content": [{"text": report}]})),
    ]);
    let expected = [
        "Agent used UnseenSubagent spawn_agent: None ()",
        "Agent used External mcp__ci__run: Some(false) (down)",
        "Agent used UnseenSubagent spawn_agent: None (Mended)",
    ];
    assert_eq!(events, expected);
}
