use super::*;

fn calls(text: &str) -> Vec<Call> {
    let script = parse(text, Some(Path::new("/shop")));
    assert!(!script.is_opaque, "{text}");
    script.calls
}

fn programs(text: &str, keep: impl Fn(&Call) -> bool) -> String {
    calls(text).iter().filter(|call| keep(call)).map(Call::program).collect::<Vec<_>>().join(" ")
}

fn paths(text: &str, list: impl Fn(&Call) -> Vec<PathBuf>) -> String {
    calls(text).iter().flat_map(list).map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn calls_are_found_wherever_they_stand() {
    for (text, expected) in [
        ("cd api && CI=1 uv run pytest 2>&1 | tail -3", "cd uv tail"),
        ("time sudo -u ci timeout -k 5 60 env -u A B=1 go test # done?", "go"),
        ("bash -lc 'cd \"a b\" && make'; command -v jq", "cd make command"),
        ("cat <<'' | wc ", "cat wc"),
        ("sh <<'END'\nmake\nEND", "make"),
        ("for f in *.c; do cc $f || echo bad; done", "cc echo"),
        ("if make; then echo yes; else echo no; fi", "make echo echo"),
        ("cat > a.py <<'END'; python a.py\nrm -r src\nEND", "cat python"),
        ("git commit -m \"$(cat <<'END'\nDon't drop (it\nEND\n)\" && git push", "git git"),
        ("gh pr create --body \"$(cat <<'END'\na \"quote :)\nEND\n)\"; ls", "gh ls"),
        ("log=$(make 2>&1); ls", "make  ls"),
    ] {
        assert_eq!(programs(text, |_| true), expected, "{text}");
    }
}

#[test]
fn the_exit_status_speaks_only_for_some_calls() {
    for (text, success, failure) in [
        ("cd a && make", "cd make", "make"),
        ("make && ctest", "make ctest", ""),
        ("make | tail", "tail", "tail"),
        ("set -o pipefail; make | tail", "make tail", ""),
        ("make; ls", "ls", "ls"),
        ("set -e\nmake\necho done", "set make echo", "make"),
        ("set -e; make && ctest; ls", "set ls", ""),
        ("bash -ec 'make; ls'", "make ls", ""),
        ("make || true", "", ""),
        ("make || exit 1; echo done", "make echo", "make"),
        ("make &", "", ""),
        ("! make", "test", "test"),
    ] {
        assert_eq!(programs(text, |call| call.success_shows), success, "{text}");
        assert_eq!(programs(text, |call| call.failure_shows), failure, "{text}");
    }
}

#[test]
fn words_lose_their_quotes_and_keep_their_expansions() {
    let call = calls(r#"A='1 2' env B=3 echo "a \"b\"" c\ d $'e\tf' "$(date "+%s")" $HOME"#).remove(0);
    assert_eq!(call.args(), ["a \"b\"", "c d", "e\tf", "$(date \"+%s\")", "$HOME"]);
    assert_eq!(call.assignments, [("A".into(), "1 2".into()), ("B".into(), "3".into())]);
}

#[test]
fn written_files_are_resolved_against_the_folder() {
    for (text, expected) in [
        ("echo a >> .env 2>/dev/null; make | tee -a /tmp/log", "/shop/.env /tmp/log"),
        ("(cd api && touch a); touch ../b", "/shop/api/a /b"),
        ("sed -i '' 's/a/b/' a; sed -E -i.bak -e x b; sed -n 1p c", "/shop/a /shop/b"),
        ("perl -0pi -e 's/a/b/' a; perl -pi -e x b; perl -Ilib c", "/shop/a /shop/b"),
        ("cp a b; mv c lib/; rm -rf $OUT d", "/shop/b /shop/c /shop/lib/c /shop/d"),
        ("git rm --cached a; git rm b", "/shop/b"),
        ("patch -p1 <<END\n--- a/x.c\n+++ b/x.c\nEND", "/shop/x.c"),
    ] {
        assert_eq!(paths(text, Call::files_written), expected, "{text}");
    }
}

#[test]
fn read_files_leave_out_patterns_and_option_values() {
    let text = "head -n 5 a; grep -A 2 key b; sed -n 1,4p c; wc < d; cat ~/.netrc";
    assert_eq!(paths(text, Call::files_read), "/shop/a /shop/b /shop/c /shop/d ~/.netrc");
}

#[test]
fn what_cannot_be_read_is_opaque() {
    let deep = ["{ ", "( ", "$(", "${a:-", "if ", "[[ ! "].map(|opener| opener.repeat(5000));
    for text in deep.iter().map(String::as_str).chain(["echo 'open && make", "( (make) )"]) {
        assert!(parse(text, None).is_opaque);
    }
}

#[test]
fn a_number_too_long_for_a_descriptor_is_an_argument() {
    let script = parse("echo 17000000000>stamp", None);
    assert_eq!(script.calls[0].argv, ["echo", "17000000000"]);
    assert_eq!(script.calls[0].redirects, ["stamp"]);
}
