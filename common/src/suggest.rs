//! Finds what the user meant by a mistyped name.

/// The name that is nearest to `typed`, if one is near: a third of its letters may be wrong.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&typed, &name.to_lowercase());
    let is_near = |name: &&str| distance(name) <= name.chars().count().max(typed.len()) / 3;
    names.into_iter().filter(is_near).min_by_key(|name| distance(name))
}

/// The end of a message about a name that is unknown: the nearest name, or else all of them.
pub fn choices<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match nearest(typed, names.iter().copied()) {
        Some(name) => format!("did you mean '{name}'?"),
        None => format!("there are {}", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_gets_the_nearest_name_and_another_word_gets_all() {
        let names = ["id", "path", "size", "sizes"];
        assert_eq!(choices("szie", names), "did you mean 'size'?");
        assert_eq!(choices("bytes", names), "there are id, path, size, sizes");
    }
}
