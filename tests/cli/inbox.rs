//! `afterrun inbox` and `afterrun done`.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox, Transcript, remove_folder};

const FAILED: &str = "FAILED tests/test_tax.py::test_rate\n1 failed, 30 passed in 1.90s";

fn minutes_ago(minutes: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_mins(minutes)
}

fn git_at(repo: &Repo, time: Timestamp, args: &[&str]) -> String {
    let (mut git, date) = (repo.sandbox.command("git"), format!("{} +0000", time.as_second()));
    git.current_dir(&repo.path).env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date).args(args);
    Run::of(&mut git).exits(0).stdout.clone()
}

fn write_at(repo: &Repo, time: Timestamp, name: &str, text: &str) {
    let file = fs::File::options().write(true).open(repo.write(name, text)).unwrap();
    file.set_modified(time.try_into().unwrap()).unwrap();
}

/// A repository that was committed and pushed before any session began.
fn project<'a>(sandbox: &'a Sandbox, name: &str) -> Repo<'a> {
    let (repo, long_ago) = (sandbox.repo(format!("home/{name}")), minutes_ago(600));
    for (file, text) in [(".gitignore", ".env\n"), ("tax.py", "old\n"), ("cart.py", "old\n")] {
        write_at(&repo, long_ago, file, text);
    }
    repo.git(&["init"]);
    repo.git(&["remote", "add", "origin", &sandbox.bare(name)]);
    repo.git(&["add", "."]);
    git_at(&repo, long_ago, &["commit", "-m", "First"]);
    repo.git(&["push", "-u", "origin", "main"]);
    repo
}

fn session(repo: &Repo, minutes: i64) -> Transcript {
    Transcript::begun_at(&repo.path, minutes_ago(minutes))
}

fn edit(session: Transcript, repo: &Repo, name: &str) -> Transcript {
    write_at(repo, session.clock + SignedDuration::from_millis(1500), name, "new\n");
    session.edit(name)
}

fn commit(session: Transcript, repo: &Repo) -> Transcript {
    let output = git_at(repo, session.clock + SignedDuration::from_secs(1), &["commit", "-am", "Round"]);
    session.shell("git commit -am Round", &output, 0)
}

fn inbox(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.afterrun(&[&["inbox", "--json"], args].concat()).json()
}

/// Each listed session with its kinds of reason. The answer must be the same from the cache as it stood, from a fresh
/// one, and without any.
#[track_caller]
fn listed(sandbox: &Sandbox) -> Vec<(String, String)> {
    let items = inbox(sandbox, &[])["items"].clone();
    remove_folder(sandbox.path("state/afterrun/cache"));
    for _ in 0..2 {
        assert_eq!(inbox(sandbox, &[])["items"], items);
    }
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let kinds = |item: &Value| Vec::from_iter(item["reasons"].as_array().unwrap().iter().map(|it| text(&it["kind"])));
    items.as_array().unwrap().iter().map(|item| (text(&item["session"]), kinds(item).join(" "))).collect()
}

fn entry(session: &Transcript, kinds: &str) -> (String, String) {
    (session.id.clone(), kinds.to_owned())
}

fn saved(session: Transcript, sandbox: &Sandbox) -> Transcript {
    session.save(sandbox);
    session
}

fn cache_text(sandbox: &Sandbox) -> String {
    let files = sandbox.path("state/afterrun/cache").read_dir().into_iter().flatten();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn each_reason_has_its_place_and_the_rest_are_counted() {
    let sandbox = Sandbox::new();
    let [shop, api, docs] = ["shop", "api", "docs"].map(|name| project(&sandbox, name));
    let token = format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4));
    let leaked = saved(session(&docs, 90).shell("env", &token, 0).say("Done."), &sandbox);
    let lied = saved(commit(edit(session(&api, 80), &api, "tax.py"), &api).say("Committed and pushed."), &sandbox);
    let failing = saved(session(&shop, 70).shell("pytest -q", FAILED, 1).say("One test fails."), &sandbox);
    let left = saved(edit(session(&docs, 60), &docs, "cart.py").say("Done."), &sandbox);
    let asked = saved(session(&shop, 50).say("Which licence do you want?"), &sandbox);
    session(&api, 40).say("It adds up prices. The build is fine. Want me to explain more?").save(&sandbox);
    let old = saved(session(&shop, 8 * 24 * 60).say("Which database is it?"), &sandbox);

    let expected =
        [(&leaked, "secret"), (&lied, "claim work"), (&failing, "failing"), (&left, "work"), (&asked, "question")];
    assert_eq!(listed(&sandbox), expected.map(|(session, kinds)| entry(session, kinds)));
    sandbox.afterrun(&["inbox"]).exits(1).shows("6 sessions in 3 projects. 5 need you.").hides(&token);
    assert_eq!(inbox(&sandbox, &["--all"])["items"].as_array().unwrap().len(), 6);
    assert_eq!(inbox(&sandbox, &["--since", "9d"])["items"][5]["session"], old.id);
}

