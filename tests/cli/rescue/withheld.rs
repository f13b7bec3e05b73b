//! What a push keeps back.

use crate::support::{Repo, Run, Sandbox, Transcript};
use crate::work::script;

fn published(repo: &Repo) -> String {
    repo.sandbox.repo("remotes/work.git").git(&["rev-list", "--objects", "--all"])
}

#[test]
fn a_bare_password_stops_it_wherever_it_is_known_from() {
    let value = ["Zq81vB7k", "Lm3xPw9d"].concat();
    let sources = [
        "mkdir -p api/deep; echo DB_PASSWORD=$V > api/deep/.env",
        "git worktree add --detach ../other; echo DB_PASSWORD=$V > ../other/src/.env",
        "session",
        "environment",
    ];
    for source in sources {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        repo.write("db.py", format!("connect('app', '{value}')\n"));
        let mut save = sandbox.program(&["save", "--push", "--yes"]);
        match source {
            "session" => {
                _ = Transcript::new(&repo.path).shell("env", &format!("DB_PASSWORD={value}"), 0).save(&sandbox)
            }
            "environment" => _ = save.env("DB_PASSWORD", &value),
            commands => script(&repo, &commands.replace("$V", &value)),
        }
        Run::of(save.current_dir(&repo.path)).exits(1).shows("NOT PUSHED").shows("db.py").hides(&value);
        assert!(!published(&repo).contains("db.py"), "{source}");
    }
}

#[test]
fn secret_files_and_archives_stay_behind_and_at_risk() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let work = "echo MODE=live > .env.production; git add -f .env.production; echo 1 > signing.p12; git add -N signing.p12; \
        tar czf backup README.md; echo 2 > .env.example; git add -f .env.example; echo 3 > notes.md";
    script(&repo, work);
    let report = repo.afterrun(&["save", "--push", "--yes", "--json"]).exits(1).json();
    let left_out: Vec<_> =
        report["left_out"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()).collect();
    assert_eq!(left_out, [".env.production", "backup", "signing.p12"]);
    let still = repo.afterrun(&["work"]);
    for name in left_out {
        assert!(!published(&repo).contains(name));
        still.exits(1).shows(name).hides("notes.md");
    }
    sandbox.afterrun(&["restore", "remotes/work.git", "new"]).exits(0);
    assert_eq!(sandbox.repo("new").git(&["status", "--short"]), "A  .env.example\n?? notes.md");
    repo.afterrun(&["save", "--push", "--yes", "--allow-secrets"]).exits(0);
    repo.afterrun(&["work"]).exits(0);
}

#[test]
fn one_in_a_commit_or_a_stash_stops_the_push() {
    let places = [
        ("change signing.p12; git rm signing.p12; git commit -m Gone", "signing.p12"),
        ("tar czf old.tgz README.md; git stash -u", "old.tgz"),
        ("git init inner; cd inner; change id_rsa", "id_rsa in inner"),
    ];
    for (commands, place) in places {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        let before = published(&repo);
        script(&repo, commands);
        repo.afterrun(&["save", "--push", "--all", "--yes"]).exits(1).shows("NOT PUSHED").shows(place);
        assert_eq!(published(&repo), before);
    }
}
