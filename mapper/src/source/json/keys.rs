//! The keys that the first lines have, and those that a job reads. `a.b` is the key `b` within `a`.

use bstr::ByteSlice;
use jiter::{JsonObject, JsonValue};
use pathroll_common::input::lines;

/// The names of all values but objects, in lower case, in the order in which they first come.
pub fn names(sample: &[u8]) -> Vec<Vec<u8>> {
    let mut names = Vec::new();
    for line in lines(sample) {
        if let Ok(JsonValue::Object(object)) = JsonValue::parse(line, true) {
            add_names(&object, "", &mut names);
        }
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

fn add_names(object: &JsonObject, prefix: &str, names: &mut Vec<Vec<u8>>) {
    for (key, value) in object.iter() {
        let name = format!("{prefix}{}", key.to_lowercase());
        match value {
            JsonValue::Object(inner) => add_names(inner, &format!("{name}."), names),
            _ => names.push(name.into_bytes()),
        }
    }
}

/// The keys of one object that a job reads.
#[derive(Debug, Default)]
pub struct WantedKeys(Vec<WantedKey>);

#[derive(Debug)]
pub struct WantedKey {
    name: Vec<u8>,
    /// Where its value goes among the cells of a record, if that is wanted.
    pub slot: Option<usize>,
    /// What is wanted within it, if it is an object.
    pub inner: WantedKeys,
}

impl WantedKeys {
    /// A key may hold a dot itself, so a name is wanted in each way that its dots allow. Past so
    /// many, dots can only step into an object, which keeps the number of ways small.
    const AMBIGUOUS_DOTS: usize = 8;

    /// The keys of these names, which go to the slots 0, 1 and so on.
    pub fn new<'n>(names: impl Iterator<Item = &'n [u8]>) -> Self {
        let mut keys = Self::default();
        names.enumerate().for_each(|(slot, name)| keys.add(name, slot));
        keys
    }

    fn add(&mut self, name: &[u8], slot: usize) {
        self.entry(name).slot = Some(slot);
        let dots: Vec<_> = name.find_iter(".").collect();
        for &dot in dots.iter().take(if dots.len() > Self::AMBIGUOUS_DOTS { 1 } else { dots.len() })
        {
            self.entry(&name[..dot]).inner.add(&name[dot + 1..], slot);
        }
    }

    fn entry(&mut self, name: &[u8]) -> &mut WantedKey {
        match self.0.iter().position(|key| key.name == name) {
            Some(known) => &mut self.0[known],
            None => {
                self.0.push_mut(WantedKey { name: name.into(), slot: None, inner: Self::default() })
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entry of a key, in any letter case.
    #[inline(always)]
    pub fn find(&self, key: &str) -> Option<&WantedKey> {
        if key.is_ascii() {
            self.0.iter().find(|wanted| wanted.name.eq_ignore_ascii_case(key.as_bytes()))
        } else {
            let key = key.to_lowercase();
            self.0.iter().find(|wanted| wanted.name == key.as_bytes())
        }
    }
}
