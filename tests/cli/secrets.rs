//! `afterrun secrets`, and secrets on the main screen.

use std::fs::File;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Transcript};

const BODY: &str = "4fQz8Lw2Xc7Rb1Vn9Kd3Hs6T";
/// Nothing but a `.env` file or the user can tell that this is a secret.
const SHAPELESS: &str = "Zq81vB7kLm3xPw9dTc5hRn2g";

fn stripe_key() -> String {
    ["sk", "live", BODY].join("_")
}

/// A session that prints a key, and then uses it.
fn leak(sandbox: &Sandbox) -> Transcript {
    let key = stripe_key();
    Transcript::new(sandbox.path("shop")).shell("cat config.txt", &format!("STRIPE_KEY={key}"), 0).shell(
        &format!("./charge {key}"),
        "ok",
        0,
    )
}

fn secrets(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let report = sandbox.afterrun(&[&["secrets", "--json"], args].concat()).json();
    report["secrets"].as_array().unwrap().clone()
}

#[test]
fn a_secret_is_one_entry_with_its_origin_and_copies_and_is_never_shown() {
    let sandbox = Sandbox::new();
    let transcript = leak(&sandbox).save(&sandbox);
    let [secret] = &secrets(&sandbox, &[])[..] else { panic!("not one secret") };
    assert_eq!(
        (&secret["origin"]["kind"], &secret["origin"]["command"]),
        (&json!("tool_output"), &json!("cat config.txt"))
    );
    let places = secret["places"].as_array().unwrap().iter().map(|it| json!([it["path"], it["line"], it["file_kind"]]));
    assert_eq!(Value::from_iter(places), json!([[transcript, 3, "transcript"], [transcript, 4, "transcript"]]));
    for format in ["text", "json", "markdown", "html", "sarif"] {
        let run = sandbox.afterrun(&["secrets", "--format", format]);
        run.exits(1).hides(&BODY[..12]).shows(secret["fingerprint"].as_str().unwrap()).shows("dashboard.stripe.com");
    }
}

#[test]
fn a_clean_result_is_no_proof_and_an_unread_file_is_not_clean() {
    let sandbox = Sandbox::new();
    sandbox.afterrun(&["secrets"]).exits(0).shows("no history was found");
    Transcript::new(sandbox.path("shop")).say("Done.").save(&sandbox);
    sandbox.afterrun(&["secrets"]).exits(0).shows("not proof");
    assert!(!sandbox.path("state").exists());
    sandbox.write("broken.jsonl.zst", b"\x28\xb5\x2f\xfd not a frame");
    sandbox.afterrun(&["secrets", "broken.jsonl.zst"]).exits(3).shows("CANNOT TELL");
    sandbox.afterrun(&["secrets", "absent"]).exits(2);
}

#[test]
fn env_values_are_needles_and_those_still_in_use_come_first() {
    let sandbox = Sandbox::new();
    let unused = SHAPELESS.chars().rev().collect::<String>();
    let env = sandbox.write("shop/.env.local", format!("PORT=8080\nDB_PASSWORD={SHAPELESS}\nAPI_TOKEN={unused}\n"));
    leak(&sandbox).shell(&format!("./connect 8080 {SHAPELESS}"), "ok", 0).save(&sandbox);
    let found = secrets(&sandbox, &[]);
    let path = found[0]["env"][0]["path"].as_str().unwrap();
    assert_eq!(std::path::Path::new(path), env);
    let expected = json!([[{"path": path, "line": 2, "name": "DB_PASSWORD"}], []]);
    assert_eq!(Value::from_iter(found.iter().map(|secret| secret["env"].clone())), expected);
    sandbox.afterrun(&["secrets"]).shows("1 still in a .env").shows("./connect 8080").hides(SHAPELESS);
    assert_eq!(secrets(&sandbox, &["--no-env"]).len(), 1);
    std::fs::rename(env, sandbox.path("shop/.env.example")).unwrap();
    assert_eq!(secrets(&sandbox, &[]).len(), 1);
}

#[test]
fn known_values_are_found_in_standard_input() {
    let sandbox = Sandbox::new();
    for known in [format!("\u{feff}{SHAPELESS}\r\nadmin\r\n"), format!("export A='{SHAPELESS}'\nB=admin")] {
        sandbox.write("known.txt", known);
        let mut command = sandbox.program(&["secrets", "-", "--known", "known.txt"]);
        let run = Run::with_input(&mut command, format!("admin typed {SHAPELESS}").as_bytes());
        run.exits(1).shows("1 SECRET FOUND").shows("to search for: line 2").hides(SHAPELESS);
    }
}

