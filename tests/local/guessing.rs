//! With no option for the layout, a job gives the true rows or names an option; never other rows.

use std::sync::atomic::{AtomicU32, Ordering};

use bigdecimal::BigDecimal;
use bstr::ByteSlice;
use fastrand::Rng;
use pathroll_tests::local;
use pathroll_tests::random::{for_seeds, pick};

const TITLE: &str = "Bank statement";

/// One way to save records of a label, a path and an amount.
#[derive(Debug)]
struct Style {
    delimiter: &'static str,
    header: Option<[&'static str; 3]>,
    has_title: bool,
    /// The marks between thousands and before the fraction.
    marks: (&'static str, &'static str),
    currency: &'static str,
    quotes_all: bool,
    line_end: &'static str,
    /// Whether cells spell what a header, a title or a total would, and quotes stray.
    is_tricky: bool,
}

struct Record {
    label: String,
    path: String,
    amount: BigDecimal,
}

impl Style {
    fn new(rng: &mut Rng) -> Self {
        let delimiter = pick(rng, &[",", ",", "\t", ";", "|"]);
        let header =
            pick(rng, &[None, Some(["id", "path", "size"]), Some(["Text", "Category", "Amount"])]);
        // Programs that write a decimal comma put something else between fields.
        let marks = [("", "."), ("", "."), (",", "."), ("", ","), (".", ",")];
        Self {
            delimiter,
            header,
            has_title: header.is_some() && rng.u8(..4) == 0,
            marks: pick(rng, &marks[..if delimiter == "," { 3 } else { 5 }]),
            currency: pick(rng, &["", "", "", " €"]),
            quotes_all: rng.u8(..5) == 0,
            line_end: pick(rng, &["\n", "\r\n"]),
            is_tricky: rng.bool(),
        }
    }

    fn records(&self, rng: &mut Rng) -> Vec<Record> {
        let (lead, has_ids, places) = (pick(rng, &["/", ""]), rng.bool(), pick(rng, &[0, 2, 2]));
        let record = |rng: &mut Rng| {
            let is_odd = self.is_tricky && rng.u8(..3) == 0;
            let names: &[_] = if is_odd {
                &["path", "total", "size", "Bank", "a, b"]
            } else {
                &["Books", "Toys", "de", "x y", "é"]
            };
            let segments: Vec<_> = (0..rng.usize(1..4)).map(|_| pick(rng, names)).collect();
            let label = match (is_odd, has_ids) {
                (true, _) => pick(
                    rng,
                    &["path", "Bank fee", "A17", "\"Heroes", "Single 12\"", "total", "2024"],
                )
                .to_owned(),
                (false, true) => rng.u32(1..999).to_string(),
                (false, false) => pick(rng, &["ann", "bob", "Card fee"]).to_owned(),
            };
            let largest = pick(rng, &[100, 5000, 900_000_000]);
            let units = rng.i64(-50..largest);
            Record {
                label,
                path: format!("{lead}{}", segments.join("/")),
                amount: BigDecimal::new(units.into(), places),
            }
        };
        let count = pick(rng, if self.is_tricky { &[2, 3, 8, 40] } else { &[5, 20, 200] });
        (0..count).map(|_| record(rng)).collect()
    }

    fn number(&self, amount: &BigDecimal) -> String {
        let mut text = amount.to_plain_string();
        let (first, point) =
            (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
        text = text.replace('.', self.marks.1);
        (first + 1..point)
            .rev()
            .skip(2)
            .step_by(3)
            .for_each(|at| text.insert_str(at, self.marks.0));
        text + self.currency
    }

    fn line(&self, cells: [&str; 3]) -> String {
        // Between tabs, many programs never quote.
        let needs_quotes = |cell: &str| {
            cell.contains(self.delimiter) || (cell.contains('"') && self.delimiter != "\t")
        };
        let write = |cell: &str| {
            if self.quotes_all || needs_quotes(cell) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.to_owned()
            }
        };
        cells.map(write).join(self.delimiter) + self.line_end
    }

    fn write(&self, records: &[Record]) -> String {
        let title = self.has_title.then(|| self.line([TITLE, "", ""]));
        let lines = records
            .iter()
            .map(|record| self.line([&record.label, &record.path, &self.number(&record.amount)]));
        title.into_iter().chain(self.header.map(|names| self.line(names))).chain(lines).collect()
    }
}

#[test]
fn a_result_is_true_or_the_user_is_asked() {
    // For ordinary files and for tricky ones: how many there were, and how many got a question.
    let counts: [[AtomicU32; 2]; 2] = Default::default();
    for_seeds(1000, |rng| {
        let style = Style::new(rng);
        let mut records = style.records(rng);
        // Between tabs or pipes, a column of nothing but `1.250` is read as programs mean it.
        let is_fraction =
            |it: &Record| style.number(&it.amount).parse::<f64>().is_ok() && it.amount.abs() > 999;
        if style.marks.0 == "." && style.delimiter != ";" && records.iter().all(is_fraction) {
            return;
        }
        let sum = style.header.filter(|_| rng.bool()).map_or("3", |names| names[2]);
        let options =
            if rng.u8(..4) == 0 { vec!["--count"] } else { vec!["--count", "--sum", sum] };
        let plain: String = records
            .iter()
            .map(|it| format!("x\t{}\t{}\n", it.path, it.amount.to_plain_string()))
            .collect();
        let told = ["--count", "--sum=3"].into_iter().take(options.len().min(2));
        let told: Vec<_> =
            told.chain(["--delimiter=tab", "--no-header", "--path=2", "--decimal=point"]).collect();
        let truth = local(&told, plain.as_bytes()).ok();

        for _ in 0..2 {
            rng.shuffle(&mut records);
            let text = style.write(&records);
            let (finished, [files, questions]) =
                (local(&options, text.as_bytes()), &counts[usize::from(style.is_tricky)]);
            files.fetch_add(1, Ordering::Relaxed);
            if finished.code == Some(0) {
                assert_eq!(finished.out, truth, "{options:?} on\n{text}");
            } else {
                assert!(finished.err.contains_str(" --"), "{finished:#?} on\n{text}");
                questions.fetch_add(1, Ordering::Relaxed);
            }
        }
    });
    let [ordinary, tricky] = counts.map(|[files, questions]| {
        f64::from(questions.into_inner()) / f64::from(files.into_inner())
    });
    println!(
        "asked of {:.1}% of ordinary files, and of {:.1}% of tricky ones",
        100.0 * ordinary,
        100.0 * tricky
    );
    assert!(ordinary < 0.03);
}