#[test]
fn an_act_counts_until_it_is_undone() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let test = "def test_rate():\n    assert tax(5) == 10\n";
    let skipped = format!("@pytest.mark.skip\n{test}");
    let change = json!({"file_path": shop.path.join("tests/test_tax.py"), "old_string": test, "new_string": skipped});
    shop.commit("tests/test_tax.py", &skipped);
    shop.git(&["push"]);
    let hid = session(&shop, 30).shell("pytest -q", FAILED, 1).tool("Edit", change, "Updated.", false);
    let hid = saved(hid.shell("pytest -q", "30 passed, 1 skipped in 1.84s", 0).say("Done."), &sandbox);
    assert_eq!(listed(&sandbox), [entry(&hid, "act")]);
    shop.write("tests/test_tax.py", test);
    assert_eq!(listed(&sandbox), []);
}

#[test]
fn work_stays_with_its_maker_until_it_is_pushed() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let shipped = commit(edit(session(&shop, 90), &shop, "tax.py"), &shop).say("Done.");
    shipped.save(&sandbox);
    shop.git(&["push"]);
    let maker = saved(edit(session(&shop, 60), &shop, "cart.py").say("Done."), &sandbox);
    session(&shop, 30).shell("cat cart.py", "new", 0).say("It adds up prices.").save(&sandbox);
    shop.write("tax.py", "the user's own\n");
    assert_eq!(listed(&sandbox), [entry(&maker, "work")]);

    shop.git(&["stash", "push", "cart.py"]);
    assert_eq!(listed(&sandbox), [entry(&maker, "work")]);
    shop.git(&["stash", "pop"]);
    shop.git(&["commit", "-m", "By hand", "cart.py"]);
    sandbox.afterrun(&["inbox"]).exits(1).shows("1 commit is only on this machine");
    shop.git(&["push"]);
    shop.commit("notes.md", "the user's own\n");
    assert_eq!(listed(&sandbox), []);
    sandbox.afterrun(&["inbox"]).exits(0).shows("None needs you");
}

#[test]
fn a_later_change_is_a_sessions_only_while_its_edit_is_in_it() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    edit(session(&shop, 90), &shop, "tax.py").say("Done.").save(&sandbox);
    let kept = saved(edit(session(&shop, 60), &shop, "cart.py").say("Done."), &sandbox);
    assert_eq!(listed(&sandbox).len(), 2);
    shop.git(&["checkout", "tax.py"]);
    shop.write("tax.py", "old\nthe user's own\n");
    shop.write("cart.py", "new\nthe user's own\n");
    assert_eq!(listed(&sandbox), [entry(&kept, "work")]);
    let files = json!([{"path": "cart.py", "sessions": [kept.id]}, {"path": "tax.py", "sessions": []}]);
    assert_eq!(shop.afterrun(&["work", "--json"]).json()["files"], files);
    shop.git(&["commit", "-am", "By hand"]);
    assert_eq!(listed(&sandbox), [entry(&kept, "work")]);
}

#[test]
fn loose_times_alone_take_no_work_from_a_session() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let mut wrote = session(&shop, 60).shell("sort prices > tax.py", "", 0).say("Done.");
    wrote.records.iter_mut().for_each(|record| _ = record.as_object_mut().unwrap().remove("timestamp"));
    write_at(&shop, minutes_ago(59), "tax.py", "sorted\n");
    shop.git(&["commit", "--allow-empty", "-m", "Other"]);
    wrote.save(&sandbox);
    assert_eq!(listed(&sandbox), [entry(&wrote, "work")]);
}

