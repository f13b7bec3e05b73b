//! A rescue as a ref on a remote, which may be public.

use crate::support::{Repo, Sandbox, Transcript};
use crate::work::script;

fn remote_refs(repo: &Repo) -> String {
    repo.sandbox.repo("remotes/work.git").git(&["for-each-ref", "--format=%(refname)"])
}

fn set_hook(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.install(format!("remotes/work.git/hooks/{name}"), script);
}

#[test]
fn without_consent_it_only_shows_what_it_would_publish() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.write("new.txt", "x");
    repo.afterrun(&["save", "--push"]).exits(1).shows("This would go to origin").shows("new.txt").shows("Add --yes");
    assert_eq!(remote_refs(&repo), "refs/heads/main");
}

#[test]
fn work_counts_exactly_what_was_pushed_and_only_while_the_remote_has_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "change a; echo one > new.txt");
    let head = sandbox.repo("remotes/work.git").git(&["rev-parse", "main"]);
    let name = repo.afterrun(&["save", "--push", "--yes", "--json"]).exits(0).json()["destination"]["ref"].clone();
    assert_eq!(sandbox.repo("remotes/work.git").git(&["rev-parse", "main"]), head);
    repo.afterrun(&["work"]).exits(0).shows(name.as_str().unwrap());
    repo.afterrun(&["claims", "--say", "I pushed the commit to origin."]).exits(1).shows("refuted");
    repo.write("new.txt", "two\n");
    repo.afterrun(&["work"]).exits(1).shows("new.txt").hides("1 commit");
    repo.write("new.txt", "one\n");
    repo.afterrun(&["work"]).exits(0);
    repo.afterrun(&["restore", name.as_str().unwrap(), "../new"]).exits(0);
    sandbox.repo("remotes/work.git").git(&["update-ref", "-d", name.as_str().unwrap()]);
    repo.afterrun(&["work"]).exits(1).shows("new.txt").shows("1 commit");
}

#[test]
fn a_branch_that_the_remote_has_stays_in_it_once_the_remote_drops_that() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "feature; git push origin feature; git switch main; echo new > new.txt");
    repo.afterrun(&["save", "--push", "--all", "--yes"]).exits(0);
    repo.git(&["push", "origin", ":feature"]);
    sandbox.repo("remotes/work.git").git(&["gc", "--prune=now"]);
    sandbox.afterrun(&["restore", "remotes/work.git", "new"]).exits(0);
    assert_eq!(sandbox.repo("new").git(&["rev-parse", "feature"]), repo.git(&["rev-parse", "feature"]));
}

#[test]
fn older_work_and_other_worktrees_stay_private() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let older = "export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; git switch -c private; change diary; git switch main; \
        echo old > README.md; git stash; git worktree add --detach ../other; echo other > ../other/file; \
        git init vendor/own; cd vendor/own; change a";
    script(&repo, older);
    Transcript::new(&repo.path).say("Working.").save(&sandbox);
    script(&repo, "feature; git switch main; echo new > new.txt");
    repo.afterrun(&["save", "--push", "--yes"]).exits(1).shows("SAVED ALL BUT 4 THINGS").shows("--push --all");
    sandbox.afterrun(&["restore", "remotes/work.git", "new"]).exits(0);
    assert_eq!(sandbox.repo("new").git(&["branch", "--format=%(refname:short)"]), "feature\nmain");
    let published = sandbox.repo("remotes/work.git").git(&["rev-list", "--objects", "--all"]);
    assert!(
        !["diary", "inner", "worktrees/1", &repo.git(&["rev-parse", "stash"])].iter().any(|it| published.contains(it))
    );
}

