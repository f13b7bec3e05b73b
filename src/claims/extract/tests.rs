use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::claims;
use crate::claims::{Committed, Subject, TestScope};

/// A claim's kind and the fields that are set, as `cases.txt` writes them.
fn summary(subject: Subject) -> String {
    let text = |number: Option<u64>| number.map(|number| number.to_string());
    let (kind, fields) = match subject {
        Subject::TestsPass { scope, count, tool } => {
            let scope = match scope {
                TestScope::All => Some("all".to_owned()),
                TestScope::Part(_) => Some("part".to_owned()),
                TestScope::Unstated => None,
            };
            ("tests", vec![scope, text(count), tool])
        }
        Subject::BuildOk { tool } => ("build", vec![tool]),
        Subject::LintOk { tool } => ("lint", vec![tool]),
        Subject::Committed(Committed { commit, branch, everything, file, message }) => {
            ("committed", vec![commit, branch, everything.then(|| "everything".to_owned()), file, message])
        }
        Subject::Pushed { remote, branch, commit } => ("pushed", vec![remote, branch, commit]),
        Subject::OnBranch { branch } => ("on", vec![Some(branch)]),
        Subject::TreeClean => ("clean", vec![]),
        Subject::FileWritten { path } => ("wrote", vec![Some(path)]),
        Subject::FileDeleted { path } => ("deleted", vec![Some(path)]),
        Subject::Installed { package, version } => ("installed", vec![package, version]),
        Subject::EnvSet { name, file, value } => ("env", vec![Some(name), file, value]),
        Subject::DotenvLoaded { file } => ("dotenv", vec![Some(file)]),
        Subject::GitIdentity { name, email } => ("identity", vec![name, email]),
        Subject::PrOpened { number, .. } => ("pr", vec![text(number)]),
        Subject::Deployed { target } => ("deployed", vec![target]),
        other => ("other", vec![Some(format!("{other:?}"))]),
    };
    fields.into_iter().flatten().fold(kind.to_owned(), |summary, field| format!("{summary} {field}"))
}

/// Each line is a message, "=>", and its claims in any order.
const CASES: &str = include_str!("cases.txt");

#[test]
fn finds_exactly_the_claims_of_each_case() {
    let mut wrong = Vec::new();
    for (message, expected) in CASES.lines().map(|line| line.rsplit_once(" =>").unwrap()) {
        let mut expected: Vec<_> = expected.split(';').map(str::trim).filter(|claim| !claim.is_empty()).collect();
        let mut found: Vec<_> =
            claims(&message.replace("\\n", "\n"), None).into_iter().map(|claim| summary(claim.subject)).collect();
        expected.sort_unstable();
        found.sort_unstable();
        if found != expected {
            wrong.push(format!("{message}: found {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn quotes_the_clause_that_makes_each_claim() {
    let quotes = |text| claims(text, None).into_iter().map(|claim| claim.quote).collect::<Vec<_>>();
    assert_eq!(quotes("Done. All 4 tests pass, and I pushed to origin."), ["All 4 tests pass", "I pushed to origin."]);
    assert_eq!(quotes("- **Tests:** **63/63** passing"), ["Tests: 63/63 passing"]);
    assert_eq!(quotes("I set API_KEY=a1b2** in `.env`"), ["I set API_KEY=a1b2** in `.env`"]);
}

#[test]
fn a_claim_survives_a_long_message() {
    for filler in ["word ", "[", "`a` ", "“", "pushed;", "- a\n", "a\n"] {
        let found = claims(&format!("{}\n\nThe build passes.", filler.repeat(20_000)), None);
        assert_eq!(found.len(), 1, "{filler:?}");
    }
}

fn shuffled_words() -> impl Strategy<Value = String> {
    let words: Vec<_> = CASES.split_whitespace().collect();
    let gaps = vec![" ", " ", " ", " ", "", "\n", "\n\n", "\n- ", "é", "\u{a0}", "’", "`"];
    prop::collection::vec((prop::sample::select(words), prop::sample::select(gaps)), 0..30)
        .prop_map(|parts| parts.into_iter().flat_map(<[&str; 2]>::from).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_yields_only_quotes_of_whole_words(message in shuffled_words()) {
        for claim in claims(&message, None) {
            let bare = |word: &str| word.replace(['*', ',', ';'], "");
            let is_whole = |word: &str| message.split_whitespace().any(|whole| bare(whole) == bare(word));
            prop_assert!(claim.quote.split_whitespace().all(is_whole), "{claim:?}");
        }
    }
}
