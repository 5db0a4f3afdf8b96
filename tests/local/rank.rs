//! `rank` against a naive sort.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use bstr::{BString, ByteSlice};
use pathroll_tests::random::{self, Dialect, for_seeds, pick};
use pathroll_tests::reference::escape;
use pathroll_tests::{local, mapper};
use serde_json::Value;

use crate::{assert_rows, run_somehow};

/// Undoes the one escape of our JSON strings, `\xNN`.
fn restore(mut text: &[u8]) -> BString {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = text {
        let digits = text.strip_prefix(br"\x").and_then(|rest| rest.get(..2)?.to_str().ok());
        let byte = digits.and_then(|digits| {
            u8::from_str_radix(digits, 16).ok().filter(|byte| format!("{byte:02x}") == digits)
        });
        bytes.push(byte.unwrap_or(*first));
        text = if byte.is_some() { &text[4..] } else { rest };
    }
    bytes.into()
}

#[test]
fn each_group_has_the_rows_of_a_naive_sort() {
    for_seeds(150, |rng| {
        let (dialect, top, ascending) =
            (Dialect::new(rng), pick(rng, &[1, 2, 10, usize::MAX]), rng.bool());
        let mut groups: BTreeMap<_, Vec<(BigDecimal, [BString; 3])>> = BTreeMap::new();
        let (mut lines, longest_group) = (Vec::new(), pick(rng, &[2, 2, 9]));
        for _ in 0..pick(rng, &[3, 50, 50, 2000]) {
            let score = if rng.bool() { random::number(rng) } else { rng.i8(-2..3).into() };
            let fields = [
                [b"g", &random::string(rng, b"a|\t|\xff", longest_group)[..]].concat().into(),
                score.to_plain_string().into(),
                random::name(rng),
            ];
            lines.push(dialect.line(&fields));
            groups
                .entry(escape(&fields[0]))
                .or_default()
                .push((if ascending { score } else { -score }, fields));
        }
        let mut options = [vec!["rank".to_owned()], dialect.options()].concat();
        options.retain(|option| !option.starts_with("--path"));
        options.extend((top < usize::MAX).then(|| format!("--top={top}")));
        options.extend(ascending.then(|| "--ascending".to_owned()));

        let chosen = pick(rng, &["2,3", "1", "1,2", "2", "3", "3,1"]);
        let (mut rows, maps) = (Vec::new(), run_somehow(rng, &options, &lines));
        assert_eq!(maps.lines().count(), groups.len());
        for ((group, mut ranked), line) in groups.into_iter().zip(maps.lines()) {
            ranked.sort_by_key(|(score, fields)| {
                (score.clone(), fields.each_ref().map(|field| escape(field)))
            });
            ranked.truncate(top);
            let (key, map) = line.split_once_str("\t").unwrap();
            let map: serde_json::Map<String, Value> = serde_json::from_slice(map).unwrap();
            assert_eq!((key.as_bstr(), map.len()), (group.as_bstr(), ranked.len()));
            for (position, (_, fields)) in ranked.into_iter().enumerate() {
                let field = |number: &str| escape(&fields[number.parse::<usize>().unwrap() - 1]);
                let value = bstr::join("\t", chosen.split(',').map(field));
                rows.extend([&group, format!("\t{position}\t").as_bytes(), &value, b"\n"].concat());
                let value = map[&position.to_string()].as_str().unwrap().split('\t');
                assert_eq!(
                    value.map(|field| restore(field.as_bytes())).collect::<Vec<_>>(),
                    fields[1..],
                    "{options:?}"
                );
            }
        }
        options.push("--format=rows".to_owned());
        // The first choice is the default.
        options.extend((chosen != "2,3").then(|| format!("--values={chosen}")));
        assert_rows(&local(&options, &lines.concat()).ok(), &rows, &options);
    });
}

/// So many groups have their entries gathered, and the busy ones fill their arena several times.
#[test]
fn many_groups_and_a_few_busy_ones_have_the_rows_of_a_naive_sort() {
    for_seeds(6, |rng| {
        let (top, sign) = (pick(rng, &[1, 3, 500]), pick(rng, &[1, -1]));
        let mut record = |_| {
            let group = if rng.bool() { rng.u32(..30_000) } else { rng.u32(..3) };
            let score = rng.i64(..) >> pick(rng, &[24, 40, 52, 60]);
            (format!("g{group}"), score, "x".repeat(rng.usize(1..60)))
        };
        let mut records: Vec<_> = (0..250_000).map(&mut record).collect();
        let lines: String = records
            .iter()
            .map(|(group, score, name)| format!("{group},{score},{name}\n"))
            .collect();

        records
            .sort_by_cached_key(|(group, score, name)| (group.clone(), sign * score, name.clone()));
        let best =
            records.chunk_by(|a, b| a.0 == b.0).flat_map(|group| group.iter().take(top).zip(0..));
        let rows: String = best
            .map(|((group, score, name), at)| format!("{group}\t{at}\t{score}\t{name}\n"))
            .collect();

        let mut options =
            vec!["rank".to_owned(), format!("--top={top}"), "--format=rows".to_owned()];
        options.push(format!("--threads={}", pick(rng, &[1, 2, 4])));
        options.push(format!("--memory={}", pick(rng, &["16M", "1G"])));
        options.extend((sign > 0).then(|| "--ascending".to_owned()));
        assert_rows(&local(&options, lines.as_bytes()).ok(), rows.as_bytes(), &options);
    });
}

#[test]
fn only_the_top_rows_cross_the_shuffle() {
    let records: String = (0..10_000).map(|score| format!("g,{score},row\n")).collect();
    assert_eq!(mapper(&["rank", "--top=3"], records.as_bytes()).ok().find_iter("row").count(), 3);
}
