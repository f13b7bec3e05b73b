use std::collections::{HashMap, HashSet};
use std::fs;

use super::{expand, nested, scan};
use crate::detect::rule::{BUILT_IN, EXAMPLES, Rule};
use crate::detect::sieve::HEAD;

/// How many values each example is tried with.
const SEEDS: u64 = 4;

fn is_found(rule: &Rule, text: &str) -> bool {
    scan(text).iter().any(|finding| finding.rule == rule)
}

/// The name and the text of each file of rules, in the order of their names.
fn files() -> Vec<(String, String)> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/detect/rules")).unwrap().map(Result::unwrap);
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    let mut files: Vec<_> = entries.map(read).collect();
    files.sort();
    files
}

fn providers_by_file() -> impl Iterator<Item = (String, Vec<toml::Table>)> {
    let providers = files().into_iter().filter(|(name, _)| name != "general.toml");
    providers.map(|(name, text)| (name, toml::from_str::<HashMap<String, _>>(&text).unwrap().remove("rule").unwrap()))
}

#[test]
fn each_rule_finds_its_examples_and_ignores_the_others() {
    let mut wrong = Vec::new();
    for &(rule, matches, ignores) in EXAMPLES {
        assert!(!matches.is_empty() && !ignores.is_empty(), "{rule:?} needs examples of both kinds");
        for (templates, expected) in [(matches, true), (ignores, false)] {
            for (template, seed) in templates.iter().flat_map(|template| (1..=SEEDS).map(move |seed| (template, seed)))
            {
                let depth = seed as usize % 3;
                if is_found(rule, &nested(&expand(template, seed), depth)) != expected {
                    wrong.push((rule, template, seed));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn each_prefix_leads_to_its_rule() {
    let mut dead = Vec::<&str>::new();
    for &(rule, matches, _) in EXAMPLES {
        let swaps = |prefix| {
            matches.iter().flat_map(move |text| rule.prefixes.iter().map(move |old| text.replacen(old, prefix, 1)))
        };
        let is_live = |prefix| swaps(prefix).any(|text| text.contains(prefix) && is_found(rule, &expand(&text, 1)));
        dead.extend(rule.prefixes.iter().filter(|&&prefix| !is_live(prefix)));
    }
    assert!(dead.is_empty(), "{dead:?}");
}

#[test]
fn each_name_leads_to_its_rule() {
    for rule in BUILT_IN {
        for name in rule.names {
            let text = expand(&format!("{}_SECRET={{b62:40}}", name.to_uppercase()), 1);
            assert!(is_found(rule, &text), "{rule:?}: {name}");
        }
    }
}

#[test]
fn the_rules_hold_no_key() {
    for (name, text) in files() {
        let keys: Vec<_> = scan(&text).into_iter().filter(|finding| !finding.rule.shapeless).collect();
        assert!(keys.is_empty(), "{name}: {keys:?}");
    }
}

#[test]
fn each_provider_says_where_to_revoke() {
    for rule in providers_by_file().flat_map(|(_, rules)| rules) {
        assert!(rule.contains_key("revoke"), "{}", rule["id"]);
    }
}

#[test]
fn the_manual_counts_the_providers_rightly() {
    let check = |label: &str, rules: &[toml::Table]| {
        let with = |field| rules.iter().filter(|rule| rule.contains_key(field)).count();
        let counts = format!("| {} | {} | {} |", rules.len(), with("pattern"), with("source"));
        let row = include_str!("../../../docs/rules.md").lines().find(|row| row.starts_with(&format!("| {label} |")));
        assert!(row.is_some_and(|row| row.ends_with(&counts)), "the row of {label} should end with {counts}");
    };
    let mut all = Vec::new();
    for (name, rules) in providers_by_file() {
        check(&format!("`{name}`"), &rules);
        all.extend(rules);
    }
    check("All", &all);
}

#[test]
fn rules_are_well_formed() {
    let mut keywords = HashSet::new();
    for rule in BUILT_IN {
        assert!(rule.pattern.iter().chain(&rule.unless).all(|pattern| pattern.regex().is_some()), "{rule:?}");
        assert_eq!(rule.pattern.is_none(), rule.prefixes.is_empty() && rule.keywords.is_empty(), "{rule:?}");
        assert!(rule.prefixes.iter().chain(rule.keywords).all(|literal| literal.len() >= HEAD), "{rule:?}");
        assert!(rule.prefixes.iter().all(|prefix| prefix[..2].parse::<u8>().is_err()), "the sieve skips {rule:?}");
        assert!(rule.keywords.iter().all(|keyword| keywords.insert(keyword)), "{rule:?} repeats a keyword");
        assert!(rule.revoke.is_none_or(|link| link.starts_with("https://")), "{rule:?}");
    }
    assert!(keywords.len() <= 24, "more keywords than the vectorised search takes: use prefixes or names");
}
