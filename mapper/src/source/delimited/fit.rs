//! Makes an unusual record fit the layout, or says why it does not.

use bstr::ByteSlice;
use pathroll_common::escape::quote;
use pathroll_common::input::lines;
use pathroll_common::plan::Surplus;
use pathroll_evaluator::value::{Fault, ValueKind};

use super::layout::Layout;
use super::scan::{Flaw, Scanner};

/// Makes the last record's fields those of the layout, as far as the options allow.
pub fn fit(scanner: &mut Scanner, layout: &Layout) -> Result<(), Fault> {
    let line = &scanner.records.text.bytes()[scanner.last.extent.range()];
    check_quotes(line, scanner.last.flaw, layout)?;
    let (found, width, surplus) =
        (scanner.last.fields.len(), layout.width, layout.reading.fields.surplus);
    match (layout.columns.path, surplus) {
        _ if found == width || (found > width && surplus == Surplus::Ignored) => {}
        (Some(path), Surplus::InPath) if found > width => scanner.absorb(path, found - width),
        // In folded stacks, ` 4` is a sample that has no stack.
        (Some(0), Surplus::InPath)
            if found + 1 == width && layout.dialect.delimiter == b' ' && line.starts_with(b" ") =>
        {
            scanner.prepend_empty();
        }
        (path, _) if found > width => {
            // A surplus in a later column, such as `1,250`, is not the path's.
            let option = if path == Some(width - 1) { ", or give --greedy-path" } else { "" };
            return Err(Fault::bad(format!(
                "{found} fields where {width} are expected; quote a field that holds the delimiter{option}"
            )));
        }
        _ => {
            let plural = if found == 1 { "" } else { "s" };
            return Err(Fault::bad(format!(
                "{found} field{plural} where {width} are expected, in {}",
                quote(line)
            )));
        }
    }
    Ok(())
}

fn check_quotes(record: &[u8], flaw: Option<(Flaw, usize)>, layout: &Layout) -> Result<(), Fault> {
    let advice = match record.contains_str(br#"\""#) {
        true => "if a backslash protects a quote here, give --quoting backslash",
        false => "if quotes are plain text, give --quoting none",
    };
    let is_used =
        |index: usize| index < layout.width || layout.reading.fields.surplus != Surplus::Ignored;
    match flaw {
        Some((Flaw::Declaration, _)) => Err(Fault::bad("this is no record".to_owned())),
        Some((Flaw::OpenAtTextEnd, _)) if layout.columns.is_split => {
            Err(Fault::doubt("a quote is open at the end of the split; if fields hold line ends, give --whole-files".to_owned()))
        }
        Some((Flaw::OpenAtTextEnd, _)) => Err(Fault::doubt(format!("a quote opens here and never closes; {advice}"))),
        _ if !layout.reading.fields.trusts_quotes && swallows_records(record, layout) => Err(Fault::doubt(
            "a quote opens here, and holds lines that look like records; give --quoting none if they are, or else --quoting csv".to_owned(),
        )),
        Some((Flaw::TextAfterQuote, index)) if is_used(index) => {
            Err(Fault::bad(format!("column {} has text after its closing quote; {advice}", index + 1)))
        }
        Some((Flaw::OpenAtLineEnd, index)) if is_used(index) => {
            Err(Fault::bad(format!("column {} opens a quote that its line does not close; {advice}", index + 1)))
        }
        _ => Ok(()),
    }
}

/// Whether a record of several lines would be several records if its quotes were plain text: its
/// first line and a later one have all fields, with numbers and times in the same places.
fn swallows_records(record: &[u8], layout: &Layout) -> bool {
    let whole = |line: &[u8]| {
        let fields = line.split(|&byte| byte == layout.dialect.delimiter);
        let kinds: Vec<_> = fields.map(|field| ValueKind::of(field.trim_ascii())).collect();
        let may_be_longer = layout.reading.fields.surplus != Surplus::Refused;
        Some(kinds).filter(|kinds| {
            kinds.len() == layout.width || (may_be_longer && kinds.len() > layout.width)
        })
    };
    let mut lines = lines(record).peekable();
    let Some(first) = lines.next().filter(|_| lines.peek().is_some()).and_then(whole) else {
        return false;
    };
    let is_alike =
        |(ours, theirs): (&ValueKind, &ValueKind)| !ours.is_value() || *theirs != ValueKind::Text;
    lines.filter_map(whole).any(|later| first.iter().zip(&later).all(is_alike))
}
