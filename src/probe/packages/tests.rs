use std::fs;

use super::*;
use crate::base::host::Host;

/// Paths and their content.
type Files<'a> = &'a [(&'a str, &'a str)];

/// Looks a package up in a project that holds `files`, and gives the version and the environment.
fn look_up(files: Files, name: &str) -> Observed<Option<String>> {
    let root = tempfile::tempdir().unwrap();
    for (file, content) in files {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    for environment in of_project(&Host::isolated(root.path()), root.path()) {
        if let Some(package) = environment.find(name)?.first() {
            let place = environment.path.strip_prefix(root.path()).unwrap().display().to_string().replace('\\', "/");
            return Ok(Some(format!("{} in {place}", package.version.as_deref().unwrap())));
        }
    }
    Ok(None)
}

#[test]
fn each_manager_is_read() {
    let flask = "api/.venv/lib/python3.12/site-packages/Flask_Login-0.6.3.dist-info/METADATA";
    let composer = r#"{"packages": [{"name": "monolog/monolog", "version": "v3.7.0"}]}"#;
    let cases: &[(Files, &str, &str)] = &[
        (&[("api/.venv/pyvenv.cfg", ""), (flask, "")], "flask-login[x]>=0.6", "0.6.3 in api/.venv"),
        (&[("env/pyvenv.cfg", ""), ("env/Lib/site-packages/six-1.16.0.dist-info/RECORD", "")], "six", "1.16.0 in env"),
        (&[("env/conda-meta/scikit-learn-1.5.1-py312_0.json", "")], "scikit_learn", "1.5.1 in env"),
        (
            &[("node_modules/@types/node/package.json", r#"{"version": "22.1.0"}"#)],
            "@types/node@22",
            "22.1.0 in node_modules",
        ),
        (
            &[("Cargo.lock", "[[package]]\nname = \"serde_json\"\nversion = \"1.0.1\"\n")],
            "serde-json",
            "1.0.1 in Cargo.lock",
        ),
        (&[("go.mod", "module shop\nrequire (\n\texample.com/go/chi/v5 v5.1.0\n)\n")], "chi", "5.1.0 in go.mod"),
        (&[("Gemfile.lock", "GEM\n  specs:\n    puma (6.4.2)\n      rack (~> 3)\n")], "puma", "6.4.2 in Gemfile.lock"),
        (&[("composer.json", "{}"), ("vendor/composer/installed.json", composer)], "monolog", "3.7.0 in vendor"),
    ];
    for (files, name, expected) in cases {
        assert_eq!(look_up(files, name), Ok(Some(expected.to_string())));
    }
}

#[test]
fn a_listing_or_an_empty_folder_is_no_install() {
    let files = [("package.json", r#"{"dependencies": {"left-pad": "1"}}"#), ("node_modules/left-pad/notes", "")];
    assert_eq!(look_up(&files, "left-pad"), Ok(None));
}

#[test]
fn what_cannot_be_read_is_unknown() {
    assert!(look_up(&[("Cargo.lock", "<<<<<<< HEAD")], "serde").is_err());
    assert!(look_up(&[("package.json", "{}"), (".pnp.cjs", "")], "left-pad").is_err());
}
