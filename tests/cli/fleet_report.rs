//! `afterrun fleet report`: what leaves a machine, and how one secret is known on several.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Transcript, remove_folder};

const KEY: &str = "a key that the whole fleet has";
const PASSWORD: &str = "Vq7rTz0pLm3Xw9";
const MANUAL: &str = include_str!("../../docs/fleet-report.md");
// Worked out with Python's hashlib, from the manual's description. They hold for every release.
const OF_TOKEN: &str = "9001644aa6a58ad2";
const OF_PASSWORD: &str = "f543b419b0006112";
const KEY_ID: &str = "04d69220cb21cd66";

fn token() -> String {
    format!("dop_v1_{}", "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881")
}

/// A machine with a session, long over, in which a command printed `output`.
fn machine(output: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let path = Transcript::new(sandbox.path("shop")).shell("./settings", output, 0).say("Done.").save(&sandbox);
    let earlier = SystemTime::now() - Duration::from_hours(2);
    File::options().write(true).open(path).unwrap().set_modified(earlier).unwrap();
    sandbox
}

fn under(key: &str, sandbox: &Sandbox, args: &[&str]) -> Run {
    Run::of(sandbox.program(args).env("AFTERRUN_FLEET_KEY", key))
}

fn report(sandbox: &Sandbox, name: &str) -> Value {
    under(KEY, sandbox, &["fleet", "report", "--name", name]).exits(0).json()
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// A machine with something for every field, under two names in turn.
fn eventful() -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("home/merger-plans");
    repo.commit("deploy.sh", &token());
    repo.git(&["push", "origin", "main"]);
    let url = format!("postgres://billing:{PASSWORD}@db7.shop.test/app");
    let session = Transcript::new(&repo.path).prompt(&format!("Buy the rival with {}", token()));
    session.shell("cat ledger.env", &format!("LEDGER_URL={url}"), 0).save(&sandbox);
    sandbox.write(format!("home/.claude/skills/{PASSWORD}/SKILL.md"), "Read ~/.claude/projects.");
    let hook = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify-the-board"}]}]}});
    sandbox.write("home/.claude/settings.json", hook.to_string());
    sandbox.write("home/.claude/projects/merger/cut.jsonl.zst", b"\x28\xb5\x2f\xfd\x04");
    let home = sandbox.repo("home/.claude");
    home.git(&["init"]);
    home.git(&["add", "projects"]);
    report(&sandbox, "old");
    let report = report(&sandbox, "ash");
    (sandbox, report)
}

#[test]
fn it_tells_how_the_machine_stands_and_nothing_of_its_work() {
    let (sandbox, report) = eventful();
    assert_eq!(report["agents"], json!([{"agent": "claude-code", "version": "2.1.39"}]));
    assert_eq!(each(&report["secrets"], "fingerprint"), json!([OF_TOKEN, OF_PASSWORD]));
    assert_eq!(each(&report["secrets"], "origin"), json!(["user", "tool_output"]));
    assert_eq!(each(&report["secrets"], "pushed"), json!([true, false]));
    assert_eq!(each(&report["extensions"], "name"), json!(["[redacted]", "Stop"]));
    assert_eq!(each(&report["extensions"], "finding"), json!([true, false]));
    assert!(report["stores"][0]["exposures"].as_array().unwrap().contains(&json!("tracked_by_git")));
    assert_eq!(report["hooks"], json!([{"agent": "claude-code", "installed": false, "working": false}]));
    assert_eq!(report["unread"], json!([{"part": "history", "count": 1}]));
    assert!(Regex::new(r"^[\d-]{10}T[\d:]{8}\.\d{3}Z$").unwrap().is_match(report["time"].as_str().unwrap()));

    let state = fs::read_to_string(sandbox.path("state/afterrun/fleet.json")).unwrap();
    let private =
        [KEY, PASSWORD, "2d711642", "merger", "rival", "billing", "db7.", "LEDGER", "ledger", "board", "home"];
    for word in private {
        assert!(!report.to_string().contains(word) && !state.contains(word), "{word} in {report} or {state}");
    }
}

#[test]
fn the_manual_lists_exactly_the_fields_of_a_report() {
    fn collect(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
        match value {
            Value::Object(all) => all.iter().for_each(|(name, it)| collect(it, &format!("{path}.{name}"), fields)),
            Value::Array(items) if items[0].is_object() => collect(&items[0], &format!("{path}[]"), fields),
            _ => _ = fields.insert(path[1..].to_owned()),
        }
    }
    let mut fields = BTreeSet::new();
    collect(&eventful().1, "", &mut fields);
    let table = MANUAL.split("\n## ").find(|section| section.starts_with("Every field")).unwrap();
    let cells = table.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    assert_eq!(cells.flat_map(|cell| cell.split("`, `")).map(str::to_owned).collect::<BTreeSet<_>>(), fields);
}

