//! Seeded jobs, records, and ways to write them.

use std::time::{Duration, Instant};
use std::{env, panic};

use bigdecimal::BigDecimal;
use bstr::{BString, ByteSlice};
use fastrand::Rng;

use crate::reference::{EDITS, Job, MEASURES, Record};

/// Runs `check` for the seeds below `seeds`, then on for `FUZZ_SECONDS`. `SEED` sets the first.
pub fn for_seeds(seeds: u64, check: impl Fn(&mut Rng) + panic::RefUnwindSafe) {
    let setting = |name| env::var(name).map_or(0, |value| value.parse().unwrap());
    let (first, end) =
        (setting("SEED"), Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS")));
    let checked = (first..)
        .take_while(|seed| seed - first < seeds || Instant::now() < end)
        .inspect(|&seed| {
            assert!(
                panic::catch_unwind(|| check(&mut Rng::with_seed(seed))).is_ok(),
                "SEED={seed} fails"
            );
        });
    println!("{} seeds pass", checked.count());
}

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// Up to `most` of the pieces, which `|` separates, strung together.
pub fn string(rng: &mut Rng, pieces: &[u8], most: usize) -> BString {
    let pieces: Vec<_> = pieces.split_str("|").collect();
    (0..rng.usize(..=most)).flat_map(|_| pick(rng, &pieces).to_vec()).collect::<Vec<_>>().into()
}

/// What names are made of: siblings that sort around a separator, and all that needs an escape.
const PIECES: &[u8] =
    b"a|a|b|B|a-|a.|0|\xc3\x89|\xff|\t|\n|\\|\x01|\x7f|\"|,| x |%2F|%41|+|>|:|?|\\x2f|\
    a_name_that_is_longer_than_any_window_which_the_fast_code_reads_at_once_in_a_row_of_bytes";

pub fn name(rng: &mut Rng) -> BString {
    if rng.u8(..3) > 0 { string(rng, b"a|b|c", 1) } else { string(rng, PIECES, 3) }
}

pub fn number(rng: &mut Rng) -> BigDecimal {
    let digits = pick(rng, &[1, 1, 2, 5, 8, 9, 16, 18, 19, 20, 40]);
    let units: String = (0..digits).map(|_| rng.digit(10)).collect();
    let units = if rng.u8(..20) == 0 { i64::MAX.to_string() } else { units };
    let sign = pick(rng, &["", "", "-"]);
    BigDecimal::new(format!("{sign}{units}").parse().unwrap(), pick(rng, &[0, 0, 0, 1, 2, 7, 25]))
}

pub fn job(rng: &mut Rng) -> Job {
    let mut measures = MEASURES.to_vec();
    rng.shuffle(&mut measures);
    measures.truncate(rng.usize(1..=4));
    let separator = pick(rng, &["/", "/", "/", ".", "::", " > ", "\\"]);
    let mut job = Job { measures, separator, ..Job::default() };
    if rng.u8(..4) == 0 {
        return job;
    }
    let decode = pick(rng, &["--decode=percent", "--decode=form"]);
    job.switches = vec!["--reverse", "--parent", "--keep-empty", "--url", "--lowercase", decode];
    job.switches.extend(["--group-by=1", "--where=4>0"]);
    job.switches.retain(|_| rng.u8(..4) == 0);
    let edits = rng.u8(..3) == 0;
    job.switches.extend(EDITS.iter().filter(|_| edits && rng.u8(..3) == 0));
    job.min_depth = pick(rng, &[0, 0, 0, 1, 2]);
    job.max_depth = (rng.u8(..3) == 0).then(|| job.min_depth.max(1) + rng.usize(..2));
    job.under = (rng.u8(..5) == 0).then_some("a");
    job.strip = pick(rng, &[0, 0, 0, 1, 2]);
    job
}

pub fn records(rng: &mut Rng, count: usize, separator: &str) -> Vec<Record> {
    // Batches of tidy paths take the fast way, so some inputs have only those.
    let is_tidy = rng.u8(..3) == 0;
    let path = |rng: &mut Rng| {
        let segment = |rng: &mut Rng| {
            if is_tidy {
                [b"n", &string(rng, b"a|-|.b|0123456789", 3)[..]].concat()
            } else {
                name(rng).into()
            }
        };
        let segments: Vec<_> = (0..rng.usize(1..=5)).map(|_| segment(rng)).collect();
        let start = if is_tidy {
            if separator == "/" { "/" } else { "" }
        } else {
            pick(rng, &["", "/", separator, "http://host/"])
        };
        BString::from([start.as_bytes(), &segments.join(separator.as_bytes())].concat())
    };
    let paths: Vec<_> = (0..=count / 2).map(|_| path(rng)).collect();
    let record = |_| Record {
        group: [b"g", &name(rng)[..]].concat().into(),
        path: pick(rng, &paths),
        amount: (rng.u8(..8) > 0).then(|| number(rng)),
        factor: (rng.u8(..8) > 0).then(|| BigDecimal::new(rng.i32(-9..300).into(), rng.i64(0..2))),
        text: name(rng),
    };
    (0..count).map(record).collect()
}

/// One way to save records.
pub struct Dialect {
    delimiter: &'static str,
    line_end: &'static str,
    quotes_all: bool,
}

impl Dialect {
    pub fn new(rng: &mut Rng) -> Self {
        Self {
            delimiter: pick(rng, &[",", ",", "\t", ";", "|"]),
            line_end: pick(rng, &["\n", "\n", "\r\n", "\r"]),
            quotes_all: rng.u8(..5) == 0,
        }
    }

    /// Leaves nothing to be guessed from a few odd records.
    pub fn options(&self) -> Vec<String> {
        let delimiter = format!("--delimiter={}", self.delimiter);
        [&delimiter, "--no-header", "--path=2", "--decimal=point", "--quoting=csv"]
            .map(str::to_owned)
            .into()
    }

    pub fn write(&self, records: &[Record]) -> Vec<u8> {
        let number = |number: &Option<BigDecimal>| {
            number.as_ref().map(BigDecimal::to_plain_string).unwrap_or_default().into()
        };
        let line = |record: &Record| {
            let Record { group, path, amount, factor, text } = record.clone();
            self.line(&[group, path, number(&amount), number(&factor), text])
        };
        records.iter().flat_map(line).collect()
    }

    pub fn line(&self, fields: &[BString]) -> Vec<u8> {
        let write = |field: &BString| {
            let is_plain =
                field.find_byteset("\"\n ").is_none() && !field.contains_str(self.delimiter);
            if is_plain && !self.quotes_all {
                return field.to_vec();
            }
            [b"\"", &field.replace("\"", "\"\"").replace("\n", self.line_end)[..], b"\""].concat()
        };
        [
            fields.iter().map(write).collect::<Vec<_>>().join(self.delimiter.as_bytes()),
            self.line_end.into(),
        ]
        .concat()
    }
}
