//! The program's screens, from one day that is played once: as snapshots, and as the manual's samples.
#![cfg(target_os = "linux")]

mod day;
mod pictures;
mod stage;

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::docs::pages;

static DAY: LazyLock<stage::Screens> = LazyLock::new(day::play);

/// Whether generated parts of the manual are to be written again, not compared.
#[expect(clippy::disallowed_methods, reason = "the developer's own switch")]
fn is_updating() -> bool {
    std::env::var_os("UPDATE").is_some()
}

macro_rules! snapshots {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(stringify!($name), DAY.plain[stringify!($name)]);
            });
        })*
    };
}

snapshots!(
    main,
    inbox,
    work,
    work_safe,
    review,
    review_comment,
    claims,
    sessions,
    session,
    secrets,
    scrub_plan,
    exposure,
    save,
    diff,
    verify,
    hooks_status
);

/// A page asks for a screen with `<!-- screen: NAME -->` on the line before a `console` block.
#[test]
fn the_manual_shows_the_real_screens() {
    let block = Regex::new(r"(?ms)^<!-- screen: (\w+) -->\n```console\n.*?^```$").unwrap();
    let mut shown = BTreeSet::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        assert_eq!(
            text.matches("```console").count(),
            block.find_iter(&text).count(),
            "{}: an unmarked screen",
            page.display()
        );
        let current = block.replace_all(&text, |found: &Captures| {
            let name = &found[1];
            let screen = DAY.plain.get(name).unwrap_or_else(|| panic!("{}: no screen is named {name}", page.display()));
            shown.insert(name.to_owned());
            let real = format!("<!-- screen: {name} -->\n```console\n{screen}```");
            assert!(
                is_updating() || real == found[0],
                "{} is out of date; run `UPDATE=1 cargo test --test cli manual`. It should show:\n{screen}",
                page.display()
            );
            real
        });
        if current != text {
            fs::write(&page, &*current).unwrap();
        }
    }
    let unused: Vec<_> = DAY.plain.keys().filter(|name| !shown.contains(**name)).collect();
    assert!(unused.is_empty(), "no page shows {unused:?}");
}