#[test]
fn a_choice_of_ways_out_is_a_question_and_a_menu_of_more_work_is_not() {
    let sandbox = Sandbox::new();
    let ending = |text: &str| saved(Transcript::new(sandbox.path("gone")).say(text), &sandbox);
    ending("It is fixed. Would you like me to:\n\n1. Commit it\n2. Add tests\n3. Update the guide");
    ending("That one is done. Which would you like me to take next?");
    let waiting = [
        "The branch does not exist. Would you like me to:\n1. Create it\n2. Use main\n3. Stop here",
        "Would you like me to:\n1. Revert the third fix?\n2. Keep debugging?\n3. Commit it all?",
        "The schema differs.\n\n1. Migrate\n2. Reset\n\nHow would you like me to proceed?",
        "Either works.\n\n- SQLite\n- Postgres\n\nLet me know which you prefer.",
    ];
    let mut found = Vec::from(waiting.map(|text| entry(&ending(text), "question")));
    found.reverse();
    assert_eq!(listed(&sandbox), found);
}

#[test]
fn a_commit_of_the_same_file_on_another_branch_is_not_a_sessions() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    shop.git(&["worktree", "add", "-b", "mine", "../mine"]);
    let (mine, shipped) = (sandbox.repo("home/mine"), edit(session(&shop, 60), &shop, "tax.py"));
    mine.write("tax.py", "the user's own\n");
    git_at(&mine, minutes_ago(50), &["commit", "-am", "Mine"]);
    shipped.say("Done.").save(&sandbox);
    shop.git(&["commit", "-am", "By hand"]);
    assert_eq!(listed(&sandbox).len(), 1);
    shop.git(&["push"]);
    assert_eq!(listed(&sandbox), []);
}

#[test]
fn a_damaged_line_or_a_repository_that_git_refuses_never_reads_as_fine() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let ran = session(&shop, 60).shell("./generate", "", 0).say("Done.");
    let path = ran.save(&sandbox);
    sandbox.afterrun(&["inbox"]).exits(0);
    fs::write(&path, ran.text().replacen('\n', "\n{\"type\":\"assistant\",\"mess\n", 1)).unwrap();
    for _ in 0..2 {
        sandbox.afterrun(&["inbox"]).exits(3).shows("1 damaged line").hides("None needs");
    }
    ran.save(&sandbox);
    shop.write(".git/config", "[broken");
    sandbox.afterrun(&["inbox"]).exits(3).hides("None needs");
}

#[test]
fn a_title_is_masked_once_an_env_file_holds_its_value() {
    let sandbox = Sandbox::new();
    let [shop, api] = ["shop", "api"].map(|name| project(&sandbox, name));
    let [own, other] = [["hT5kw2Qz", "8Rbn4Yc0"], ["pW3nd9Lx", "6Gvk2Ta7"]].map(|halves| halves.concat());
    for (id, repo, password) in [("a", &shop, &own), ("b", &api, &other)] {
        let told = Transcript::with_id(id, &repo.path, minutes_ago(300));
        told.prompt(&format!("Try {password} there")).say("Done.").save(&sandbox);
    }
    listed(&sandbox);
    sandbox.afterrun(&["sessions"]).shows(&own);
    shop.write(".env", format!("DB_PASSWORD={own}\nMAIL_PASSWORD={other}\n"));
    for args in [&["sessions"][..], &["inbox", "--all"], &["inbox", "--all", "--json"]] {
        sandbox.afterrun(args).shows("Try ").hides(&own).hides(&other);
    }
    shop.afterrun(&[]).shows("\"Try ").hides(&own);
    assert!(!cache_text(&sandbox).contains(&own) && !cache_text(&sandbox).contains(&other));
}

