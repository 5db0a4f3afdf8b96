//! The columns of `--levels`.

use std::fmt;
use std::str::FromStr;

use super::column::ColumnName;

/// Columns that each give one segment of a path, from the root down.
#[derive(Clone, Debug)]
pub struct Levels {
    /// Those that are named.
    pub columns: Vec<ColumnName>,
    /// Whether all columns behind the last of those follow.
    pub is_open: bool,
}

impl FromStr for Levels {
    type Err = String;

    /// Reads `a,b,c`, in which `2..5` stands for four columns, and a last `2..` for all from there on.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut levels = Self { columns: Vec::new(), is_open: false };
        for part in text.split(',').map(str::trim) {
            let number = |text: &str| text.parse::<u16>().ok().filter(|&number| number > 0);
            match part.split_once("..") {
                _ if levels.is_open => return Err("only the last column may end in ..".to_owned()),
                None => levels.columns.push(part.parse()?),
                Some((first, "")) => {
                    levels.columns.push(first.parse()?);
                    levels.is_open = true;
                }
                Some((first, last)) => match number(first).zip(number(last)) {
                    Some((first, last)) if first <= last => levels
                        .columns
                        .extend((first.into()..=last.into()).map(ColumnName::numbered)),
                    _ => {
                        return Err(format!("expected numbers that rise, as in 2..5, at '{part}'"));
                    }
                },
            }
        }
        Ok(levels)
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = self.columns.iter().map(ColumnName::as_str).collect();
        write!(formatter, "{}{}", columns.join(","), if self.is_open { ".." } else { "" })
    }
}