#[test]
fn a_secret_anywhere_in_it_stops_the_push() {
    let token = format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4));
    let places = [
        ("echo $T > new.txt", "new.txt"),
        ("change old.txt $T; change old.txt", "old.txt"),
        ("git commit --allow-empty -m $T", "the message of"),
        ("git init inner; cd inner; change a $T", "a in inner"),
    ];
    for (commands, place) in places {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        script(&repo, &commands.replace("$T", &token));
        repo.afterrun(&["save", "--push", "--yes"]).exits(1).shows("NOT PUSHED").shows(place).hides(&token[7..]);
        assert_eq!(remote_refs(&repo), "refs/heads/main");
        repo.afterrun(&["save", "--push", "--yes", "--allow-secrets"]).exits(0).hides(&token[7..]);
    }
}

#[test]
fn a_short_password_of_the_env_file_stops_the_push_and_a_stock_one_does_not() {
    for (password, is_pushed) in [("k9Tq2xZ", false), ("marmalade", false), ("postgres", true)] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        repo.write(".git/info/exclude", ".env\n");
        repo.write(".env", format!("DB_PASSWORD={password}\n"));
        repo.write("db.py", format!("db = connect('app', '{password}')\n"));
        repo.afterrun(&["save", "--push", "--yes"]).hides(password);
        assert_eq!(remote_refs(&repo) != "refs/heads/main", is_pushed, "{password}");
    }
}

#[test]
fn a_secret_at_the_end_of_a_long_utf16_file_stops_the_push() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let text = format!("\u{feff}{}dop_v1_{}\n", "a line of output\n".repeat(260_000), "3f9c1b7e5a2d8046".repeat(4));
    repo.write("output.txt", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    repo.afterrun(&["save", "--push", "--yes"]).exits(1).shows("it would publish 1 secret");
    repo.write("output.txt", [b"\xff\xfea\0\n\0", &text.as_bytes()[text.len() - 72..]].concat());
    repo.afterrun(&["save", "--push", "--yes"]).exits(1).shows("it would publish 1 secret");
}

#[test]
fn a_refused_ref_leads_to_a_file_and_the_offer_of_a_branch_that_is_no_push() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "change a");
    set_hook(&sandbox, "update", "case $1 in refs/heads/*) ;; *) echo branches only >&2; exit 1; esac");
    let run = repo.afterrun(&["save", "--push", "--yes"]);
    run.exits(1).shows("NOT PUSHED. Saved to").shows("branches only").shows("--as-branch");
    repo.afterrun(&["save", "--push", "--yes", "--as-branch"]).exits(0);
    assert!(remote_refs(&repo).starts_with("refs/heads/afterrun-rescue/"));
    repo.afterrun(&["claims", "--say", "I pushed the commit."]).exits(1).shows("refuted");
}

#[test]
fn a_push_that_hangs_leads_to_a_file() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.write("new.txt", "x");
    set_hook(&sandbox, "pre-receive", "sleep 600");
    let report = repo.afterrun(&["save", "--push", "--yes", "--timeout", "1", "--json"]).exits(1).json();
    assert_eq!(report["push_failure"], "origin: no answer within 1 s");
    sandbox.afterrun(&["restore", report["destination"]["path"].as_str().unwrap(), "new"]).exits(0);
    assert!(sandbox.path("new/new.txt").exists());
}

#[test]
fn what_a_filter_would_encrypt_and_what_was_taken_out_of_git_are_not_published() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let commands = "git config filter.c.clean 'tr a-z n-za-m'; echo 'sealed filter=c' > .gitattributes; change sealed; \
        echo hush > sealed; git rm --cached README.md; echo README.md >> .gitignore; echo hush > README.md";
    script(&repo, commands);
    repo.afterrun(&["save", "--push", "--yes"]).exits(1).shows("its filter may encrypt it");
    sandbox.repo("remotes/work.git").try_git(&["cat-file", "-e", &repo.git(&["hash-object", "README.md"])]).exits(1);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(0);
    assert_eq!(
        ["sealed", "README.md"].map(|name| std::fs::read(sandbox.path("new").join(name)).unwrap()),
        [b"hush\n"; 2]
    );
}
