//! Lowers the options that act on the rows of a result.

use std::str::FromStr;

use pathroll_common::error::Result;
use pathroll_common::plan::{Refinement, Sort};
use pathroll_common::{bail_usage, suggest};
use strum::VariantNames;

use crate::lower;
use crate::settings::Settings;

pub fn refinement(settings: &Settings) -> Result<Refinement> {
    let limit = settings.number("limit", 1..=u32::MAX as usize)?;
    let sort = settings.one("sort")?;
    if sort.is_none() && limit.is_some() {
        bail_usage!("--limit needs --sort, which says which rows come first");
    }
    let derived = settings.all("derive")?;
    if derived.len() > lower::MAX_LETS {
        bail_usage!("a job has at most {} of --derive", lower::MAX_LETS);
    }
    Ok(Refinement {
        derived,
        having: settings.all("having")?,
        sort: sort.map(|by| Sort { by, ascending: settings.is_on("ascending"), limit }),
        scopes: words(settings, "scope")?,
        extras: words(settings, "with")?,
        now: lower::now(settings)?,
    })
}

/// The words in the lists of an option, each once.
fn words<T: FromStr + VariantNames + PartialEq>(settings: &Settings, name: &str) -> Result<Vec<T>> {
    let mut words = Vec::new();
    for word in settings.texts(name).iter().flat_map(|list| list.split(',')).map(str::trim) {
        let Ok(parsed) = word.parse() else {
            bail_usage!(
                "--{name} '{word}': {}",
                suggest::choices(word, T::VARIANTS.iter().copied())
            )
        };
        if !words.contains(&parsed) {
            words.push(parsed);
        }
    }
    Ok(words)
}
