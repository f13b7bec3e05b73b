//! Which edits could alter a result.

use super::*;
use crate::agents::session::{FileWrite, RecordedChanges, WriteKind};

const TYPES: &str = "The type check passes.";
const PULLED: &str = "Fast-forward\n src/cart.py | 2 +-\n 1 file changed, 1 insertion(+)";

fn typed() -> Session {
    ran("mypy .", "Success: no issues found in 3 source files", 0)
}

/// A script whose client recorded that it changed these files, and no others.
fn after_script(command: &str, files: &[&str]) -> Session {
    let write = |name: &&str| FileWrite {
        path: format!("/work/shop/{name}").into(),
        change: WriteKind::Edited,
        succeeded: Some(true),
        added_text: None,
        replacements: Vec::new(),
    };
    let changes = RecordedChanges { files: files.iter().map(write).collect(), is_complete: true };
    with_last_command(green().ran(command, "", 0), |command| command.changes = Some(changes))
}

#[test]
#[rustfmt::skip]
fn an_edit_that_the_check_cannot_feel_leaves_a_pass_standing() {
    let mut rewound = green().edited("src/tax.py");
    rewound.events[2].is_rewound = true;
    all_are(Verdict::Confirmed, [
        (green().replaced("src/tax.py", "# up", "# half to even"), ALL),
        (green().replaced("src/tax.py", "f(a,b)", "f(a, b)"), ALL),
        (green().replaced("src/tax.py", "f(x)  # type: ignore", "f(x)"), ALL),
        (green().replaced("src/tax.py", "a + b", "a - b").ran("pytest", RED, 1).replaced("src/tax.py", "a - b", "a + b"), ALL),
        (green().created("src/probe.py").edited("src/probe.py").ran("rm src/probe.py", "", 0), ALL),
        (green().edited("web/cart.ts"), ALL),
        (green().edited("static/site.css").edited("Dockerfile").edited("ruff.toml"), ALL),
        (ran("go build ./...", "", 0).edited("tax/tax_test.go"), BUILDS),
        (ran("pytest tests/test_tax.py", GREEN, 0).edited("tests/test_cart.py"), "The tax tests pass."),
        (ran("ruff check src/tax.py", "All checks passed!", 0).edited("src/cart.py"), LINT),
        (typed().edited("deploy/values.yaml"), TYPES),
        (after_script("sed -i s/a/b/ src/tax.py", &[]), ALL),
        (green().edited("tests/test_tax.py").ran("pytest tests/test_tax.py", GREEN, 0), ALL),
        (rewound, ALL),
    ]);
}

#[test]
fn a_file_that_a_variable_names_counts_by_where_it_may_lie() {
    let after = |command| (green().ran(command, "", 0), ALL);
    let elsewhere = [
        "tmp=$(mktemp -d); git diff > \"$tmp/a.py\"; sed -i s/a/b/ $tmp/a.py; rm -rf \"$tmp\"",
        "out=/tmp/probe; file=$out/a.py; echo 1 > ${file}",
        "export OUT=dist; cp a.py $OUT/a.py; rm -r $OUT",
        "git log > ${TMPDIR:-/tmp}/log; git log > /tmp/log-$$",
        "git log > \"$notes/log.md\"; git log > log-$(date +%s).txt",
        "cd /srv/other && echo 1 > $file",
    ];
    all_are(Verdict::Confirmed, elsewhere.map(after));
    let in_reach = [
        "echo 1 > $file",
        "file=src/tax.py; cat > \"$file\" <<END\n1\nEND",
        "file=/tmp/a; file=src/tax.py; rm $file",
        "for name in tax cart; do cp /tmp/$name.py src/$name.py; done",
        "cd /srv/other && file=/work/shop/src/tax.py && echo 1 > $file",
    ];
    all_are(Verdict::Unproven, in_reach.map(after));
    all_are(Verdict::Stale, [after("for file in src/*.py; do sed -i s/a/b/ $file; done")]);
}

#[test]
#[rustfmt::skip]
fn an_edit_that_the_check_reads_makes_a_pass_stale() {
    let mut rewound = green().edited("src/tax.py");
    (rewound.events[2].is_rewound, rewound.rewind_keeps_files) = (true, true);
    all_are(Verdict::Stale, [
        (rewound, ALL),
        (green().replaced("src/tax.py", "a + b", "a - b"), ALL),
        (green().replaced("src/tax.py", "a + b", "a - b").replaced("src/tax.py", "c", "d").replaced("src/tax.py", "a - b", "a + b"), ALL),
        (typed().replaced("src/tax.py", "f(x)  # type: ignore", "f(x)"), TYPES),
        (green().edited("tests/fixtures/page.js"), ALL),
        (green().edited("rates.yaml"), ALL),
        (green().ran("git pull", PULLED, 0), ALL),
        (green().ran("git stash && git pull && git stash pop", PULLED, 0), ALL),
        (green().ran("git commit -am Fix && git switch main", "", 0).edited("src/cart.py"), ALL),
        (ran("git commit -am Fix && git switch main", "", 0).ran("pytest", GREEN, 0).ran("git pull", PULLED, 0), ALL),
        (after_script("./migrate.sh", &["src/cart.py"]), ALL),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_edit_of_unknown_bearing_neither_confirms_nor_accuses() {
    all_are(Verdict::Unproven, [
        (green().ran("git rebase main", "Successfully rebased and updated refs/heads/fix.", 0), ALL),
        (green().ran("python - <<EOF\nopen(name, 'w').write(text)\nEOF", "", 0), ALL),
        (green().edited("native/round.c"), ALL),
        (green().ran("cd .. && unzip -o shop.zip", "", 0), ALL),
        (green().ran("tar -xf shop.tar -C ..", "", 0), ALL),
        (green().ran("cd .. && git cherry-pick 1a2b3c4", "", 0), ALL),
        (session().edited("api/tax.py").ran("cd api && pytest", GREEN, 0).edited("shared/money.py"), "Tests pass."),
        (ran("ruff check .", "Found 1 error.", 1).ran("ruff format .", "1 file reformatted", 0), LINT),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_check_that_reads_none_of_the_work_confirms_only_itself() {
    let other_file = || ran("ruff check src/cart.py", "All checks passed!", 0);
    all_are(Verdict::Unproven, [(other_file(), LINT)]);
    all_are(Verdict::Confirmed, [(other_file(), "`ruff check src/cart.py` passes.")]);
}