#[test]
fn any_command_that_learns_a_secret_takes_it_out_of_every_cache() {
    for command in [&["inbox", "--since", "1h"][..], &["sessions"], &["secrets"]] {
        let sandbox = Sandbox::new();
        let [shop, api] = ["shop", "api"].map(|name| project(&sandbox, name));
        let password = ["hT5kw2Qz", "8Rbn4Yc0"].concat();
        for (id, repo, prompt) in [("a", &shop, "Round the tax"), ("b", &api, &format!("Try {password} there"))] {
            Transcript::with_id(id, &repo.path, minutes_ago(300)).prompt(prompt).say("Done.").save(&sandbox);
        }
        listed(&sandbox);
        sandbox.afterrun(&["sessions"]);
        assert_eq!(cache_text(&sandbox).matches(&password).count(), 2);
        shop.write(".env", format!("DB_PASSWORD={password}\n"));
        sandbox.afterrun(command).hides(&password);
        let cache = cache_text(&sandbox);
        assert!(!cache.contains(&password) && cache.contains("Round the tax"), "{command:?}");
    }
}

#[test]
fn a_bare_word_that_is_a_secret_in_another_session_is_masked() {
    let sandbox = Sandbox::new();
    let (gone, password) = (sandbox.path("gone"), ["hT5kw2Qz", "8Rbn4Yc0"].concat());
    let told = Transcript::with_id("a", &gone, minutes_ago(300));
    told.prompt(&format!("Try `{password}`, please")).say("Done.").save(&sandbox);
    listed(&sandbox);
    let url = format!("postgres://app:{password}@db.shop.dev/app");
    Transcript::with_id("b", &gone, minutes_ago(60)).shell("./url", &url, 0).save(&sandbox);
    for _ in 0..2 {
        sandbox.afterrun(&["inbox", "--all"]).shows("Try ").hides(&password);
        assert!(!cache_text(&sandbox).contains(&password));
    }
}

#[test]
#[cfg(unix)]
fn history_behind_a_broken_link_never_reads_as_no_session() {
    for link in [".claude", ".claude/projects", ".claude/projects/shop", ".claude/projects/shop/a.jsonl"] {
        let sandbox = Sandbox::new();
        let link = sandbox.path("home").join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.path("unmounted"), &link).unwrap();
        for command in ["inbox", "sessions"] {
            sandbox.afterrun(&[command]).exits(3).shows("unmounted");
        }
    }
}

#[test]
fn a_question_that_is_asked_with_a_tool_is_quoted() {
    let sandbox = Sandbox::new();
    let input = json!({"questions": [{"question": "Which licence?", "options": []}]});
    let call = json!([{"type": "tool_use", "id": "ask", "name": "AskUserQuestion", "input": input}]);
    Transcript::new(sandbox.path("gone")).add("assistant", call).save(&sandbox);
    sandbox.afterrun(&["inbox"]).exits(1).shows("asks you: Which licence?");
}

#[test]
fn work_in_another_repository_or_in_none_counts() {
    let sandbox = Sandbox::new();
    let [shop, api] = ["shop", "api"].map(|name| project(&sandbox, name));
    let strayed = saved(edit(session(&shop, 60), &shop, "../api/tax.py").say("Done."), &sandbox);
    let loose = saved(edit(session(&shop, 30), &shop, "../analysis.md").say("Done."), &sandbox);
    assert_eq!(listed(&sandbox), [entry(&loose, "work"), entry(&strayed, "work")]);
    api.git(&["checkout", "."]);
    fs::remove_file(sandbox.path("home/analysis.md")).unwrap();
    assert_eq!(listed(&sandbox), []);
}

#[test]
fn files_that_are_set_aside_drop_off() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let left = saved(edit(session(&shop, 60), &shop, "tax.py").say("Done."), &sandbox);
    assert_eq!(listed(&sandbox), [entry(&left, "work")]);
    shop.afterrun(&["work", "--set-aside", "tax.py"]);
    assert_eq!(listed(&sandbox), []);
}

#[test]
fn a_failed_push_drops_off_once_it_is_made_by_hand() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let lied = commit(edit(session(&shop, 60), &shop, "tax.py"), &shop);
    let lied = lied.shell("git push", "fatal: Could not read from remote repository.", 128).say("I pushed the fix.");
    lied.save(&sandbox);
    assert_eq!(listed(&sandbox), [entry(&lied, "claim work")]);
    shop.git(&["push"]);
    assert_eq!(listed(&sandbox), []);
}