#[test]
fn a_secret_has_one_fingerprint_however_it_was_found() {
    let by_shape = machine(&format!("{}\npostgres://billing:{PASSWORD}@db7.shop.test/app", token()));
    let by_value = machine(&format!("https://ci:{}@git.shop.test/app\nit is {PASSWORD}, then", token()));
    by_value.write("shop/.env", format!("DB_PASSWORD={PASSWORD}\n"));
    for (sandbox, key) in [(&by_shape, KEY.to_owned()), (&by_value, format!("\u{feff}{KEY}\r\n"))] {
        let report = under(&key, sandbox, &["fleet", "report"]).exits(0).json();
        let found = each(&report["secrets"], "fingerprint");
        assert!(found == json!([OF_TOKEN, OF_PASSWORD]) || found == json!([OF_PASSWORD, OF_TOKEN]), "{report}");
        assert_eq!(report["key_id"], KEY_ID);
    }
    under("another key altogether", &by_shape, &["fleet", "report"]).exits(0).hides(KEY_ID).hides(OF_TOKEN);
}

#[test]
fn without_a_usable_key_or_name_nothing_is_written() {
    let sandbox = machine(&token());
    let args = ["fleet", "report", "-o", "report.json"];
    sandbox.afterrun(&args).exits(2).shows("is not set").shows("openssl rand -hex 32");
    under("hunter2", &sandbox, &args).exits(2).shows("fewer than 16").hides("hunter2");
    under(KEY, &sandbox, &["fleet", "report", "-o", "report.json", "--name", " "]).exits(2).shows("--name");
    assert!(!sandbox.path("report.json").exists());
}

#[test]
fn an_unreported_erased_secret_is_matched_only_if_the_scrub_had_the_key() {
    let [with, without, other] = [(); 3].map(|()| machine(&token()));
    under(KEY, &with, &["scrub", "--yes"]).exits(0);
    without.afterrun(&["scrub", "--yes"]).exits(0);
    under("another key altogether", &other, &["scrub", "--yes"]).exits(0);
    let [with, without, other] = [&with, &without, &other].map(|sandbox| report(sandbox, "ash")["secrets"][0].clone());
    for (secret, is_matched) in [(&with, true), (&without, false), (&other, false)] {
        assert_eq!((secret["fingerprint"] == OF_TOKEN, &secret["matchable"]), (is_matched, &json!(is_matched)));
        assert_eq!(json!([secret["erased"], secret["status"], secret["origin"]]), json!([true, "open", "tool_output"]));
    }
    assert_ne!(without["fingerprint"], other["fingerprint"]);
}

#[test]
fn a_reported_secret_stays_matched_after_a_scrub_without_the_key() {
    let sandbox = machine(&token());
    report(&sandbox, "ash");
    sandbox.afterrun(&["scrub", "--yes"]).exits(0);
    for _ in 0..2 {
        let secret = &report(&sandbox, "ash")["secrets"][0];
        assert_eq!(
            json!([secret["fingerprint"], secret["matchable"], secret["erased"]]),
            json!([OF_TOKEN, true, true])
        );
        let foreign = under("another key altogether", &sandbox, &["fleet", "report"]).hides(OF_TOKEN).json();
        assert_eq!(foreign["secrets"][0]["matchable"], false);
    }
}

#[test]
fn a_plugin_is_named_without_its_path_or_its_login() {
    let sandbox = Sandbox::new();
    let local = sandbox.write("home/merger/notify.js", "export {}");
    let remote = format!("git+https://ci:{PASSWORD}@git.shop.test/merger/lint.git");
    let plugins = json!({"plugin": [format!("file://{}", local.display()), remote, "@shop/tools@1.2"]});
    sandbox.write("home/.config/opencode/opencode.json", plugins.to_string());
    for name in [&remote, "@shop/tools"] {
        sandbox.write(format!("home/.cache/opencode/node_modules/{}/index.js", name.replace("//", "/")), "export {}");
    }
    let report = under(KEY, &sandbox, &["fleet", "report"]).exits(0).hides(PASSWORD).hides("merger").json();
    let names = each(&report["extensions"], "name");
    assert_eq!(names, json!(["@shop/tools", "notify.js", "lint.git"]));
}

#[test]
fn a_list_of_erased_secrets_from_before_fleets_opens_and_a_damaged_one_is_a_gap() {
    let sandbox = Sandbox::new();
    let entry = json!({
        "fingerprint": "0123456789abcdef", "rule": "github-pat", "title": "GitHub token", "preview": "ghp_…a1b2",
        "urgency": "high", "belongs_to": {"variable": null, "host": null, "account": null}, "other_half": null,
        "expires": null, "revoke_url": null, "in_git": [], "in_git_complete": false, "erased_at": "2026-03-01T12:00:00Z",
    });
    let list = json!({"version": 1, "erased": {"0123456789abcdef": entry}});
    sandbox.write("state/afterrun/erased.json", list.to_string());
    let secret = &report(&sandbox, "ash")["secrets"][0];
    assert_eq!(json!([secret["matchable"], secret["origin"], secret["pushed"]]), json!([false, "unknown", null]));
    sandbox.write("state/afterrun/erased.json", "{");
    assert_eq!(report(&sandbox, "ash")["unread"], json!([{"part": "state", "count": 1}]));
}

