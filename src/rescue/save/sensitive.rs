//! Files that are secret by their name or kind, and archives, whose content cannot be searched.

use std::io::Read;
use std::path::Path;

use crate::formats::file::open_regular;
use crate::secrets::is_env_file;

/// Enough for every mark below.
pub const START_LENGTH: u64 = 512;

#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    ".boto", ".dev.vars", ".dockercfg", ".git-credentials", ".htpasswd", ".my.cnf", ".netrc", ".npmrc", ".pgpass",
    ".pypirc", ".s3cfg", ".secrets", ".vault-token", ".vault_pass", "_netrc", "application_default_credentials.json",
    "key4.db", "kubeconfig", "logins.json", "wallet.dat",
];
#[rustfmt::skip]
const SECRET_EXTENSIONS: &[&str] = &[
    "jceks", "jks", "kdb", "kdbx", "key", "keychain", "keychain-db", "keystore", "keytab", "kubeconfig", "ovpn", "p12",
    "p8", "pem", "pfx", "pkcs12", "ppk", "snk", "tfstate",
];
/// The starts of names that are secret as data, and not as code or prose.
const SECRET_STEMS: &[&str] =
    &["client_secret", "credentials", "secret", "secrets", "service-account", "service_account", "serviceaccountkey"];
const DATA_EXTENSIONS: &[&str] = &["", "csv", "ini", "json", "properties", "tfvars", "toml", "txt", "yaml", "yml"];
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const SECRET_FOLDERS: &[&str] = &[".aws", ".azure", ".gnupg", ".kube", ".password-store", ".ssh"];
const SECRET_PATHS: &[&str] = &[".docker/config.json", "gh/hosts.yml"];
const TEMPLATE_WORDS: &[&str] = &["dist", "example", "sample", "schema", "template"];
/// Formats that begin with no mark.
const UNMARKED_ARCHIVES: &[&str] = &["br", "dmg", "iso", "lzma"];
#[rustfmt::skip]
const ARCHIVE_MARKS: &[&[u8]] = &[
    b"PK\x03\x04", b"\x1f\x8b", b"\x1f\x9d", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07",
    b"\x04\x22\x4d\x18", b"LZIP\x01", b"\x89LZO", b"MSCF\0", b"xar!\0", b"hsqs", b"!<arch>\ndebian", b"\xed\xab\xee\xdb",
    b"PACK\0", b"PGDMP", b"# v2 git bundle\n", b"# v3 git bundle\n",
];
/// Of Java's two key stores, and of KeePass.
const KEY_STORE_MARKS: &[&[u8]] = &[b"\xfe\xed\xfe\xed", b"\xce\xce\xce\xce", b"\x03\xd9\xa2\x9a"];

/// Why the file at `path`, whose content begins with `start`, is not to be published.
pub fn reason(path: &Path, start: &[u8]) -> Option<&'static str> {
    if is_secret_by_name(path) {
        Some("such a file usually holds secrets")
    } else if KEY_STORE_MARKS.iter().any(|mark| start.starts_with(mark)) || is_der_key(start) {
        Some("it is a private key or a key store")
    } else if is_archive(path, start) {
        Some("it is an archive, which cannot be searched for secrets")
    } else {
        None
    }
}

/// Nothing, if it is no regular file or cannot be read.
pub fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if !file.is_symlink() {
        let _ = open_regular(file).and_then(|file| file.take(START_LENGTH).read_to_end(&mut start));
    }
    start
}

pub fn is_secret_by_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (words, extension) = (Vec::from_iter(name.split('.')), extension_of(path));
    if extension == "pub" || words.iter().any(|word| TEMPLATE_WORDS.contains(word)) {
        return false;
    }
    let has_stem =
        |stem: &&str| name.strip_prefix(*stem).is_some_and(|it| it.is_empty() || it.starts_with(['.', '_', '-']));
    is_env_file(path)
        || SECRET_NAMES.contains(&name.as_str())
        || SECRET_EXTENSIONS.contains(&extension.as_str())
        || name.ends_with(".tfstate.backup")
        || SECRET_STEMS.iter().any(has_stem) && DATA_EXTENSIONS.contains(&extension.as_str())
        || SSH_KEYS.iter().any(has_stem)
        || SECRET_PATHS.iter().any(|end| path.ends_with(end))
        || path.iter().any(|part| SECRET_FOLDERS.iter().any(|folder| part == *folder))
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_archive(path: &Path, start: &[u8]) -> bool {
    let has_at = |offset, mark: &[u8]| start.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(mark));
    ARCHIVE_MARKS.iter().any(|mark| has_at(0, mark))
        || has_at(0, b"BZh") && has_at(4, b"1AY&SY")
        || has_at(257, b"ustar\0")
        || has_at(257, b"ustar  \0")
        || UNMARKED_ARCHIVES.contains(&extension_of(path).as_str())
}

/// PKCS #1, #8 and #12 and SEC 1 all begin with a sequence whose first member is a small version. A certificate does not.
fn is_der_key(start: &[u8]) -> bool {
    let members = match start {
        [0x30, 0x82, _, _, rest @ ..] | [0x30, 0x81, _, rest @ ..] | [0x30, 0..=0x80, rest @ ..] => rest,
        _ => return false,
    };
    matches!(members, [0x02, 0x01, 0 | 1 | 3, 0x02 | 0x04 | 0x30, ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_names_are_told_from_code_and_templates() {
        let secret = ["api/.env.production", "Signing.P12", "id_rsa_deploy", "config/secrets.prod.yml", ".aws/config"];
        let plain = [".env.example", "id_rsa.pub", "src/secrets.rs", "docs/credentials.md", "secrets.example.yml"];
        assert_eq!(secret.map(|name| is_secret_by_name(name.as_ref())), [true; 5]);
        assert_eq!(plain.map(|name| is_secret_by_name(name.as_ref())), [false; 5]);
    }

    #[test]
    fn a_kind_is_told_whatever_the_name() {
        let is_withheld = |start: &[u8]| reason("data".as_ref(), start).is_some();
        assert!(is_withheld(b"\x30\x82\x09\x11\x02\x01\x03\x30\x82") && is_withheld(b"\x1f\x8b\x08"));
        assert!(
            !is_withheld(b"\x30\x82\x03\x11\x30\x82\x02") && !is_withheld(b"PACKAGE=a") && !is_withheld(b"\x89PNG")
        );
    }
}
