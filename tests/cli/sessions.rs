use serde_json::json;

use crate::support::{Run, Sandbox, Transcript};

#[test]
fn the_list_is_newest_first() {
    let sandbox = Sandbox::new();
    let newer = Transcript::new("/work/shop").say("Done.");
    let older = Transcript::begun_at("/work/api", "2020-01-01T00:00:00Z".parse().unwrap()).say("Done.");
    newer.save(&sandbox);
    older.save(&sandbox);
    let listed = sandbox.afterrun(&["sessions", "--json"]).exits(0).json();
    assert_eq!([&listed["sessions"][0]["id"], &listed["sessions"][1]["id"]], [&json!(newer.id), &json!(older.id)]);
    sandbox.afterrun(&["sessions", "000"]).exits(2).shows("2 sessions begin with 000");
    sandbox.afterrun(&["sessions", "nope"]).exits(2).shows("no session or file is named nope");
}

fn titles(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.afterrun(&["sessions", "--json"]).exits(0).json();
    listed["sessions"].as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
}

fn asking(prompts: &[&str]) -> Transcript {
    let empty = Transcript::with_id("abc", "/work/shop", "2026-01-01T00:00:00Z".parse().unwrap());
    prompts.iter().fold(empty, |transcript, prompt| transcript.prompt(prompt)).say("Done.")
}

#[test]
fn a_title_is_the_first_real_prompt() {
    let sandbox = Sandbox::new();
    let (long, cut) = ("税".repeat(200), "税".repeat(60) + "…");
    for (prompts, title) in [
        (&["<ide_opened_file>a.py</ide_opened_file>", "<command-name>/clear</command-name>", "Fix\n it"][..], "Fix it"),
        (
            &[
                "<command-message>x</command-message>\n<command-name>/fix</command-name>\n<command-args>12</command-args>",
            ],
            "/fix 12",
        ),
        (&["<command-name>/init</command-name>"], "/init"),
        (&["# Context\n## Open tabs: a.py\n\n## My request for you:\n[Image #1] Why?"], "Why?"),
        (&["Implement the following plan:\n\n# Round once\n\nFirst, look."], "Round once"),
        (&["<div> is not closed"], "<div> is not closed"),
        (&[&long], &cut),
    ] {
        asking(prompts).save(&sandbox);
        assert_eq!(titles(&sandbox), [title]);
    }
}

#[test]
fn the_clients_own_title_comes_first_and_a_renaming_shows() {
    let sandbox = Sandbox::new();
    let mut session = asking(&["Fix it"]);
    for (record, title) in [
        (json!({"type": "summary", "summary": "Of another session", "leafUuid": "other"}), "Fix it"),
        (json!({"type": "ai-title", "aiTitle": "Round invoices"}), "Round invoices"),
        (json!({"type": "custom-title", "customTitle": "Mine"}), "Mine"),
        (json!({"type": "ai-title", "aiTitle": "Later"}), "Mine"),
    ] {
        session.records.push(record);
        session.save(&sandbox);
        assert_eq!(titles(&sandbox), [title]);
    }

    let (sandbox, id) = (Sandbox::new(), "0199aaaa-0000-7000-8000-000000000001");
    let meta = json!({"type": "session_meta", "payload": {"id": id, "cwd": "/work/shop"}});
    let message = json!({"type": "event_msg", "payload": {"type": "agent_message", "message": "Done."}});
    sandbox.write(
        format!("home/.codex/sessions/2026/01/02/rollout-2026-01-02T10-00-00-{id}.jsonl"),
        format!("{meta}\n{message}\n"),
    );
    let mut index = String::new();
    for title in ["First", "Renamed"] {
        index += &format!("{}\n", json!({"id": id, "thread_name": title}));
        sandbox.write("home/.codex/session_index.jsonl", &index);
        assert_eq!(titles(&sandbox), [title]);
    }
}

#[test]
fn a_title_masks_what_only_a_later_record_shows_to_be_a_secret() {
    let (sandbox, password) = (Sandbox::new(), ["Vq7rTz", "0pLm3Xw9"].concat());
    let url = format!("postgres://app:{password}@db.shop.test/app");
    asking(&[&format!("Try {password} now")]).shell("cat url", &url, 0).save(&sandbox);
    for _ in 0..2 {
        sandbox.afterrun(&["sessions"]).shows("Try ").hides(&password);
    }
    let files = walkdir::WalkDir::new(sandbox.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    let holders = files.filter(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains(&password)));
    assert_eq!(holders.count(), 1);
}

