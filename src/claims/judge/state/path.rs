//! Paths as an agent writes them: with either slash, and with wildcards.

/// A path of any system with `/` between its parts, and nothing to spare at either end.
pub fn portable(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// Whether the last parts of `path` fit `pattern`, in which `*` stands for any text within a part.
pub fn matches_glob(pattern: &str, path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let mut wanted = pattern.rsplit('/').take_while(|part| !matches!(*part, "**" | "~" | ".."));
    wanted.all(|pattern| parts.next().is_some_and(|part| matches_part(pattern, part)))
}

pub fn matches_part(pattern: &str, part: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == part };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = part.strip_prefix(first).and_then(|part| part.strip_suffix(last));
    inside.and_then(|text| middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}
