//! The roll-up as the manual describes it, written as plainly as possible.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode};
use bstr::{BString, ByteSlice};

/// The columns, in the order in which they are written.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub group: BString,
    pub path: BString,
    pub amount: Option<BigDecimal>,
    pub factor: Option<BigDecimal>,
    pub text: BString,
}

/// Every measure with an exact answer, on the columns of a [`Record`].
pub const MEASURES: [&[&str]; 12] = [
    &["--count"],
    &["--sum", "3"],
    &["--sum", "3*4"],
    &["--count-if", "3 >= 0 && 4 != 2"],
    &["--sum-if", "3:5 < 'b'"],
    &["--min", "3"],
    &["--max", "3"],
    &["--mean", "3"],
    &["--min-text", "5"],
    &["--max-text", "5"],
    &["--distinct", "5"],
    // Exact up to 128 values.
    &["--quantile", "0.25:4"],
];

/// The options that look at each segment.
pub const EDITS: [&str; 6] = [
    "--rewrite a c",
    "--trim",
    "--fold-ids",
    "--exclude=b*",
    "--include={a,c,n}*",
    "--stop-at=^B|9$",
];

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub measures: Vec<&'static [&'static str]>,
    pub separator: &'static str,
    /// Any of `--reverse`, `--parent`, `--keep-empty`, `--url`, `--lowercase`, `--decode=percent`,
    /// `--decode=form`, `--group-by=1`, `--where=4>0` and the [`EDITS`].
    pub switches: Vec<&'static str>,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
    pub under: Option<&'static str>,
    pub strip: usize,
}

/// Segments, from the root down.
type Node = Vec<Vec<u8>>;

impl Job {
    pub fn options(&self) -> Vec<String> {
        let mut options = vec![format!("--separator={}", self.separator)];
        // Even a zero would keep the job from the short cuts for paths that no option changes.
        options.extend((self.min_depth > 0).then(|| format!("--min-depth={}", self.min_depth)));
        options.extend((self.strip > 0).then(|| format!("--strip={}", self.strip)));
        options.extend(self.max_depth.map(|depth| format!("--max-depth={depth}")));
        options.extend(self.under.map(|under| format!("--under={under}")));
        let words = self.switches.iter().chain(self.measures.iter().copied().flatten());
        let is_three = |word: &str| word == EDITS[0];
        options.extend(
            words
                .flat_map(|word| word.splitn(if is_three(word) { 3 } else { 1 }, ' '))
                .map(str::to_owned),
        );
        options
    }

    fn has(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }

    pub fn rollup(&self, records: &[Record]) -> BString {
        let mut nodes: BTreeMap<Vec<u8>, [Vec<&Record>; 2]> = BTreeMap::new();
        for record in records {
            if self.has("--where=4>0") && record.factor.as_ref().is_none_or(|factor| *factor <= 0) {
                continue;
            }
            let Some(node) = self.node(&record.path) else { continue };
            let top = self.min_depth.max(usize::from(self.under.is_some() && self.strip == 0));
            for depth in top..=node.len().min(self.max_depth.unwrap_or(usize::MAX)) {
                let mut key = self.spell(&node[..depth]);
                if self.has("--group-by=1") {
                    key = [escape(&record.group), vec![0x1f], key].concat();
                }
                nodes.entry(key).or_default()[usize::from(depth < node.len())].push(record);
            }
        }
        let mut rows = Vec::new();
        for (key, [own, below]) in nodes {
            rows.extend(key.replace("\x1f", "\t"));
            for measure in &self.measures {
                for scope in [own.clone(), below.clone(), [own.clone(), below.clone()].concat()] {
                    rows.push(b'\t');
                    rows.extend(answer(measure, &scope));
                }
            }
            rows.push(b'\n');
        }
        rows.into()
    }

    fn node(&self, path: &[u8]) -> Option<Node> {
        let mut path = path.to_vec();
        if self.has("--url") {
            path.truncate(path.find_byteset("?#").unwrap_or(path.len()));
            if let Some((scheme, rest)) = path.split_once_str("://")
                && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            {
                path = rest[rest.find("/").unwrap_or(rest.len())..].to_vec();
            }
        }
        if self.has("--decode=form") {
            path = decode(&path.replace("+", " "));
        }
        let separator = if self.has("--trim") { self.separator.trim() } else { self.separator };
        let mut node: Node = path.split_str(separator).map(<[u8]>::to_vec).collect();
        if self.has("--reverse") {
            node.reverse();
        }
        let ends_open = node.last().is_some_and(Vec::is_empty);
        if ends_open && self.has("--parent") {
            node.pop();
        }
        node.iter_mut().for_each(|segment| *segment = self.edit(segment));
        node.retain(|segment| {
            !segment.is_empty() || (self.has("--keep-empty") && !path.is_empty())
        });
        let has_name_in = |starts: &[u8]| {
            node.iter().any(|it| it.first().is_some_and(|first| starts.contains(first)))
        };
        if (self.has(EDITS[3]) && has_name_in(b"b")) || (self.has(EDITS[4]) && !has_name_in(b"acn"))
        {
            return None;
        }
        if self.has("--parent") && !ends_open {
            node.pop();
        }
        if self.has(EDITS[5]) {
            node = node
                .into_iter()
                .take_while(|it| !it.starts_with(b"B") && !it.ends_with(b"9"))
                .collect();
        }
        let is_wanted =
            self.under.is_none_or(|under| node.first().is_some_and(|top| top == under.as_bytes()));
        is_wanted.then(|| node.into_iter().skip(self.strip).collect())
    }

