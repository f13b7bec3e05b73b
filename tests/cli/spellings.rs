//! One path under several spellings, and several paths that a disk takes for one.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, Transcript, symlink};

const PASSED: &str = "4 passed in 0.10s";
const FAILED: &str = "1 failed, 3 passed in 0.10s";
const ON_WINDOWS: &str = r"Q:\Users\dev\shop";

fn verdict(sandbox: &Sandbox, session: Transcript, options: &[&str]) -> Value {
    let path = session.say("All tests pass.").save(sandbox);
    let args = [&["claims", "--json", "--session", path.to_str().unwrap()], options].concat();
    sandbox.afterrun(&args).json()["claims"][0]["verdict"].clone()
}

fn rerun_in(folder: &str, again: &str) -> Transcript {
    Transcript::new(folder).shell("pytest -q", FAILED, 1).shell(&format!("cd {again} && pytest -q"), PASSED, 0)
}

fn edited_after_a_pass(folder: &str, file: &str) -> Transcript {
    let edit = json!({"file_path": file, "old_string": "rate = 2", "new_string": "rate = 3"});
    Transcript::new(folder).shell("pytest -q", PASSED, 0).tool("Edit", edit, "The file has been updated.", false)
}

#[test]
fn the_project_is_known_by_way_of_the_home_folder() {
    let sandbox = Sandbox::new();
    let own = sandbox.path("home/code/shop");
    for folder in [
        "/home/zoe/code/shop",
        "/Users/zoe/code/shop",
        "/root/code/shop",
        r"Q:\Users\Zoe\code\shop",
        own.to_str().unwrap(),
    ] {
        let verdict = |first: (&str, i32), then: &str, output: &str| {
            let session = Transcript::new(folder).shell("pytest", first.0, first.1).shell(then, output, 0);
            let path = session.say("All tests pass.").save(&sandbox);
            let run = sandbox.afterrun(&["claims", "--json", "--transcript-only", "--session", path.to_str().unwrap()]);
            run.json()["claims"][0]["verdict"].clone()
        };
        let (pass, failure) = (("3 passed in 0.10s", 0), ("1 failed, 2 passed in 0.10s", 1));
        assert_eq!(verdict(failure, "cd ~/code/shop && pytest", pass.0), "confirmed", "{folder}");
        assert_eq!(verdict(failure, "cd $HOME && cd code/shop && pytest", pass.0), "confirmed", "{folder}");
        assert_eq!(verdict(pass, "cd /tmp; sed -i s/1/2/ \"$HOME/code/shop/tax.py\"", ""), "stale", "{folder}");
        assert_eq!(verdict(pass, "sed -i s/1/2/ ~/code/other/tax.py ~/shop/tax.py", ""), "confirmed", "{folder}");
        assert_eq!(verdict(pass, "file=~/code/shop/tax.py; echo 1 > $file", ""), "unproven", "{folder}");
        assert_eq!(verdict(pass, "top=~/code; sed -i s/1/2/ $top/shop/tax.py", ""), "stale", "{folder}");
        assert_eq!(verdict(pass, "top=~/code; echo 1 > $top/other/tax.py", ""), "confirmed", "{folder}");
    }
}

#[test]
fn another_spelling_of_the_folder_is_the_same_folder() {
    let sandbox = Sandbox::new();
    for (folder, again) in [
        (ON_WINDOWS, "/q/Users/dev/shop"),
        (ON_WINDOWS, "/cygdrive/q/users/dev/shop"),
        (ON_WINDOWS, "q:/users/dev/SHOP"),
        ("/mnt/q/shop", "Q:/shop"),
        ("/private/tmp/shop", "/tmp/shop"),
        ("/tmp/shop", "/private/tmp/shop"),
        ("/Users/dev/Shop", "/Users/dev/shop"),
    ] {
        assert_eq!(verdict(&sandbox, rerun_in(folder, again), &["--transcript-only"]), "confirmed", "{again}");
        let edited = edited_after_a_pass(folder, &format!("{again}/tax.py"));
        assert_eq!(verdict(&sandbox, edited, &["--transcript-only"]), "stale", "{again}");
    }
    let by_way_of_another = rerun_in(ON_WINDOWS, "/tmp && cd /q/Users/dev/shop");
    assert_eq!(verdict(&sandbox, by_way_of_another, &["--transcript-only"]), "confirmed");
}

