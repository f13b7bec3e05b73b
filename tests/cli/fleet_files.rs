//! `afterrun fleet show DIR`: files as people save them, reports that cannot be trusted, and CSV.

use serde_json::json;

use crate::fleet_show::{column, fleet, show};
use crate::support::{FleetReport, Run, fleet_fingerprint, symlink};

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn text_of(name: &str) -> String {
    FleetReport::new(name).secret(1).text()
}

#[test]
fn reports_count_however_they_were_saved() {
    let sandbox = fleet(&[]);
    sandbox.write("reports/a.JSON", utf16(&format!("\u{feff}{}", text_of("a").replace('\n', "\r\n"))));
    sandbox.write("reports/office/b.txt", format!("\u{feff}{:#}", FleetReport::new("b").secret(1).0));
    sandbox.write("reports/all.jsonl", format!("{}\u{feff}{}", text_of("c"), text_of("é")));
    sandbox.write("reports/e", FleetReport::new("e").secret(1).with(&json!({"a_later_field": [1]})).text());
    for other in ["README.md", "Thumbs.db", "._a.json", ".git/config.json"] {
        sandbox.write(format!("reports/{other}"), "\0 not a report");
    }
    let picture = show(&sandbox, &["--json"]).exits(1).json();
    assert_eq!(picture["secrets"][0]["machines"], json!(["a", "b", "c", "e", "é"]));
    assert_eq!(picture["warnings"], json!([]));
    sandbox.afterrun(&["fleet", "show", "reports/all.jsonl"]).exits(1).shows("on c, é");
}

#[test]
fn a_damaged_report_is_named_with_its_cause_and_never_quoted() {
    let whole = text_of("ash");
    let cases = [
        ("cut.txt", whole[..whole.len() - 9].into(), "cut off"),
        ("empty.json", Vec::new(), "empty"),
        ("empty", Vec::new(), "empty"),
        ("early", whole[..20].into(), "cut off"),
        ("unmarked.txt", utf16(&whole), "byte order mark"),
        ("prose.json", "private words".into(), "not valid JSON"),
        ("other.json", r#"{"a": "private words"}"#.into(), "not a fleet report"),
        ("later.json", whole.replace("report/v1", "report/v2").into(), "a newer afterrun"),
        ("status.json", whole.replace("\"open\"", "\"private words\"").into(), "wrong kind"),
        ("digits.json", whole.replace(&fleet_fingerprint(1), "private words").into(), "16 hex digits"),
        ("long.json", text_of(&"n".repeat(1025)).into(), "longer than 1024"),
        ("nameless.json", text_of(" ").into(), "names no machine"),
        ("unmarked.json", utf16(&whole), "byte order mark"),
        ("office.zip", [&b"PK\x03\x04"[..], &[7; 60]].concat(), "unpack it"),
        ("packed", zstd::encode_all(whole.repeat(9).as_bytes(), 3).unwrap(), "unpack it"),
        ("deep.json", "[".repeat(100_000).into(), "not a fleet report"),
        ("huge.json", vec![b' '; (16 << 20) + 1], "larger than 16 MiB"),
        ("1/2/3/4/5/6/7/8/9/a.json", whole.clone().into(), "more than 8 deep"),
    ];
    for (name, content, cause) in cases {
        let sandbox = fleet(&[FleetReport::new("birch")]);
        sandbox.write(format!("reports/{name}"), content);
        show(&sandbox, &[]).exits(3).shows(name.trim_end_matches("/a.json")).shows(cause).hides("private words");
    }
}

#[test]
fn a_machine_is_not_clean_while_its_newest_report_is_damaged() {
    let sandbox = fleet(&[FleetReport::new("ash").hours_old(5), FleetReport::new("birch")]);
    let newer = FleetReport::new("ash").hours_old(3).secret(1).text();
    for damaged in [&newer[..newer.len() - 9], &newer.replace(&fleet_fingerprint(1), "x")] {
        sandbox.write("reports/newer.json", damaged);
        let picture = show(&sandbox, &["--json"]).exits(3).json();
        assert_eq!(column(&picture["machines"], "state"), json!(["partial", "current"]));
        assert_eq!(picture["summary"]["clean"], 1);
    }
    sandbox.write("reports/newest.json", FleetReport::new("ash").text());
    assert_eq!(show(&sandbox, &["--json"]).exits(3).json()["summary"]["clean"], 2);
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe among files")]
fn pipes_and_links_to_folders_are_named_and_not_entered() {
    let sandbox = fleet(&[FleetReport::new("ash")]);
    Run::of(sandbox.command("mkfifo").arg("reports/pipe.json")).exits(0);
    symlink(".", sandbox.path("reports/loop"));
    symlink("reports", sandbox.path("link"));
    let picture = sandbox.afterrun(&["fleet", "show", "link", "--json"]).exits(3).json();
    assert_eq!(column(&picture["damaged"], "file"), json!(["loop", "pipe.json"]));
    assert_eq!(picture["summary"]["current"], 1);
}

#[test]
fn the_expected_machines_may_be_a_list_or_an_export() {
    let sandbox = fleet(&[FleetReport::new("ash")]);
    let lists: [Vec<u8>; 4] = [
        "# Laptops\n\nASH\nOld Oak # on leave\n".into(),
        utf16("\u{feff}#TYPE Computer\r\n\"Name\",\"Owner\"\r\n\"ash\",\"a\"\r\n\"Old Oak\",\"b\"\r\n"),
        "\u{feff}Device name;Owner\r\nash;a\r\nOld Oak;b\r\nold oak;b".into(),
        "ash\ta\rOld Oak\tb\r".into(),
    ];
    for list in lists {
        sandbox.write("expected", list);
        assert_eq!(show(&sandbox, &["--json", "--expect", "expected"]).exits(3).json()["missing"], json!(["Old Oak"]));
    }
    for (list, cause) in [(&b"\n"[..], "names no machine"), (b"caf\xe9\n", "not UTF-8")] {
        sandbox.write("expected", list);
        show(&sandbox, &["--expect", "expected"]).exits(2).shows(cause);
    }
}

#[test]
fn text_from_a_report_is_masked_and_stays_text_in_every_format() {
    let (token, known) = (format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4)), "9c4f1e7ab35d2068");
    let name = format!("\"a\\\"\x1b[2J\u{202e}\n{token} b");
    let sandbox = fleet(&[FleetReport::new(&name).secret_with(1, &json!({"rule": known})).skill(&token, true)]);
    let run =
        |format| Run::of(sandbox.program(&["fleet", "show", "reports", "--format", format]).env("API_TOKEN", known));
    for format in ["text", "markdown", "json", "csv", "html"] {
        run(format).exits(1).hides(&token[12..40]).hides(known).hides("\x1b").hides("\u{202e}");
    }
    let shown = run("json").json()["machines"][0]["name"].take();
    assert!(shown.as_str().unwrap().starts_with("\"a\\\"\x1b[2J\u{202e}\ndop_v1_"), "{shown}");
}

