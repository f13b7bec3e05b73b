use super::script;
use crate::support::{Run, Sandbox, for_sh};

/// Each remote answers only once all have been asked, so asking them in batches leaves the first batch unknown.
#[test]
fn remotes_that_keep_us_waiting_hold_up_no_others() {
    const REPOSITORIES: usize = 12;
    let sandbox = Sandbox::new();
    let asked = sandbox.write("asked/.keep", "").with_file_name("");
    let forge = format!(
        "for last; do :; done; touch {0}$$; until [ $(ls {0} | wc -l) -ge {REPOSITORIES} ]; do sleep 0.1; done; exec sh -c \"$last\"",
        for_sh(asked)
    );
    let forge = sandbox.write("forge.sh", forge);
    let seed = sandbox.pushed("seed");
    for number in 0..REPOSITORIES {
        let url = "forge.test:$PWD/../remotes/seed.git";
        script(&seed, &format!("git clone -q . ../code/{number}; git -C ../code/{number} remote set-url origin {url}"));
    }
    let mut command = sandbox.program(&["work", "--recursive", "--json", "--timeout", "30"]);
    command.arg(sandbox.path("code")).env("GIT_SSH_VARIANT", "simple");
    let report = Run::of(command.env("GIT_SSH_COMMAND", format!("sh {}", for_sh(forge)))).exits(0).json();
    assert_eq!(report["repositories"].as_array().unwrap().len(), REPOSITORIES);
}
