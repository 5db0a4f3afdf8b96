//! A measure as users and the line format know it.

use super::column::StateColumn;

/// What follows a measure's flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing.
    Nothing,
    /// `COL` or `COL*COL`, read as a number.
    Number,
    /// `COL`, read as text.
    Text,
    /// `COND`: the value is 1 where it holds.
    Condition,
    /// `COL:COND`: the number where the condition holds.
    NumberIf,
    /// `Q:COL`: a parameter of the measure, and a number.
    ParameterAndNumber,
}

/// What a measure's answers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Numbers whose parts add up to the whole.
    Additive,
    /// Other numbers.
    Number,
    /// Text.
    Text,
    /// Numbers from a stored result whose job is not known. Only they can show that they add up.
    Unknown,
}

/// A measure as users and the line format know it.
#[derive(Debug)]
pub struct MeasureKind {
    /// Its option, without dashes.
    pub flag: &'static str,
    /// Its letter in a line's signature. Stored results depend on it.
    pub code: char,
    /// What follows the flag.
    pub argument: Argument,
    /// What its answers are.
    pub answer: Answer,
    /// Its line in `--help`.
    pub help: &'static str,
    /// Makes an empty column of states, if the parameter is valid.
    pub column: fn(parameter: &str) -> Option<Box<dyn StateColumn>>,
}
