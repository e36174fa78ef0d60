//! Users' names, as identifiers and in comments.

use std::collections::HashSet;

fn letters(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    itertools::join(words, "_")
}

/// The name itself if C allows it. Otherwise it ends in a hash, so `a-b` and `a.b` stay apart.
pub fn prefix(name: &str) -> String {
    let starts_well = |name: &str| name.starts_with(|letter: char| letter.is_ascii_alphabetic());
    if starts_well(name)
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    {
        return name.into();
    }
    let letters = letters(name);
    let stem =
        if starts_well(&letters) { letters } else { self::letters(&format!("net_{letters}")) };
    format!("{stem}_{:04x}", crc32fast::hash(name.as_bytes()) & 0xffff)
}

/// `side` for a single port, or else `side_name`, numbered where two would be alike.
pub fn ports<'n>(side: &str, names: impl ExactSizeIterator<Item = &'n str>) -> Vec<String> {
    let (is_single, mut taken) = (names.len() == 1, HashSet::new());
    let identifier = |name| {
        let stem =
            if is_single { side.into() } else { letters(&format!("{side}_{name}")).to_lowercase() };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|candidate| taken.insert(candidate.clone()))
            .unwrap_or_default()
    };
    names.map(identifier).collect()
}

/// In quotes and on one line, with nothing that ends a comment or reorders its text.
pub fn quoted(text: &str) -> String {
    format!("{text:?}").replace("*/", "*\\/").replace("/*", "/\\*").replace("??", "?\\?")
}