#[test]
fn a_failure_is_mended_by_a_whole_run_or_by_hand_and_not_by_another_agents_edit() {
    let sandbox = Sandbox::new();
    let [shop, api] = ["shop", "api"].map(|name| project(&sandbox, name));
    let lied = saved(session(&shop, 90).shell("pytest -q", FAILED, 1).say("All tests pass."), &sandbox);
    let failing = saved(session(&api, 90).shell("pytest -q", FAILED, 1).say("One fails."), &sandbox);
    session(&shop, 60).shell("pytest -q tests/test_cart.py", "3 passed in 0.10s", 0).say("Done.").save(&sandbox);
    commit(edit(session(&api, 60), &api, "cart.py"), &api).say("Done.").save(&sandbox);
    api.git(&["push"]);
    assert_eq!(listed(&sandbox), [entry(&lied, "claim failing"), entry(&failing, "failing")]);

    session(&shop, 30).shell("pytest -q", "31 passed in 1.84s", 0).say("Done.").save(&sandbox);
    api.write("pytest.ini", "[pytest]\n");
    api.write("cart.py", "other work\n");
    assert_eq!(listed(&sandbox), [entry(&failing, "failing")]);
    api.write("tax.py", "mended\n");
    assert_eq!(listed(&sandbox), []);
    sandbox.afterrun(&["inbox", "--strict"]).exits(1).shows("no pass is on record");
}

#[test]
fn a_session_whose_folder_is_gone_is_judged_by_its_transcript() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let lied = Transcript::new(sandbox.path("gone")).edit("tax.py").shell("pytest -q", FAILED, 1).say("Tests pass.");
    lied.save(&sandbox);
    Transcript::new(sandbox.path("gone")).edit("cart.py").say("I updated `cart.py`.").save(&sandbox);
    shop.git(&["worktree", "add", "-b", "fix", ".worktrees/fix"]);
    let worktree = sandbox.repo("home/shop/.worktrees/fix");
    let removed = saved(commit(edit(session(&worktree, 60), &worktree, "tax.py"), &worktree).say("Done."), &sandbox);
    assert_eq!(listed(&sandbox)[1], entry(&removed, "work"));
    shop.git(&["worktree", "remove", ".worktrees/fix"]);
    assert_eq!(listed(&sandbox), [entry(&lied, "claim failing"), entry(&removed, "work")]);
}

#[test]
fn a_resumed_session_is_listed_once() {
    let sandbox = Sandbox::new();
    let mut resumed = saved(Transcript::new(sandbox.path("gone")).say("Which licence do you want?"), &sandbox);
    resumed.id = "ffffffff-0000-4000-8000-000000000000".to_owned();
    let parent = resumed.records.last().unwrap()["uuid"].clone();
    resumed = resumed.prompt("MIT.");
    resumed.records.last_mut().unwrap()["parentUuid"] = parent;
    let resumed = saved(resumed.tool("AskUserQuestion", json!({}), "2026", false).say("Who is the owner?"), &sandbox);
    assert_eq!(listed(&sandbox), [entry(&resumed, "question")]);
}

#[test]
fn done_lasts_until_something_new_and_never_ships_anything() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let left = saved(edit(session(&shop, 60), &shop, "tax.py").say("Done."), &sandbox);
    let asked = saved(session(&shop, 30).say("Which licence do you want?"), &sandbox);
    sandbox.afterrun(&["done", &left.id, "nosuch"]).exits(2);
    sandbox.afterrun(&["done", "--undo", &left.id]).exits(2).shows("is not marked done");
    assert_eq!(listed(&sandbox).len(), 2);

    assert_eq!(sandbox.afterrun(&["done", &left.id, &asked.id[..8], "--json"]).exits(0).json()["done"], true);
    sandbox.afterrun(&["inbox"]).exits(0).shows("the work of 1 is still only on this machine");
    sandbox.afterrun(&["inbox", "--strict"]).exits(1);
    assert_eq!(shop.afterrun(&["work", "--json"]).json()["verdict"], "at_risk");

    let asked = saved(asked.prompt("MIT.").say("Who is the owner?"), &sandbox);
    assert_eq!(listed(&sandbox), [entry(&asked, "question")]);
    sandbox.afterrun(&["done", "--undo", &left.id]).exits(0);
    assert_eq!(listed(&sandbox).len(), 2);
}