#[test]
fn agent_and_since_narrow_the_search() {
    let sandbox = Sandbox::new();
    let file = File::options().write(true).open(leak(&sandbox).save(&sandbox)).unwrap();
    file.set_modified((Timestamp::now() - SignedDuration::from_hours(72)).try_into().unwrap()).unwrap();
    let cases = [
        ("--agent=claude-code", 1),
        ("--agent=codex", 0),
        ("--agent=other", 2),
        ("--since=1w", 1),
        ("--since=36h", 0),
        ("--since=2020-01-31", 1),
        ("--since=9000-01-01", 2),
        ("--since=soon", 2),
    ];
    for (flag, status) in cases {
        sandbox.afterrun(&["secrets", flag]).exits(status);
    }
}

#[test]
fn a_marked_secret_stops_failing_until_it_is_unmarked() {
    let sandbox = Sandbox::new();
    leak(&sandbox).save(&sandbox);
    let fingerprint = secrets(&sandbox, &[])[0]["fingerprint"].as_str().unwrap().to_owned();
    for (flag, status) in [("--revoked", "revoked"), ("--not-a-secret", "not_a_secret")] {
        sandbox.afterrun(&["secrets"]).exits(1).shows(&format!("afterrun secrets {flag} {fingerprint}"));
        sandbox.afterrun(&["secrets", flag, &fingerprint]).exits(0).shows(&format!("--unmark {fingerprint}"));
        assert_eq!(sandbox.afterrun(&["secrets", "--json"]).exits(0).json()["secrets"][0]["status"], status);
        sandbox.afterrun(&["secrets", "--unmark", &fingerprint]).exits(0);
    }
    sandbox.afterrun(&["secrets", "--revoked", SHAPELESS]).exits(2).hides(SHAPELESS);
    sandbox.afterrun(&["secrets", "--revoked", &fingerprint, "--check-live"]).exits(2);
}

#[test]
fn a_state_folder_that_cannot_be_made_does_not_stop_the_search() {
    let sandbox = Sandbox::new();
    leak(&sandbox).save(&sandbox);
    sandbox.write("state", "a file");
    sandbox.afterrun(&["secrets"]).exits(1).shows("1 SECRET FOUND").shows("for this run only");
}

#[test]
fn a_gitleaks_file_applies_only_when_named() {
    let sandbox = Sandbox::new();
    leak(&sandbox).shell("./login acme.ab12cd", "ok", 0).save(&sandbox);
    let rules = "[[rules]]\nid = 'acme'\nregex = 'acme\\.(\\w{6})'\n[allowlist]\nregexes = ['^sk_']\ncommits = ['a']";
    sandbox.write(".gitleaks.toml", rules);
    let rules = |args| Value::from_iter(secrets(&sandbox, args).iter().map(|secret| secret["rule"] == "acme"));
    assert_eq!(rules(&[]), json!([false]));
    assert_eq!(rules(&["--gitleaks", ".gitleaks.toml"]), json!([true]));
    sandbox.afterrun(&["secrets", "--gitleaks", ".gitleaks.toml"]).shows("no commits to allow").hides("ab12cd");
}

#[test]
fn sarif_points_at_the_line_and_only_some_commands_offer_it() {
    let sandbox = Sandbox::new();
    sandbox.write("my logs/a.txt", format!("first\n{}\n", stripe_key()));
    let log = sandbox.afterrun(&["secrets", "my logs", "--format", "sarif"]).exits(1).json();
    let (run, secret) = (&log["runs"][0], &secrets(&sandbox, &["my logs"])[0]);
    let region = json!({"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 1});
    let place = json!({"artifactLocation": {"uri": "my%20logs/a.txt"}, "region": region});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(run["results"][0]["partialFingerprints"]["afterrun/v1"], secret["fingerprint"]);
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], secret["rule"]);
    sandbox.afterrun(&["sessions", "--format", "sarif"]).exits(2);

    Transcript::new(sandbox.path("shop")).shell("./keys \u{1b}c", &stripe_key(), 0).save(&sandbox);
    let log = sandbox.afterrun(&["secrets", "--format", "sarif"]).json();
    let message = log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.contains("./keys") && !message.contains('\u{1b}'), "{message:?}");
}

#[test]
fn the_main_screen_counts_this_sessions_secrets_and_masks_env_values() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    sandbox.write("shop/.git/info/exclude", ".env\n");
    sandbox.write("shop/.env", format!("STRIPE_KEY={}\nDB_PASSWORD={SHAPELESS}\n", stripe_key()));
    repo.git(&["switch", "-c", SHAPELESS]);
    Transcript::new(sandbox.path("other")).prompt(&format!("Use {SHAPELESS}")).save(&sandbox);
    leak(&sandbox).say("Done.").save(&sandbox);
    let screen = repo.afterrun(&[]);
    screen.exits(1).shows("1 secret is in its history").shows("2 copies; still in .env").shows("afterrun secrets");
    screen.hides(BODY).hides(SHAPELESS);
    assert_eq!(repo.afterrun(&["--json"]).json()["secrets"][0]["origin"]["kind"], "tool_output");
    sandbox.afterrun(&["demo"]).shows("Secrets in this session's history").shows("sk_live_…");
}
