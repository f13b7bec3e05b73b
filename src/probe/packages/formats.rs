//! How each package manager records what it installed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Package, bare_name};
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};

type Packages = Observed<Vec<Package>>;

fn package(name: &str, version: Option<&str>) -> Package {
    Package { name: name.to_owned(), version: version.map(|version| version.trim_start_matches('v').to_owned()) }
}

fn text(path: &Path) -> Observed<String> {
    Ok(disk::read_text(path)?.unwrap_or_default())
}

fn damaged(path: &Path) -> Unknown {
    Unknown(format!("{} is damaged", path.display()))
}

fn json(path: &Path) -> Observed<Value> {
    disk::read_text(path)?.map_or(Ok(Value::Null), |text| serde_json::from_str(&text).map_err(|_| damaged(path)))
}

fn toml(path: &Path) -> Observed<Value> {
    toml::from_str(&text(path)?).map_err(|_| damaged(path))
}

fn named_entries(list: &Value) -> Vec<Package> {
    let entries = list.as_array().into_iter().flatten();
    entries.filter_map(|entry| Some(package(entry["name"].as_str()?, entry["version"].as_str()))).collect()
}

/// A virtualenv, a conda environment or an interpreter's own prefix.
pub fn python_prefix(prefix: &Path) -> Packages {
    let mut packages = site_packages(prefix)?;
    for record in disk::list(&prefix.join("conda-meta"))? {
        let stem = disk::name(&record).strip_suffix(".json").unwrap_or_default();
        if let [_build, version, name] = stem.rsplitn(3, '-').collect::<Vec<_>>()[..] {
            packages.push(package(name, Some(version)));
        }
    }
    let settings = crate::formats::dotenv::parse(text(&prefix.join("pyvenv.cfg"))?.as_bytes());
    let setting = |name: &str| settings.iter().find(|entry| entry.name == name).map(|entry| entry.value.as_str());
    if let (Some("true"), Some(home)) = (setting("include-system-site-packages"), setting("home")) {
        for base in ["..", "../local"] {
            packages.extend(site_packages(&Path::new(home).join(base))?);
        }
    }
    Ok(packages)
}

/// Where a prefix may keep its packages.
pub fn site_folders(prefix: &Path) -> Observed<Vec<PathBuf>> {
    let mut libraries = disk::list(&prefix.join("lib"))?;
    libraries.retain(|path| disk::name(path).starts_with("py"));
    libraries.push(prefix.join("Lib"));
    Ok(libraries.iter().flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name))).collect())
}

fn site_packages(prefix: &Path) -> Packages {
    let mut packages = Vec::new();
    for site in site_folders(prefix)? {
        for entry in disk::list(&site)? {
            if let Some((stem, "dist-info" | "egg-info" | "egg-link")) = disk::name(&entry).rsplit_once('.') {
                let version = stem.match_indices('-').find(|(at, _)| stem[at + 1..].starts_with(char::is_numeric));
                packages.push(match version {
                    Some((at, _)) => package(&stem[..at], stem[at + 1..].split('-').next()),
                    None => package(stem, None),
                });
            }
        }
    }
    Ok(packages)
}

pub fn node_modules(folder: &Path) -> Packages {
    if folder.with_file_name(".pnp.cjs").exists() {
        return Err(Unknown("Yarn keeps this project's packages outside node_modules".into()));
    }
    let mut places: Vec<(String, PathBuf)> = Vec::new();
    for entry in disk::list(folder)? {
        match disk::name(&entry).to_owned() {
            scope if scope.starts_with('@') => {
                let members = disk::list(&entry)?.into_iter();
                places.extend(members.map(|member| (format!("{scope}/{}", disk::name(&member)), member)));
            }
            name => places.push((name, entry)),
        }
    }
    #[derive(serde::Deserialize)]
    struct Manifest {
        version: Option<String>,
    }
    let mut packages = Vec::new();
    for (name, place) in places {
        if let Some(manifest) = disk::read_text(&place.join("package.json"))? {
            let version = serde_json::from_str(&manifest).ok().and_then(|manifest: Manifest| manifest.version);
            packages.push(Package { name, version });
        }
    }
    Ok(packages)
}

pub fn cargo_lock(path: &Path) -> Packages {
    Ok(named_entries(&toml(path)?["package"]))
}

pub fn cargo_installs(path: &Path) -> Packages {
    let installs = toml(path)?;
    let keys = installs["v1"].as_object().into_iter().flat_map(|table| table.keys());
    Ok(keys.filter_map(|key| key.split_once(' ')).map(|(name, rest)| package(name, rest.split(' ').next())).collect())
}

pub fn go_mod(path: &Path) -> Packages {
    let requirement = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| *word == "require");
        let (name, version) = (words.next()?, words.next()?);
        (name.contains('.') && version.starts_with('v')).then(|| package(name, Some(version)))
    };
    Ok(text(path)?.lines().filter_map(requirement).collect())
}

pub fn gemfile_lock(path: &Path) -> Packages {
    let gem = |line: &str| {
        let (name, version) = line.strip_prefix("    ")?.split_once(" (")?;
        (!name.starts_with(' ')).then(|| package(name, version.split([')', '-']).next()))
    };
    Ok(text(path)?.lines().filter_map(gem).collect())
}

pub fn composer_vendor(folder: &Path) -> Packages {
    let installed = json(&folder.join("composer/installed.json"))?;
    Ok(named_entries(installed.get("packages").unwrap_or(&installed)))
}

pub fn homebrew_cellar(folder: &Path) -> Packages {
    let mut packages = Vec::new();
    for formula in disk::list(folder)? {
        let versions = disk::list(&formula)?;
        packages.extend(versions.iter().map(|version| package(disk::name(&formula), Some(disk::name(version)))));
    }
    Ok(packages)
}

/// Versions are left out: Debian's carry epochs and revisions that nobody quotes.
pub fn dpkg_status(path: &Path) -> Packages {
    let status = text(path)?;
    let installed = status.split("\n\n").filter(|record| record.contains(" ok installed"));
    Ok(installed.filter_map(|record| Some(package(record.lines().next()?.strip_prefix("Package: ")?, None))).collect())
}

pub fn node_dependencies(folder: &Path) -> Vec<String> {
    let manifest = json(&folder.join("package.json")).unwrap_or_default();
    let tables = ["dependencies", "devDependencies"].into_iter().filter_map(|key| manifest[key].as_object());
    tables.flat_map(|table| table.keys().cloned()).collect()
}

/// Leaves out URLs, and requirements that hold only on some platforms.
pub fn python_dependencies(folder: &Path) -> Vec<String> {
    let project = toml(&folder.join("pyproject.toml")).unwrap_or_default();
    let requirements = text(&folder.join("requirements.txt")).unwrap_or_default();
    let declared = project["project"]["dependencies"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_plain = |line: &&str| line.starts_with(char::is_alphanumeric) && !line.contains([';', '/']);
    declared.chain(requirements.lines()).filter(is_plain).map(|line| bare_name(line.trim()).to_owned()).collect()
}