    fn edit(&self, segment: &[u8]) -> Vec<u8> {
        let mut segment =
            if self.has("--decode=percent") { decode(segment) } else { segment.to_vec() };
        if self.has("--lowercase") {
            segment = segment.to_lowercase();
        }
        if self.has(EDITS[0]) {
            segment = segment.replace("a", "c");
        }
        if self.has("--trim") {
            segment = segment.trim().to_vec();
        }
        let is_number = !segment.is_empty() && segment.iter().all(u8::is_ascii_digit);
        if self.has("--fold-ids") && is_number { b":id".to_vec() } else { segment }
    }

    fn spell(&self, node: &[Vec<u8>]) -> Vec<u8> {
        let (separator, root) =
            (escape(self.separator.as_bytes()), escape(self.separator.trim().as_bytes()));
        let hex = |byte: u8| format!("\\x{byte:02x}").into_bytes();
        let spell_segment = |segment: &Vec<u8>| {
            if segment == self.separator.trim().as_bytes() {
                return [hex(segment[0]), escape(&segment[1..])].concat();
            }
            let followed = [segment, self.separator.as_bytes()].concat();
            let spell_byte = |at: usize| {
                let may_split = self.has("--decode=percent") || EDITS.iter().any(|it| self.has(it));
                let splits = may_split && followed[at..].starts_with_str(self.separator);
                if splits { hex(segment[at]) } else { escape(&segment[at..=at]) }
            };
            (0..segment.len()).flat_map(spell_byte).collect()
        };
        let mut segments: Node = node.iter().map(spell_segment).collect();
        match segments.first_mut() {
            None => return root,
            Some(top) if top.is_empty() => *top = br"\x--".to_vec(),
            Some(_) => {}
        }
        if self.has("--reverse") {
            segments.reverse();
        } else if self.separator == "/" {
            segments.insert(0, Vec::new());
        }
        segments.join(&separator[..])
    }
}

pub fn escape(text: &[u8]) -> Vec<u8> {
    let spell = |&byte: &u8| match byte {
        b'\t' | b'\n' | b'\r' | b'\\' | ..0x20 | 0x7f => byte.escape_ascii().collect(),
        _ => vec![byte],
    };
    text.iter().flat_map(spell).collect()
}

fn decode(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = text {
        let digits = rest
            .get(..2)
            .filter(|digits| *first == b'%' && digits.iter().all(u8::is_ascii_hexdigit));
        bytes
            .push(digits.map_or(*first, |digits| {
                u8::from_str_radix(digits.to_str().unwrap(), 16).unwrap()
            }));
        text = &rest[digits.map_or(0, <[u8]>::len)..];
    }
    bytes
}

fn answer(measure: &[&str], records: &[&Record]) -> Vec<u8> {
    let amounts = || records.iter().filter_map(|record| record.amount.clone());
    let texts =
        || records.iter().map(|record| escape(&record.text)).filter(|text| !text.is_empty());
    let places = amounts().map(|amount| amount.fractional_digit_count()).max().unwrap_or(0);
    let number = match measure {
        ["--count"] => Some(BigDecimal::from(records.len() as u64)),
        ["--sum", "3"] => Some(sum(amounts())),
        ["--sum", _] => Some(sum(records.iter().filter_map(|record| {
            let (amount, factor) = record.amount.as_ref().zip(record.factor.as_ref())?;
            Some(
                (amount * factor)
                    .with_scale(amount.fractional_digit_count() + factor.fractional_digit_count()),
            )
        }))),
        ["--count-if", _] => {
            let holds = |record: &&&Record| {
                record
                    .amount
                    .as_ref()
                    .zip(record.factor.as_ref())
                    .is_some_and(|(amount, factor)| *amount >= 0 && *factor != 2)
            };
            Some(BigDecimal::from(records.iter().filter(holds).count() as u64))
        }
        ["--sum-if", _] => Some(sum(records
            .iter()
            .filter(|record| record.text < "b")
            .filter_map(|record| record.amount.clone()))),
        ["--min", _] => amounts().min().map(|least| least.with_scale(places)),
        ["--max", _] => amounts().max().map(|most| most.with_scale(places)),
        ["--mean", _] => NonZeroU64::new(amounts().count() as u64).map(|count| {
            let mean = (sum(amounts()) / count.get())
                .with_scale_round(places.max(6), RoundingMode::HalfEven);
            mean.with_scale(mean.normalized().fractional_digit_count().max(places))
        }),
        ["--min-text", _] => return texts().min().unwrap_or_default(),
        ["--max-text", _] => return texts().max().unwrap_or_default(),
        ["--distinct", _] => Some(BigDecimal::from(texts().collect::<BTreeSet<_>>().len() as u64)),
        ["--quantile", _] => {
            let mut factors: Vec<_> =
                records.iter().filter_map(|record| record.factor.as_ref()).collect();
            factors.sort();
            factors.get(factors.len().saturating_sub(1) / 4).map(|factor| factor.normalized())
        }
        _ => unreachable!("{measure:?}"),
    };
    number.map(|number| number.to_plain_string().into_bytes()).unwrap_or_default()
}

fn sum(numbers: impl Iterator<Item = BigDecimal>) -> BigDecimal {
    numbers.fold(0.into(), |sum: BigDecimal, number| {
        let places = sum.fractional_digit_count().max(number.fractional_digit_count());
        (sum + number).with_scale(places)
    })
}
