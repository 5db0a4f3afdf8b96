//! Conditions and expressions as the options write them, before any file is seen.
//!
//! ```text
//! condition   = all (("||" | "or") all)*
//! all         = single (("&&" | "and") single)*
//! single      = "not" single | "(" condition ")" | column operator value | column ["not"] "in" "(" values ")"
//! expression  = product (("+" | "-") product)*
//! product     = factor (("*" | "/") factor)*
//! factor      = "-" factor | "(" expression ")" | number | 'text' | "null" | name
//!             | period "(" expression ")" | "if(" condition "," expression "," expression ")"
//! ```
//!
//! In a comparison, neither the column nor the value needs quotes, whatever it holds. So the
//! parser has no separate tokens, and looks ahead to see where a value ends.

mod column;
mod levels;
mod literal;
mod lookup;

mod syntax;

mod cursor;

mod parse_condition;

mod parse_expression;

#[cfg(test)]
mod tests;

pub use column::ColumnName;
pub use levels::Levels;
pub use literal::size;
pub use lookup::{LookupColumn, LookupTable};
pub use syntax::{Arithmetic, Comparand, Comparison, Condition, Expression, Let, Operator};
