//! Conditions and computed columns, against an evaluator that takes one record at a time.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use bstr::ByteSlice;
use fastrand::Rng;
use pathroll_tests::local;
use pathroll_tests::random::{for_seeds, pick};

const NAMES: [&str; 3] = ["a", "b", "c"];

type Record = [Option<BigDecimal>; 3];

/// A text, and its value for each record. `None` is a missing number, or SQL's unknown.
type Written<T> = (String, Vec<Option<T>>);

fn number(rng: &mut Rng) -> BigDecimal {
    BigDecimal::new(rng.i32(-3..6).into(), pick(rng, &[0, 0, 1]))
}

fn column(rng: &mut Rng, records: &[Record]) -> Written<BigDecimal> {
    let index = rng.usize(..NAMES.len());
    (NAMES[index].to_owned(), records.iter().map(|record| record[index].clone()).collect())
}

fn constant(rng: &mut Rng, records: &[Record]) -> Written<BigDecimal> {
    let value = number(rng);
    (value.to_plain_string(), vec![Some(value); records.len()])
}

fn condition(rng: &mut Rng, records: &[Record], depth: usize) -> Written<bool> {
    match if depth == 0 { rng.u8(..2) } else { rng.u8(..5) } {
        0 => {
            let ((name, left), sign) =
                (column(rng, records), pick(rng, &["=", "!=", "<", "<=", ">", ">="]));
            let (value, right) =
                if rng.bool() { constant(rng, records) } else { column(rng, records) };
            let value = if NAMES.contains(&&*value) { format!("`{value}`") } else { value };
            let holds = |(left, right): (Option<BigDecimal>, Option<BigDecimal>)| {
                Some(
                    sign.contains(["<", "=", ">"][(left?.cmp(&right?) as i8 + 1) as usize])
                        != (sign == "!="),
                )
            };
            (
                format!("{name}{0}{sign}{0}{value}", pick(rng, &["", " "])),
                left.into_iter().zip(right).map(holds).collect(),
            )
        }
        1 => {
            let ((name, values), list) = (column(rng, records), [number(rng), number(rng)]);
            (
                format!("{name} in ({}, {})", list[0], list[1]),
                values.into_iter().map(|value| Some(list.contains(&value?))).collect(),
            )
        }
        2 => {
            let (text, values) = condition(rng, records, depth - 1);
            (format!("not {text}"), values.into_iter().map(|value| Some(!value?)).collect())
        }
        _ => {
            let (word, decisive) =
                pick(rng, &[("and", false), ("&&", false), ("OR", true), ("||", true)]);
            let [(left, lefts), (right, rights)] =
                [(); 2].map(|()| condition(rng, records, depth - 1));
            let join = |pair: (Option<bool>, Option<bool>)| match pair {
                (left, right) if [left, right].contains(&Some(decisive)) => Some(decisive),
                (left, right) => left.and(right),
            };
            (format!("({left} {word} {right})"), lefts.into_iter().zip(rights).map(join).collect())
        }
    }
}

fn expression(rng: &mut Rng, records: &[Record], depth: usize) -> Written<BigDecimal> {
    let choice = if depth == 0 { rng.u8(..2) } else { rng.u8(..6) };
    if choice < 2 {
        return if choice == 0 { constant(rng, records) } else { column(rng, records) };
    }
    let [(left, lefts), (right, rights)] = [(); 2].map(|()| expression(rng, records, depth - 1));
    let pairs = lefts.into_iter().zip(rights);
    if choice == 2 {
        let (test, verdicts) = condition(rng, records, 1);
        let values = pairs
            .zip(verdicts)
            .map(|((left, right), holds)| if holds == Some(true) { left } else { right });
        return (format!("if({test}, {left}, {right})"), values.collect());
    }
    // The places of a quotient depend on those of its dividend, so only plain ones are divided.
    let sign = pick(rng, &['+', '-', '*', if depth == 1 { '/' } else { '*' }]);
    let combine =
        |(left, right): (Option<BigDecimal>, Option<BigDecimal>)| match (left?, right?, sign) {
            (left, right, '+') => Some(left + right),
            (left, right, '-') => Some(left - right),
            (left, right, '*') => Some(left * right),
            (left, right, _) => (!right.is_zero())
                .then(|| (left / right).with_scale_round(6, RoundingMode::HalfEven)),
        };
    (format!("({left} {sign} {right})"), pairs.map(combine).collect())
}

#[test]
fn each_record_gets_the_value_and_the_verdict_of_a_naive_evaluator() {
    for_seeds(300, |rng| {
        let record = |rng: &mut Rng| [(); 3].map(|()| (rng.u8(..5) > 0).then(|| number(rng)));
        let records: Vec<Record> = (0..pick(rng, &[5, 40, 1500])).map(|_| record(rng)).collect();
        let line = |(index, record): (usize, &Record)| {
            let cells = record
                .iter()
                .map(|cell| cell.as_ref().map(BigDecimal::to_plain_string).unwrap_or_default());
            format!("/{index:04},{}\n", cells.collect::<Vec<_>>().join(","))
        };
        let text =
            "path,a,b,c\n".to_owned() + &records.iter().enumerate().map(line).collect::<String>();
        let [(kept, keeps), (counted, counts)] =
            [1, 3].map(|depth| condition(rng, &records, depth));
        let (value, values) = expression(rng, &records, 3);
        let options = [
            format!("--let=x = {value}"),
            format!("--where={kept}"),
            format!("--count-if={counted}"),
        ];
        let options =
            [&options[..], &["--max=x", "--min=x", "--min-depth=1"].map(str::to_owned)].concat();

        let rows = local(&options, text.as_bytes()).ok();
        let read = |row: &[u8]| {
            let cells: Vec<_> = row.to_str().unwrap().split('\t').collect();
            assert_eq!(cells[4], cells[7]);
            (cells[0][1..].parse().unwrap(), cells[1] == "1", cells[4].parse().ok())
        };
        let expected = (0..records.len())
            .filter(|&at| keeps[at] == Some(true))
            .map(|at| (at, counts[at] == Some(true), values[at].clone()));
        assert_eq!(
            rows.lines().map(read).collect::<Vec<_>>(),
            expected.collect::<Vec<_>>(),
            "{options:?}"
        );
    });
}
