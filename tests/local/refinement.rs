//! `--derive`, `--having`, `--sort`, `--scope` and `--with`, against a table that holds all rows.

use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, RoundingMode};
use pathroll_tests::random::{for_seeds, pick};
use pathroll_tests::{local, reducer};

use crate::assert_rows;

/// To six places, without zeros at the end. It is missing where it divides by zero.
fn quotient(dividend: i64, divisor: i64) -> Option<BigDecimal> {
    (divisor != 0).then(|| {
        (BigDecimal::from(dividend) / divisor)
            .with_scale_round(6, RoundingMode::HalfEven)
            .normalized()
    })
}

#[test]
fn refined_rows_are_those_of_a_plain_table_in_a_job_and_in_view() {
    for_seeds(120, |rng| {
        let (separator, is_reversed) = (pick(rng, &["/", ":", " > "]), rng.u8(..3) == 0);
        let spell = |node: &[&str]| {
            let names: Vec<_> =
                if is_reversed { node.iter().rev().copied().collect() } else { node.to_vec() };
            let lead = if separator == "/" && !is_reversed { "/" } else { "" };
            if node.is_empty() {
                separator.trim().to_owned()
            } else {
                format!("{lead}{}", names.join(separator))
            }
        };
        // For each group and node: the count and the sum of itself, and then its totals.
        let (mut nodes, mut input) = (BTreeMap::<_, [i64; 4]>::new(), String::new());
        for _ in 0..pick(rng, &[3, 40, 3000]) {
            let node: Vec<_> =
                (0..rng.usize(..6)).map(|_| pick(rng, &["a", "a-", "0", "b", "ba"])).collect();
            let (group, amount) = (pick(rng, &["g", "h"]), rng.i64(-3..9));
            let path = if node.is_empty() { String::new() } else { spell(&node) };
            input += &format!("{group},{path},{amount}\n");
            for depth in 0..=node.len() {
                let (cells, own) = (
                    nodes.entry((group, node[..depth].to_vec())).or_default(),
                    i64::from(depth == node.len()),
                );
                *cells = [cells[0] + own, cells[1] + own * amount, cells[2] + 1, cells[3] + amount];
            }
        }

        let (least, limit, ascending) = (rng.i64(0..3), pick(rng, &[1, 7, 9999]), rng.bool());
        let (is_sorted, scope) = (rng.bool(), rng.usize(..2));
        let mut rows: Vec<_> = nodes.iter().filter(|(_, cells)| cells[2] > least).collect();
        rows.sort_by_key(|((group, node), _)| (*group, spell(node)));
        if is_sorted {
            rows.sort_by_cached_key(|(_, it)| {
                quotient(it[3], it[2]).map(|mean| if ascending { mean } else { -mean })
            });
            rows.truncate(limit);
        }
        let write = |((group, node), cells): (&(&str, Vec<&str>), &[i64; 4])| {
            let parent = node.split_last().map(|(_, above)| above);
            let share = |at: usize| {
                parent.and_then(|it| quotient(cells[at], nodes[&(*group, it.to_vec())][at]))
            };
            let (count, sum) = (cells[2 * scope], cells[2 * scope + 1]);
            let numbers =
                [Some(count.into()), share(2), Some(sum.into()), share(3), quotient(sum, count)];
            let numbers = numbers
                .map(|it| it.map_or(String::new(), |it: BigDecimal| it.to_plain_string()))
                .join("\t");
            let (parent, name) = (
                parent.map_or(String::new(), spell),
                node.last().unwrap_or(&separator.trim()).to_string(),
            );
            format!("{group}\t{}\t{parent}\t{}\t{name}\t{numbers}\n", spell(node), node.len())
        };
        let expected: String = rows.into_iter().map(write).collect();

        let words = |text: String| {
            Vec::from_iter(text.split('|').filter(|it| !it.is_empty()).map(str::to_owned))
        };
        let reverse = if is_reversed { "--reverse" } else { "" };
        let job = words(format!(
            "--no-header|--path=2|--group-by=1|--count|--sum=3|--as=sum|--separator={separator}|{reverse}"
        ));
        let order =
            format!("--sort=mean|--limit={limit}|{}", if ascending { "--ascending" } else { "" });
        let refining = words(format!(
            "--derive=mean = sum / count|--having=count > {least}|--with=parent,depth,name,share|--scope={}|{}",
            ["self", "total"][scope],
            if is_sorted { &order } else { "" }
        ));
        let options = [job.clone(), refining].concat();
        assert_rows(&local(&options, input.as_bytes()).ok(), expected.as_bytes(), &options);

        let stored = local(&job, input.as_bytes()).ok();
        let mut lines: Vec<_> = stored.split_inclusive(|&byte| byte == b'\n').collect();
        rng.shuffle(&mut lines);
        let view = [words("view|--no-output-header".to_owned()), options].concat();
        assert_rows(&reducer(&view, &lines.concat()).ok(), expected.as_bytes(), &view);
    });
}