#[test]
fn a_spreadsheet_finds_no_formula_and_no_number_to_round() {
    let numeric = json!({"fingerprint": "12e4567890123456", "rule": "@rule"});
    let reports =
        ["=1+1", " -2", "a;+3,\"b\""].map(|name| FleetReport::new(name).secret_with(1, &numeric).skill("=s", true));
    let sandbox = fleet(&reports);
    let table = |flags: &[&str]| {
        let run = show(&sandbox, &[&["--format", "csv"], flags].concat());
        let rows = csv::Reader::from_reader(run.exits(1).stdout.as_bytes()).into_records();
        rows.map(Result::unwrap).collect::<Vec<_>>()
    };
    let secrets = table(&[]);
    assert_eq!(secrets.iter().map(|row| &row[7]).collect::<Vec<_>>(), ["' -2", "'=1+1", "a;'+3,\"b\""]);
    assert_eq!([&secrets[0][0], &secrets[0][2]], ["'12e4567890123456", "'@rule"]);
    assert_eq!(&table(&["--table", "extensions"])[2][0], "'=s");

    sandbox.write("revoked.csv", show(&sandbox, &["--format", "csv"]).stdout);
    assert!(table(&["--revoked", "revoked.csv"]).is_empty());

    sandbox.write("reports/=cut.json", "{");
    let machines = table(&["--table", "machines"]);
    assert_eq!([&machines[3][0], &machines[3][1]], ["'=cut.json", "damaged"]);
    show(&sandbox, &["--format", "csv"]).shows("warning: 1 report is damaged");
    show(&sandbox, &["--table", "machines"]).exits(2);
}