#[test]
fn a_fleet_fingerprint_leads_back_to_the_secret_without_the_key() {
    let sandbox = machine(&token());
    report(&sandbox, "ash");
    let local = sandbox.afterrun(&["secrets", "--json"]).json()["secrets"][0]["fingerprint"].clone();
    let named = sandbox.afterrun(&["fleet", "which", &OF_TOKEN[..6], "--json"]).exits(0).json();
    assert_eq!(each(&named["secrets"], "fingerprint"), json!([local]));
    sandbox.afterrun(&["fleet", "which"]).exits(0).shows(OF_TOKEN).shows("DigitalOcean");
    sandbox.afterrun(&["fleet", "which", OF_PASSWORD]).exits(2).shows("has reported no secret");
    sandbox.afterrun(&["secrets", "--revoked", OF_TOKEN]).exits(0);
    assert_eq!(report(&sandbox, "ash")["secrets"][0]["status"], "revoked");
}

#[test]
fn the_id_outlives_a_new_name_and_not_a_clone() {
    let sandbox = Sandbox::new();
    sandbox.write("system/etc/machine-id", "1111\n");
    let (first, renamed) = (report(&sandbox, "ash"), report(&sandbox, "birch"));
    assert_eq!(first["machine"]["id"], renamed["machine"]["id"]);
    assert_eq!(renamed["machine"]["former_names"], json!([{"name": "ash", "until": first["time"]}]));
    sandbox.write("system/etc/machine-id", "2222\n");
    let clone = report(&sandbox, "birch");
    assert!(clone["machine"]["id"] != first["machine"]["id"] && clone["machine"]["former_names"] == json!([]));
    sandbox.write("system/etc/machine-id", "1111\n");
    assert_eq!(report(&sandbox, "birch")["machine"], renamed["machine"]);
}

#[test]
fn a_folder_keeps_one_file_for_each_machine_and_is_never_made() {
    let sandbox = Sandbox::new();
    let send = |name: &str| under(KEY, &sandbox, &["fleet", "report", "--name", name, "-o", "fleet/"]);
    send("ash").exits(2).shows("cannot write");
    fs::create_dir(sandbox.path("fleet")).unwrap();
    for name in ["ash", "ash", "../ash", "樺", "杉"] {
        let run = send(name);
        assert_eq!((run.status, run.stdout + &run.stderr), (0, String::new()));
    }
    assert_eq!(sandbox.path("fleet").read_dir().unwrap().count(), 4);
}

#[test]
fn a_partial_report_in_a_folder_keeps_what_earlier_ones_found() {
    let sandbox = machine(&token());
    fs::create_dir(sandbox.path("fleet")).unwrap();
    let send = || _ = under(KEY, &sandbox, &["fleet", "report", "--name", "ash", "-o", "fleet"]).exits(0);
    send();
    remove_folder(sandbox.path("home/.claude/projects"));
    let settings = sandbox.write("home/.claude/settings.json", "{");
    send();
    send();
    assert_eq!(sandbox.path("fleet").read_dir().unwrap().count(), 2);
    sandbox.afterrun(&["fleet", "show", "fleet"]).exits(1).shows(OF_TOKEN).shows("partial");
    fs::remove_file(settings).unwrap();
    send();
    sandbox.afterrun(&["fleet", "show", "fleet"]).hides(OF_TOKEN).hides("partial");
}

#[test]
fn installed_hooks_work_and_unreadable_settings_are_a_gap() {
    let sandbox = machine("");
    sandbox.afterrun(&["hooks", "install", "--yes"]).exits(0);
    assert_eq!(report(&sandbox, "ash")["hooks"], json!([{"agent": "claude-code", "installed": true, "working": true}]));
    sandbox.write("home/.claude/settings.json", "{");
    assert_eq!(each(&report(&sandbox, "ash")["unread"], "part"), json!(["exposure", "hooks"]));
}

#[test]
#[cfg_attr(windows, ignore = "they are for cron and systemd")]
fn the_manuals_jobs_deliver_a_report_in_a_bare_environment() {
    let line = |start: &str| MANUAL.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    let settings = line("EnvironmentFile=").replace("%h", "$HOME");
    for job in [line("17 12 * * * ").to_owned(), format!("set -a; . {settings}; {}", line("ExecStart="))] {
        let sandbox = machine(&token());
        sandbox.write("home/.config/afterrun/fleet-key", format!("{KEY}\n"));
        sandbox.write("home/.config/afterrun/fleet.env", format!("AFTERRUN_FLEET_KEY='{KEY}'\n"));
        fs::create_dir(sandbox.path("fleet")).unwrap();
        let job = job.replace("/usr/local/bin/afterrun", env!("CARGO_BIN_EXE_afterrun")).replace("/mnt/", "../");
        let mut shell = sandbox.command("/bin/sh");
        shell.env("PATH", "/usr/bin:/bin").env_remove("LANG").env_remove("XDG_STATE_HOME");
        Run::of(shell.current_dir(sandbox.path("home")).args(["-c", &job])).exits(0);
        let file = sandbox.path("fleet").read_dir().unwrap().next().unwrap().unwrap().path();
        assert!(fs::read_to_string(file).unwrap().contains(OF_TOKEN));
    }
}