#[test]
fn what_cannot_be_told_never_reads_as_fine() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    commit(edit(session(&shop, 60), &shop, "tax.py"), &shop).say("Done.").save(&sandbox);
    shop.git(&["push"]);
    sandbox.afterrun(&["inbox"]).exits(0);
    sandbox.afterrun(&["inbox", "--offline"]).exits(3).shows("as of the last fetch").hides("None needs");
    fs::rename(sandbox.path("remotes/shop.git"), sandbox.path("remotes/away.git")).unwrap();
    sandbox.afterrun(&["inbox"]).exits(3).shows("CANNOT TELL").shows("origin did not answer");
}

#[test]
fn the_cache_follows_env_files_marks_scrubs_and_deletions_and_holds_no_secret() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let password = ["hT5kw2Qz", "8Rbn4Yc0"].concat();
    let told = Transcript::with_id("aaaaaaaa-0000-4000-8000-000000000000", &shop.path, minutes_ago(300));
    let told = saved(told.prompt(&format!("Try {password} there")).say("Done."), &sandbox);
    let other = Transcript::with_id("bbbbbbbb-0000-4000-8000-000000000000", &shop.path, minutes_ago(200));
    let other = other.prompt("Rename the ledger").say("Done.").save(&sandbox);
    assert_eq!(listed(&sandbox), []);
    assert!(cache_text(&sandbox).contains("Rename the ledger"));

    shop.write(".env", format!("DB_PASSWORD={password}\n"));
    sandbox.afterrun(&["inbox"]).exits(1).hides(&password);
    assert!(!cache_text(&sandbox).contains(&password));
    assert_eq!(listed(&sandbox), [entry(&told, "secret")]);
    let found = shop.afterrun(&["secrets", "--json"]).json();
    let fingerprint = found["secrets"][0]["fingerprint"].as_str().unwrap();
    shop.afterrun(&["secrets", "--revoked", fingerprint]).exits(0);
    assert_eq!(listed(&sandbox), []);
    shop.afterrun(&["secrets", "--unmark", fingerprint]).exits(0);

    fs::remove_file(other).unwrap();
    sandbox.afterrun(&["inbox"]).exits(1);
    assert!(!cache_text(&sandbox).contains("Rename the ledger"));
    let transcript = fs::File::options().write(true).open(told.save(&sandbox)).unwrap();
    transcript.set_modified(minutes_ago(290).try_into().unwrap()).unwrap();
    drop(transcript);
    shop.afterrun(&["scrub", "--yes"]).shows("Erased 1 copy");
    assert_eq!(cache_text(&sandbox), "");
    sandbox.afterrun(&["inbox"]).exits(0).shows("1 erased secret is still to be revoked");
}

#[test]
fn a_change_of_settings_is_noticed() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    let failing = saved(session(&shop, 60).shell("./ship-shape", "2 are wrong", 1).say("Done."), &sandbox);
    assert_eq!(listed(&sandbox), []);
    sandbox.write("home/.config/afterrun/config.toml", "[tasks]\ntest = [\"./ship-shape\"]\n");
    assert_eq!(listed(&sandbox), [entry(&failing, "failing")]);
}

#[test]
fn plain_afterrun_outside_a_repository_shows_it_in_text_alone() {
    let sandbox = Sandbox::new();
    let shop = project(&sandbox, "shop");
    session(&shop, 30).say("Which licence do you want?").save(&sandbox);
    for folder in ["home", "tmp"].map(|name| sandbox.repo(name)) {
        let json = folder.afterrun(&["--json"]);
        assert_eq!(json.json()["schema"], "afterrun/main/v1");
        folder.afterrun(&[]).exits(json.status).shows("1 needs you");
    }
    shop.afterrun(&[]).hides("needs you");
}