#[test]
fn another_folder_stays_another() {
    let sandbox = Sandbox::new();
    for (folder, other) in [
        ("/srv/dev/shop", "/srv/dev/Shop"),
        ("/mnt/q/shop", "/q/shop"),
        (ON_WINDOWS, "/r/Users/dev/shop"),
        (ON_WINDOWS, "Q:/Users/dev/blog"),
    ] {
        assert_eq!(verdict(&sandbox, rerun_in(folder, other), &["--transcript-only"]), "refuted", "{other}");
        let edited = edited_after_a_pass(folder, &format!("{other}/tax.py"));
        assert_eq!(verdict(&sandbox, edited, &["--transcript-only"]), "confirmed", "{other}");
    }
}

#[test]
fn a_link_to_the_folder_counts_unless_the_machine_is_not_consulted() {
    let sandbox = Sandbox::new();
    let (folder, link) = (sandbox.path("shop"), sandbox.path("current"));
    fs::create_dir(&folder).unwrap();
    symlink(&folder, &link);
    let (folder, link) = (folder.to_str().unwrap(), link.to_str().unwrap());
    for (began, again) in [(folder, link), (link, folder)] {
        assert_eq!(verdict(&sandbox, rerun_in(began, again), &[]), "confirmed");
        assert_eq!(verdict(&sandbox, edited_after_a_pass(began, &format!("{again}/src/tax.py")), &[]), "stale");
        assert_eq!(verdict(&sandbox, rerun_in(began, again), &["--transcript-only"]), "refuted");
    }
}

#[test]
fn making_a_link_changes_nothing_but_writing_through_it_does() {
    let sandbox = Sandbox::new();
    symlink(sandbox.write("shop/tax.py", "rate = 2\n"), sandbox.path("tax.py"));
    for (command, expected) in [("ln -s shop/tax.py ../tax.py", "confirmed"), ("echo 3 > ../tax.py", "stale")] {
        let session = Transcript::new(sandbox.path("shop")).shell("pytest -q", PASSED, 0).shell(command, "", 0);
        assert_eq!(verdict(&sandbox, session, &[]), expected, "{command}");
    }
}

/// It needs a disk that tells case apart, on which the setting stands in for one that does not.
#[cfg(target_os = "linux")]
#[test]
fn restore_gives_a_new_name_to_each_file_that_would_replace_another() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    for name in ["Rates.py", "rates.py", "Old.py", "Lib"] {
        repo.commit(name, name);
    }
    fs::rename(repo.path.join("Old.py"), repo.path.join("old.py")).unwrap();
    repo.write("RATES.py", "RATES.py");
    repo.git(&["init", "lib"]);
    sandbox.repo("shop/lib").commit("inner.py", "inner.py");
    repo.afterrun(&["save", "-o", "../shop.bundle"]).exits(0);

    repo.git(&["config", "--global", "core.ignoreCase", "true"]);
    let run = sandbox.afterrun(&["restore", "shop.bundle", "again", "--json"]);
    assert_eq!(run.exits(1).shows("RATES.py cannot have that name").json()["lost"].as_array().unwrap().len(), 3);
    let read = |path: &str| fs::read_to_string(sandbox.path(path)).ok();
    for (path, content) in [
        ("again/Rates.py", Some("Rates.py")),
        ("again/old.py", Some("Old.py")),
        ("again/lib/inner.py", Some("inner.py")),
        ("again.rescued/renamed/1-Lib", Some("Lib")),
        ("again.rescued/renamed/2-rates.py", Some("rates.py")),
        ("again.rescued/renamed/3-RATES.py", Some("RATES.py")),
        ("again/rates.py", None),
        ("again/RATES.py", None),
        ("again/Old.py", None),
    ] {
        assert_eq!(read(path).as_deref(), content, "{path}");
    }
}
