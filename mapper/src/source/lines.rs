//! Lines of text, whose first ones show whether they are JSON or delimited.

use pathroll_common::error::Result;
use pathroll_common::input::Input;

use super::json::{self, JsonSyntax};
use super::regex::RegexSyntax;
use super::traits::{Request, Source};
use super::{delimited, parsed};

pub fn open<'a>(request: &Request<'a>) -> Result<Box<dyn Source + 'a>> {
    let fields = &request.reading.fields;
    let input = Input::new(request.files.clone(), request.context)
        .with_delimiter(fields.delimiter)
        .with_null_ends(fields.null_ends);
    let sample = input.sample()?;
    let opened = match &request.reading {
        reading if reading.regex.is_some() => parsed::open::<RegexSyntax>(request, input, &sample),
        reading if json::recognizes(&sample, reading) => {
            parsed::open::<JsonSyntax>(request, input, &sample)
        }
        _ => delimited::open(request, input, &sample),
    };
    opened.map_err(|error| error.in_file(&sample.name))
}
