//! A repository's configuration runs no program, and nothing waits for ever.

use std::net::TcpListener;

use super::{kinds, report, script};
use crate::support::{Run, Sandbox, for_sh};

#[test]
fn no_program_that_the_repository_names_is_run() {
    for commands in [
        "git config core.fsmonitor $PROGRAM",
        "change .gitattributes '* filter=a=b'; git config filter.a=b.clean $PROGRAM; touch -t 202001010000 README.md",
        "submodule; cd lib; echo '* filter=f' > .gitattributes; git config filter.f.process $PROGRAM; touch README.md",
        "git config remote.origin.uploadpack $PROGRAM",
        "git config core.alternateRefsCommand $PROGRAM; elsewhere; change a; git push",
        "cp $PROGRAM .git/hooks/reference-transaction; elsewhere; change a; git push",
        "git config core.sshCommand $PROGRAM; git remote set-url origin ssh://127.0.0.1:$PORT/a",
        "git config core.gitProxy $PROGRAM; git remote set-url origin git://127.0.0.1:$PORT/a",
        "git config -f .git/more core.fsmonitor $PROGRAM; git config include.path more",
        "git config protocol.ext.allow always; git remote set-url origin ext::$PROGRAM",
        "git config protocol.allow always; git config url.ext::$PROGRAM.insteadOf a:; git remote set-url origin a:",
        "git config remote.origin.vcs canary",
        "git config protocol.canary.allow always; git remote set-url origin canary::a",
        "feature; git push origin feature; squash; git config diff.external $PROGRAM; \
         git config diff.d.textconv $PROGRAM; echo '* diff=d' > .git/info/attributes",
        "change a; git config gpg.program $PROGRAM; git config log.showSignature true; git reset $(git cat-file \
         commit HEAD | awk '1; /^committer/ { print \"gpgsig -----BEGIN PGP SIGNATURE-----\" }' | \
         git hash-object -wt commit --stdin)",
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        let canary = sandbox.path("canary");
        let program = sandbox.write("bin/git-remote-canary", format!("#!/bin/sh\ntouch '{}'\n", for_sh(&canary)));
        let port = hang_up_on_callers();
        script(&repo, &format!("PROGRAM='{}'; PORT={port}; chmod +x $PROGRAM; {commands}", for_sh(program)));
        script(&repo, "rm -f ../canary; git config --global core.sshCommand 'ssh -F none'");
        let mut work = sandbox.program(&["work", "--json"]);
        work.current_dir(&repo.path).env("PATH", sandbox.path_variable("bin"));
        assert!(Run::of(&mut work).json()["verdict"].is_string());
        assert!(!canary.exists(), "{commands}");
    }
}

fn hang_up_on_callers() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    port
}

#[test]
fn a_silent_remote_is_given_up_on_and_its_token_stays_hidden() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    repo.git(&["remote", "set-url", "origin", &format!("http://opensesame@{}/a.git", silent.local_addr().unwrap())]);
    repo.afterrun(&["work", "--timeout", "3", "--json"]).exits(3).shows("no answer within 3 s").hides("opensesame");
}

#[test]
fn the_variables_of_a_hook_do_not_mislead_it() {
    let sandbox = Sandbox::new();
    let (repo, other) = (sandbox.pushed("work"), sandbox.pushed("other"));
    repo.commit("a", "new");
    let mut program = sandbox.program(&["work", "work", "--json"]);
    program.env("GIT_DIR", other.path.join(".git")).env("GIT_INDEX_FILE", other.path.join(".git/index"));
    assert_eq!(Run::of(&mut program).json()["risks"], report(&repo)["risks"]);
    assert_eq!(kinds(&report(&repo)["risks"]), ["unpushed_commit"]);
}

#[test]
fn a_repository_of_another_user_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.pushed("work");
    let mut program = sandbox.program(&["work", "work"]);
    Run::of(program.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")).exits(2).shows("dubious").shows("safe.directory");
}

#[test]
#[cfg_attr(windows, ignore = "a script cannot stand in for git.exe")]
fn a_git_that_would_ignore_our_settings_is_refused() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    sandbox.write("bin/git", "#!/bin/sh\necho --path-format=absolute; echo .git\n");
    script(&repo, "chmod +x ../bin/git");
    Run::of(sandbox.program(&["work", "work"]).env("PATH", sandbox.path("bin"))).exits(2).shows("too old");
}
