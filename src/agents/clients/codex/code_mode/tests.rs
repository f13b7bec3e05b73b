use serde_json::{Value, json};

use super::ScriptPlan;
use crate::agents::conformance::events_of;

const RUN_A: &str = "const r = await tools.exec_command({cmd: 'a'});";
const RUN_BOTH: &str = "const names = ['a', 'b'], rs = await Promise.all(names.map(cmd => tools.exec_command({cmd})));";

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn exchange(id: &str, tool: &str, input: &str, header: &str, prints: &[&str]) -> [Value; 2] {
    let blocks: Vec<_> = [header].iter().chain(prints).map(|text| json!({"text": text})).collect();
    [
        item(json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})),
        item(json!({"type": "custom_tool_call_output", "call_id": id, "output": blocks})),
    ]
}

fn completed(id: &str, tool: &str, input: &str, prints: &[&str]) -> [Value; 2] {
    exchange(id, tool, input, "Script completed\nWall time 1.0 seconds\nOutput:\n", prints)
}

fn events(exchanges: &[[Value; 2]]) -> String {
    let mut records = vec![json!({"type": "session_meta", "payload": {"id": "one", "cwd": "/w"}})];
    records.extend(exchanges.iter().flatten().cloned());
    events_of(&records).join("; ").replace("Agent ran ", "").replace(" in /w:", ":")
}

fn read(script: &str, prints: &[&str]) -> String {
    events(&[completed("1", "exec", script, prints)])
}

