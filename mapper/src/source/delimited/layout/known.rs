//! Formats that have a preset, or no reader at all. Inferring a delimiter for one of them would
//! only give wrong advice.

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::input::lines;
use pathroll_common::time::Time;
use pathroll_evaluator::value::number::is_number;

/// A format, by what its first line that is not empty looks like.
struct Known {
    preset: &'static str,
    what: &'static str,
    is_first_line: fn(&[u8]) -> bool,
    /// Whether the line could also be an ordinary record or header.
    may_be_plain: bool,
}

const KNOWN: &[Known] = &[
    Known {
        preset: "access-log",
        what: "a web server's access log",
        is_first_line: is_access_log,
        may_be_plain: false,
    },
    Known {
        preset: "cloudfront",
        what: "a CloudFront log",
        is_first_line: |line| line == b"#Version: 1.0",
        may_be_plain: false,
    },
    Known {
        preset: "w3c",
        what: "a log of IIS",
        is_first_line: |line| line.starts_with(b"#Software: Microsoft"),
        may_be_plain: true,
    },
    Known {
        preset: "alb",
        what: "a load balancer's log",
        is_first_line: is_alb_log,
        may_be_plain: false,
    },
    Known {
        preset: "hdfs-ls",
        what: "a listing of hadoop fs",
        is_first_line: is_hdfs_listing,
        may_be_plain: false,
    },
    Known {
        preset: "s3-ls",
        what: "a listing of aws s3 ls",
        is_first_line: is_s3_listing,
        may_be_plain: false,
    },
    Known {
        preset: "hdfs-oiv",
        what: "a dump of an HDFS image",
        is_first_line: |line| line.starts_with(b"Path\tReplication\t"),
        may_be_plain: true,
    },
    Known {
        preset: "pig-bag",
        what: "a grouped relation from Pig",
        is_first_line: |line| line.contains_str("\t{(") && line.ends_with(b")}"),
        may_be_plain: true,
    },
    Known { preset: "folded", what: "folded stacks", is_first_line: is_stack, may_be_plain: true },
];

fn is_access_log(line: &[u8]) -> bool {
    let words: Vec<_> = line.splitn_str(7, " ").collect();
    matches!(words[..], [_, _, _, time @ [b'[', ..], [.., b']'], [b'"', ..], _] if Time::parse(time, None).is_some())
}

fn is_alb_log(line: &[u8]) -> bool {
    let words: Vec<_> = line.splitn_str(4, " ").collect();
    matches!(words[..], [_, time, name, _] if name.starts_with(b"app/") && Time::parse(time, None).is_some())
}

fn is_hdfs_listing(line: &[u8]) -> bool {
    let is_mode =
        |word: &[u8]| word.len() >= 10 && word.iter().all(|byte| b"-dlrwxtT+".contains(byte));
    let words: Vec<_> = line.fields().take(8).collect();
    !line.contains(&b'\t')
        && matches!(words[..], [mode, _, _, _, size, date, _, _] if is_mode(mode) && is_number(size) && Time::parse_date(date).is_some())
}

/// The size stands at the right of ten places, between the time and the key.
fn is_s3_listing(line: &[u8]) -> bool {
    line.get(19..31).is_some_and(|size| {
        matches!(size, [b' ', .., b'0'..=b'9', b' '])
            && size.trim_ascii().iter().all(u8::is_ascii_digit)
            && Time::parse(&line[..19], None).is_some()
    })
}

fn is_stack(line: &[u8]) -> bool {
    line.rsplit_once_str(" ")
        .is_some_and(|(stack, count)| stack.contains(&b';') && is_number(count))
}

fn find(text: &[u8]) -> Option<&'static Known> {
    let line = lines(text).find(|line| !line.is_empty())?;
    KNOWN.iter().find(|known| (known.is_first_line)(line))
}

/// The preset that seems to read this text.
pub fn preset(text: &[u8]) -> Option<&'static str> {
    if is_json(text) && text.contains_str("\"fileSchema\"") {
        return Some("s3-inventory");
    }
    find(text).map(|known| known.preset)
}

fn is_json(text: &[u8]) -> bool {
    let mut signs = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (signs.next(), signs.next()),
        (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b'"'))
    )
}

/// Fails if the text is no table whose delimiter could be inferred.
pub fn refuse(text: &[u8]) -> Result<()> {
    match (find(text), preset(text)) {
        (Some(Known { preset, what, may_be_plain: false, .. }), _) => {
            bail_data!("this is {what}; give --preset {preset}")
        }
        (None, Some(preset)) => {
            bail_data!("this is the manifest of an S3 Inventory; give --preset {preset}")
        }
        _ if is_json(text) => {
            bail_data!(
                "this is JSON, but not one object on each line; turn it into that, for example with jq -c '.[]'"
            )
        }
        _ => Ok(()),
    }
}

/// What to add to an error about the layout of this text.
pub fn advice(text: &[u8]) -> Option<String> {
    let Known { preset, what, .. } = find(text).filter(|known| known.may_be_plain)?;
    Some(format!("if this is {what}, give --preset {preset} instead"))
}
