//! The first lines of an input, from which its layout is inferred.

use super::lines::lines;
use crate::end_mark::is_mark;

/// The first whole lines of an input. They come from several files if the first ones are short.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The lines.
    pub text: Vec<u8>,
    /// The index of the file in which they start.
    pub file: usize,
    /// What to call that file in a message.
    pub name: String,
}

impl Sample {
    /// How much of a file is looked at.
    pub const BYTES: usize = 64 << 10;

    /// Whether no further file is needed. One line, such as a header alone, shows too little.
    pub fn is_enough(&self) -> bool {
        lines(&self.text)
            .filter(|line| !line.trim_ascii().is_empty() && !is_mark(line))
            .nth(1)
            .is_some()
    }

    /// Whether it has nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }

    /// Adds the first lines of the next file.
    pub fn extend(&mut self, file: usize, name: String, head: &[u8]) {
        if self.is_blank() {
            *self = Self { text: Vec::new(), file, name };
        }
        self.text.extend_from_slice(head);
        if self.text.last().is_some_and(|last| !b"\r\n".contains(last)) {
            self.text.push(b'\n');
        }
    }
}
