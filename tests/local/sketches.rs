//! The approximate measures against exact answers.

use bstr::ByteSlice;
use pathroll_tests::local;
use pathroll_tests::random::for_seeds;

use crate::{assert_rows, run_somehow};

fn totals(rows: &[u8]) -> Vec<f64> {
    rows.lines()
        .skip(1)
        .map(|row| row.rsplit_str("\t").next().unwrap().to_str().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn approximate_distinct_has_its_stated_error() {
    let sizes: Vec<usize> = (0..40).map(|node| 5 + node * node * 20).collect();
    let records = sizes.iter().enumerate().flat_map(|(node, &size)| {
        (0..size + size / 2).map(move |at| format!("v{node}-{},/{node:02}\n", at % size))
    });
    let rows = local(&["--approx-distinct=1"], records.collect::<String>().as_bytes()).ok();
    let errors: Vec<_> = totals(&rows)
        .iter()
        .zip(&sizes)
        .map(|(answer, &size)| answer / size as f64 - 1.0)
        .collect();
    assert_eq!(errors.len(), sizes.len());
    let standard =
        (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    assert!(standard < 0.02 && errors.iter().all(|error| error.abs() < 0.05), "{errors:?}");
}

#[test]
fn a_quantile_is_within_one_percent() {
    for_seeds(10, |rng| {
        let mut values: Vec<_> = (0..rng.usize(129..20_000))
            .map(|_| (rng.f64() - 0.4) * 10_f64.powi(rng.i32(-30..30)))
            .collect();
        let records: String = values.iter().map(|value| format!("{value},/a\n")).collect();
        values.sort_by(f64::total_cmp);
        for rank in [0.0, 0.1, 0.5, 0.99, 1.0] {
            let answer =
                totals(&local(&[format!("--quantile={rank}:1")], records.as_bytes()).ok())[0];
            let exact = values[(rank * (values.len() - 1) as f64) as usize];
            assert!((answer - exact).abs() <= 0.01 * exact.abs(), "{rank}: {answer} for {exact}");
        }
    });
}

#[test]
fn sketches_give_the_same_bytes_however_they_are_run() {
    for_seeds(15, |rng| {
        let record =
            |_| format!("{},/{}/{}\n", rng.u32(..) >> rng.u8(8..32), rng.u8(..3), rng.u8(..40) / 9);
        let records: Vec<_> = (0..6000).map(record).map(String::into_bytes).collect();
        let options = ["--approx-distinct=1", "--quantile=0.9:1"].map(str::to_owned);
        assert_rows(
            &run_somehow(rng, &options, &records),
            &local(&options, &records.concat()).ok(),
            &options,
        );
    });
}