#[test]
fn a_result_is_found_however_it_was_printed() {
    for (ending, prints, expected) in [
        ("text(r.output)", &["ok"][..], "a: Finished - (ok)"),
        ("text(r.output)", &[r#"{"exit_code":3,"output":"x"}"#], r#"a: Finished - ({"exit_code":3,"output":"x"})"#),
        ("text(JSON.stringify(r))", &[r#"{"exit_code":1,"output":"no"}"#], "a: Finished 1 (no)"),
        ("text({code: r.exit_code, log: r.output})", &[r#"{"code":2,"log":"no"}"#], "a: Finished 2 (no)"),
        ("text(`exit=${r.exit_code}\\n${r.output.trim()}`)", &["exit=0\nexit=5"], "a: Finished 0 (exit=5)"),
        ("text(r.output); text('code ' + (r.exit_code ?? 0))", &["ok", "code 0"], "a: Finished - (ok)"),
        ("text(r.output); if (r.session_id) text(`ID=${r.session_id}`)", &["so", "ID=4"], "a: Background - (so)"),
        ("text(typeof r === 'string' ? r : r.output)", &["ok"], "a: Finished - (ok)"),
    ] {
        assert_eq!(read(&format!("{RUN_A}{ending}"), prints), expected, "{ending}");
    }
}

#[test]
fn each_of_several_commands_gets_its_own_result() {
    let [first, second] = [r#"{"exit_code":0,"output":"A"}"#, r#"{"exit_code":1,"output":"B"}"#];
    let labelled = "await Promise.all(['a', 'b'].map(async (cmd) => {
        const {exit_code, output} = await tools.exec_command({cmd}); text(`${cmd} ${exit_code}: ${output}`) }))";
    let helper = "const all = []; for (const name of ['a', 'b']) all.push({name, ...await run(name)}); // in turn
        text(all); async function run(cmd) { return tools.exec_command({cmd: `${cmd}`}) }";
    let named = r#"[{"name":"a","exit_code":0,"output":"A"},{"name":"b","exit_code":1,"output":"B"}]"#;
    let joined = "text(rs.map((r, i) => `## ${names[i]} (${r.exit_code})\\n${r.output}`).join('\\n'))";
    for (script, prints) in [
        (format!("{RUN_BOTH} for (let i = 0; i < rs.length; i++) text(rs[i])"), &[first, second][..]),
        (format!("{RUN_BOTH} rs.forEach(text)"), &[first, second]),
        (format!("{RUN_BOTH} {joined}"), &["## a (0)\nA\n## b (1)\nB"]),
        (labelled.to_owned(), &["b 1: B", "a 0: A"]),
        (helper.to_owned(), &[named]),
    ] {
        assert_eq!(read(&script, prints), "a: Finished 0 (A); b: Finished 1 (B)", "{script}");
    }
}

#[test]
fn output_that_could_be_anothers_is_given_to_none() {
    let racing = "await Promise.all(['a', 'b'].map(async cmd => text((await tools.exec_command({cmd})).output)))";
    let joined = format!("{RUN_BOTH} text(rs.map(r => r.output).join('\\n'))");
    for (script, prints) in [(racing, &["x", "y\nz"][..]), (&joined, &["x\ny\nz"])] {
        let expected = "a: Unrecorded - (); b: Unrecorded - (); Agent used External exec: None (x\ny\nz)";
        assert_eq!(read(script, prints), expected);
    }
    assert_eq!(read("text(await tools.exec_command({cmd: load('c')}))", &["x"]), "Agent used External exec: None (x)");
}

#[test]
fn a_command_under_a_condition_counts_only_if_its_result_was_printed() {
    let script =
        format!("{RUN_A} text(r.output); if (r.exit_code) exit(); text(await tools.exec_command({{cmd: 'b'}}))");
    assert_eq!(read(&script, &["A", r#"{"exit_code":0,"output":"B"}"#]), "a: Finished - (A); b: Finished 0 (B)");
    assert!(!read(&script, &["A"]).contains("b:"));
}

#[test]
fn late_results_come_through_waits_and_polls() {
    let poll = "text(await tools.write_stdin({session_id: 7}))";
    let running = "Script running with cell ID 3\nWall time 10.0 seconds\nOutput:\n";
    let begun = || exchange("1", "exec", &format!("{RUN_A} text(r)"), running, &[]);
    let waited = completed("2", "wait", r#"{"cell_id":"3"}"#, &[r#"{"session_id":7,"output":"1 "}"#]);
    let polled = completed("3", "exec", poll, &[r#"{"exit_code":1,"output":"failed"}"#]);
    assert_eq!(events(&[begun()]), "a: Background - ()");
    assert_eq!(events(&[begun(), waited, polled]), "a: Finished 1 (1 failed), known after 1");

    let looping = "let r = await tools.exec_command({cmd: 'a'}), all = r.output;
        while (r.session_id) { r = await tools.write_stdin({session_id: r.session_id}); all += r.output }
        text(all); text(r.exit_code)";
    assert_eq!(read(looping, &["1 failed", "1"]), "a: Finished 1 (1 failed)");
}

#[test]
fn a_command_that_outlasted_its_wait_may_still_be_running() {
    let script = "text((await tools.exec_command({cmd: 'a', workdir: 'api', yield_time_ms: 1000})).output)";
    assert_eq!(read(script, &["3 passed"]), "a in /w/api: Background - (3 passed)");
}

#[test]
fn a_patch_comes_before_the_command_that_follows_it() {
    let patch = "*** Begin Patch\n*** Update File: f\n x\n-1\n+2\n@@ fn g\n-3\n*** End Patch";
    let script = format!("await tools.apply_patch(`{patch}`); {RUN_A} text(r.output)");
    assert_eq!(read(&script, &["ok"]), "Agent Edited /w/f: None [x\n1\n>x\n2\n] [3\n>]; a: Finished - (ok)");
}

#[test]
fn a_script_without_end_or_bottom_is_unreadable() {
    for script in [
        "while (true) {}".to_owned(),
        "const f = () => f(); f()".to_owned(),
        "let a = 'x'; for (;;) a += a".to_owned(),
        "let a = []; for (;;) a = [a]".to_owned(),
        "(".repeat(100_000),
        "1+".repeat(100_000),
        "`${".repeat(100_000),
    ] {
        assert!(ScriptPlan::of(&format!("{RUN_A}{script}")).has_unreadable_calls);
    }
}
