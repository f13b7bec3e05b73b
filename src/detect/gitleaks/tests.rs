use super::*;
use crate::base::error::Result;

const RULE: &str = "[[rules]]\nid = 'acme'\nregex = '''(acme)-(\\w+)'''\nsecretGroup = 2\n";

fn load(files: &[&str]) -> Result<Gitleaks> {
    let folder = tempfile::tempdir().unwrap();
    for (number, content) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.toml")), content).unwrap();
    }
    Gitleaks::load("0.toml".as_ref(), folder.path())
}

fn found(files: &[&str], text: &str) -> String {
    let findings = load(files).unwrap().scan(text.as_bytes(), "logs/a.txt".as_ref());
    findings.iter().map(|finding| String::from_utf8_lossy(finding.secret.expose())).collect::<Vec<_>>().join(" ")
}

#[test]
fn rules_and_allowlists_decide_as_in_gitleaks() {
    let cases = [
        ("", "aaaa Zq81"),
        ("entropy = 1", "Zq81"),
        ("keywords = ['TEST']", "aaaa Zq81"),
        ("keywords = ['absent']", ""),
        (r"path = '\.txt$'", "aaaa Zq81"),
        (r"path = '\.py$'", ""),
        ("[rules.allowlist]\nstopWords = ['ZQ']", "aaaa"),
        ("[[rules.allowlists]]\nregexes = ['^a+$']", "Zq81"),
        ("[allowlist]\nregexes = ['acme-Z']", "aaaa Zq81"),
        ("[allowlist]\nregexTarget = 'match'\nregexes = ['acme-Z']", "aaaa"),
        ("[allowlist]\nregexTarget = 'line'\nregexes = ['# test$']", "Zq81"),
        ("[[allowlists]]\npaths = ['^logs/']\nstopwords = ['zq']", ""),
        ("[[allowlists]]\ncondition = 'AND'\npaths = ['^logs/']\nstopwords = ['zq']", "aaaa"),
        ("[[allowlists]]\ncondition = 'AND'\npaths = ['^logs/']\ncommits = ['abc']", "aaaa Zq81"),
        ("[[allowlists]]\ntargetRules = ['jwt']\npaths = ['^logs/']", "aaaa Zq81"),
        ("[[allowlists]]\ncondition = 'AND'", "aaaa Zq81"),
    ];
    for (addition, expected) in cases {
        assert_eq!(found(&[&format!("{RULE}{addition}")], r#""acme-aaaa # test\nacme-Zq81""#), expected, "{addition}");
    }
}

#[test]
fn a_file_extends_another_and_the_built_in_rules() {
    let password = ["Zq81", "vB7k", "Lm3x", "Pw9d"].concat();
    let text = format!("postgres://app:{password}@db/app acme-aaaa acme-Zq81");
    let cases = [
        ("", format!("{password} aaaa Zq81")),
        ("disabledRules = ['acme']", password.clone()),
        ("disabledRules = ['url-password']\n[[rules]]\nid = 'acme'\nentropy = 1.5", "Zq81".to_owned()),
        ("[[rules]]\nid = 'url-password'\n[[rules.allowlists]]\nstopwords = ['zq81']", "aaaa Zq81".to_owned()),
    ];
    for (addition, expected) in cases {
        assert_eq!(found(&[&format!("[extend]\npath = '1.toml'\n{addition}"), RULE], &text), expected, "{addition}");
    }
    assert!(load(&["[extend]\npath = '0.toml'"]).err().unwrap().cause.contains("extends itself"));
}

#[test]
fn what_cannot_be_honoured_is_named_without_its_content() {
    let cases = [
        ("[[rules]]\nid = 'a'\nregex = '(?<=hush)'", "rule a: its regex does not compile"),
        ("[[rules]]\nid = 'a'\npath = 'hush'", "rule a: it has no regex"),
        ("[[rules]]\nid = 'a'\nentropy = 'hush'", "rule 1: a field has the wrong type"),
        ("[[rules]]\nid = 'a'\nregex = 'a'\n[[rules.required]]\nid = 'b'", "rule a: `required` is not supported"),
        ("[allowlist]\nregexes = ['a', '(hush']", "allowlist 1: regex 2 does not compile"),
        ("[allowlist]\ncommits = ['hush']", "allowlist 1: a history has no commits to allow"),
        ("[extend]\nurl = 'hush'", "extend: `url` is not supported"),
        ("[extend]\ndisabledRules = ['b']", "rule b: no such rule here to disable or to allow for"),
    ];
    for (file, expected) in cases {
        assert_eq!(load(&[file]).unwrap().not_honoured, [expected]);
    }
    assert!(load(&["title = 'a'\nhush"]).err().unwrap().cause.ends_with("is not valid TOML at line 2"));
}

#[test]
fn patterns_are_read_as_go_reads_them() {
    let cases = [
        (r"^\${{ \w{2,} }}$", "${{ ab }}"),
        (r"^[[a&&~]+$", "[&~a"),
        (r"^[\w-.]+[]x][[:digit:]]$", "a-.]1"),
        (r"^\Qa.(\E\<\p{Greek}\>$", "a.(<λ>"),
    ];
    for (pattern, text) in cases {
        assert!(syntax::compile(pattern).is_some_and(|regex| regex.is_match(text.as_bytes())), "{pattern}");
    }
}
