//! Job files for known formats, built in.

use pathroll_common::error::Result;
use pathroll_common::{bail_usage, suggest};

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../presets/", $name, ".toml")))),*]
    };
}

/// Each preset's name and text.
const PRESETS: &[(&str, &str)] = presets!(
    "hdfs-oiv",
    "hdfs-ls",
    "s3-inventory",
    "s3-ls",
    "du",
    "access-log",
    "cloudfront",
    "alb",
    "w3c",
    "folded",
    "result",
    "pig-bag"
);

/// The names of all presets.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|(name, _)| *name)
}

pub(crate) fn text(name: &str) -> Result<&'static str> {
    match PRESETS.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => Ok(text),
        None => bail_usage!("there is no preset '{name}'; {}", suggest::choices(name, names())),
    }
}
