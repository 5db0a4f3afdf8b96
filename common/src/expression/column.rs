//! A column as the options name it, before any file is seen.

use std::fmt;
use std::str::FromStr;

/// A column, by its number from 1 or by its name in any letter case. It may stand in backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnName(String);

impl ColumnName {
    /// The column with this number.
    pub fn numbered(number: usize) -> Self {
        Self(number.to_string())
    }

    /// The column named `path`.
    pub fn path() -> Self {
        Self("path".to_owned())
    }

    /// A name that no option can give, for a column that the options are lowered to.
    pub fn hidden(name: &str) -> Self {
        Self(format!("\0{name}"))
    }

    /// The number, if it is one.
    pub fn number(&self) -> Option<usize> {
        self.0.parse().ok()
    }

    /// The name or number, in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ColumnName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let bare = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(text);
        let name = Self(bare.to_lowercase());
        if name.0.is_empty() || name.number() == Some(0) {
            return Err("expected a column: a number from 1, or a name in the header".to_owned());
        }
        Ok(name)
    }
}

impl fmt::Display for ColumnName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