#[test]
fn this_repository_comes_first_in_text_alone_and_since_narrows() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let older = Transcript::begun_at(repo.path.join("src"), "2020-01-01T00:00:00Z".parse().unwrap());
    let older = older.shell("git switch -c fix/a", "Switched to a new branch 'fix/a'", 0);
    let newer = Transcript::new("/work/api").say("Done.");
    older.save(&sandbox);
    newer.save(&sandbox);
    let text = repo.afterrun(&["sessions"]).shows("1 in this repository").stdout.clone();
    assert!(text.find(&older.id[..8]).unwrap() < text.find(&newer.id[..8]).unwrap(), "{text}");
    let listed = &repo.afterrun(&["sessions", "--json"]).json()["sessions"];
    assert_eq!([&listed[0]["branch"], &listed[1]["branch"]], ["main", "fix/a"]);
    repo.afterrun(&["sessions", "--since", "yesterday"]).shows("1 session,").hides(&older.id[..8]);
    repo.afterrun(&["sessions", "--since", "soon"]).exits(2).shows("give a time such as");
}

#[test]
fn a_moved_store_is_found_and_a_compressed_twin_counts_once() {
    let sandbox = Sandbox::new();
    let text = Transcript::new("/work/shop").shell("pytest", "1 failed", 1).edit("a.py").text();
    sandbox.write("moved/projects/shop/abc.jsonl", &text);
    sandbox.write("moved/projects/shop/abc.jsonl.zst", zstd::encode_all(text.as_bytes(), 0).unwrap());
    let run = |args| Run::of(sandbox.program(args).env("CLAUDE_CONFIG_DIR", sandbox.path("moved")));
    run(&["sessions"]).exits(0).shows("1 session,");
    run(&["sessions", "ab"]).exits(0).shows("exit 1").shows("$ pytest").shows("/work/shop/a.py");
}

#[test]
fn codex_home_moves_the_store() {
    let sandbox = Sandbox::new();
    let id = "0199aaaa-0000-7000-8000-000000000001";
    let meta = json!({"type": "session_meta", "payload": {"id": id, "cwd": "/work/shop"}});
    let message = json!({"type": "event_msg", "payload": {"type": "agent_message", "message": "Done."}});
    sandbox.write(
        format!("moved/sessions/2026/01/02/rollout-2026-01-02T10-00-00-{id}.jsonl"),
        format!("{meta}\n{message}\n"),
    );
    assert_eq!(sandbox.afterrun(&["sessions", "--json"]).json()["sessions"], json!([]));
    let run = Run::of(sandbox.program(&["sessions", "--json"]).env("CODEX_HOME", sandbox.path("moved")));
    assert_eq!(run.json()["sessions"][0]["id"], id);
}

#[test]
fn damage_is_counted_and_an_unknown_format_names_the_version() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.jsonl", Transcript::new("/work/shop").text() + "{\"type\":\"us");
    assert_eq!(sandbox.afterrun(&["sessions", "cut.jsonl", "--json"]).exits(0).json()["damaged_lines"], 1);
    let record = json!({"type": "turn", "uuid": "1", "sessionId": "s", "isSidechain": false, "version": "9.0.1"});
    sandbox.write("new.jsonl", record.to_string());
    sandbox.afterrun(&["sessions", "new.jsonl"]).exits(3).shows("Claude Code 9.0.1");
}

#[test]
fn a_background_result_is_read_only_from_the_clients_own_folder() {
    let sandbox = Sandbox::new();
    for (folder, exit_code) in [("tmp/claude-1", json!(7)), ("home/claude-1", json!(null))] {
        let file = sandbox.write(format!("{folder}/tasks/b1.output"), "no\n[exited with code 7]\n");
        let notice =
            format!("Command running in background with ID: b1. Output is being written to: {}", file.display());
        sandbox.write("s.jsonl", Transcript::new("/work/shop").shell("make", &notice, 0).text());
        assert_eq!(sandbox.afterrun(&["sessions", "s.jsonl", "--json"]).json()["commands"][0]["exit_code"], exit_code);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe among files")]
fn a_pipe_is_refused_and_not_waited_for() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command("mkfifo").arg("pipe.jsonl")).exits(0);
    sandbox.afterrun(&["sessions", "pipe.jsonl"]).exits(2).shows("not a regular file");
}
