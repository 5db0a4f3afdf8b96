//! Each parser on strings made of its own awkward pieces. `FUZZ_SECONDS` makes the runs long.

use bigdecimal::BigDecimal;
use bstr::{BString, ByteSlice};
use fastrand::Rng;
use pathroll_tests::random::{self, Dialect, for_seeds, pick, string};
use pathroll_tests::reference::{Job, MEASURES, Record};
use pathroll_tests::{Finished, local, mapper, reducer, sorted};

use crate::assert_rows;

/// Asserts that a program succeeded, or failed with a message of ours. Says which.
#[track_caller]
fn survives(finished: &Finished, input: &[u8]) -> bool {
    let has_message = finished.err.starts_with(b"pathroll") || finished.err.starts_with(b"error: ");
    let is_orderly = matches!((finished.code, has_message), (Some(0), _) | (Some(1 | 2), true));
    assert!(is_orderly, "{finished:#?}\non {:?}", input.as_bstr());
    finished.code == Some(0)
}

/// Drops, repeats and replaces some stretches of a valid text.
fn damage(rng: &mut Rng, text: &[u8], pieces: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    for _ in 0..rng.usize(1..=3) {
        let start = rng.usize(..=text.len());
        let end = text.len().min(start + pick(rng, &[0, 1, 1, 4, 100]));
        let new = match rng.u8(..4) {
            0 => text[start..end].repeat(2),
            1 => vec![rng.alphanumeric() as u8; end - start],
            _ => string(rng, pieces, 2).into(),
        };
        text.splice(start..end, new);
    }
    text
}

/// Reads CSV byte by byte. A record with text after a closing quote has no fields; if a quote
/// never closes, there are no records.
fn naive_csv(text: &[u8]) -> Option<Vec<Vec<BString>>> {
    let text = text.replace("\r\n", "\n").replace("\r", "\n");
    let (mut bytes, mut records) = (text.into_iter().peekable(), Vec::new());
    while bytes.peek().is_some() {
        let (mut fields, mut is_flawed) = (Vec::new(), false);
        loop {
            while bytes.next_if_eq(&b' ').is_some() {}
            let mut quoted = bytes.next_if_eq(&b'"').map(|_| Vec::new());
            while let Some(field) = &mut quoted {
                match bytes.next()? {
                    b'"' if bytes.next_if_eq(&b'"').is_none() => break,
                    byte => field.push(byte),
                }
            }
            let rest: Vec<_> =
                std::iter::from_fn(|| bytes.next_if(|byte| !b",\n".contains(byte))).collect();
            let rest = rest.trim_end_with(|character| character == ' ');
            is_flawed |= quoted.is_some() && !rest.is_empty();
            fields.push(quoted.unwrap_or(rest.to_vec()).into());
            if bytes.next() != Some(b',') {
                break;
            }
        }
        records.push(if is_flawed { Vec::new() } else { fields });
    }
    Some(records)
}

#[test]
fn records() {
    for_seeds(400, |rng| {
        let pieces = b"x,/a\n|x,/a/b\n|\"x\",\"/b\"\n|,|\"|\"\"|\n|\r\n|\r| |/|a|\xff|\0|\t|0123456789abcdef0123456789abcdef";
        let length = pick(rng, &[8, 30, 30, 30, 300, 300, 300, 300, 3000, 60_000]);
        let text = string(rng, pieces, length);
        // So many line ends prove that this is text, whatever follows.
        let text = [&b"first,/line\n"[..], &b"\n".repeat(4000), &text].concat();
        let job = Job {
            measures: vec![MEASURES[0]],
            separator: "/",
            switches: vec!["--group-by=1"],
            ..Job::default()
        };
        let layout = [
            "--delimiter=,",
            "--no-header",
            "--fields=2",
            "--path=2",
            "--skip-bad",
            "--quoting=csv",
        ]
        .map(str::to_owned);
        let options = [job.options(), layout.into()].concat();
        let finished = local(&options, &text);
        let Some(rows) = naive_csv(&text) else { return finished.fails(1, "never closes") };
        let good = rows
            .into_iter()
            .filter(|fields| fields.len() == 2 && !bstr::concat(fields).trim_ascii().is_empty());
        let records: Vec<_> = good
            .map(|fields| Record {
                group: fields[0].clone(),
                path: fields[1].clone(),
                ..Record::default()
            })
            .collect();
        assert_rows(&finished.ok(), &job.rollup(&records), &options);
    });
}

#[test]
fn layout() {
    for_seeds(400, |rng| {
        let clean = pick(
            rng,
            &[
                "Report\n\nid,path,size\n1,/a,2.5\n2,/a/b,3\n",
                "path;size\n/a;1.250,5\n/b;2\n",
                "1\t/a\t5\n2\t/b\t6\n",
                "/a\n/b/c\n",
            ],
        );
        let text = damage(
            rng,
            clean.as_bytes(),
            b",|;|\t|\n|\r|\"|path|size|/|1|$|\xef\xbb\xbf|\xff\xfe|#| |{|,,,,|Total",
        );
        let options = pick(
            rng,
            &[
                "--count",
                "--sum size",
                "--sum 3 --skip-bad",
                "--sum 2 --path 1 --header",
                "--greedy-path --skip-bad",
                "expand --output-header",
                "rank --by size",
                "--columns a,path,size --ignore-rest",
                "--group-by month(1) --skip-bad",
                "--preset access-log --skip-bad",
                "--preset hdfs-oiv --skip-bad",
                "--preset folded --skip-bad",
                "--preset cloudfront --skip-bad",
                "rank --preset result --skip-bad",
            ],
        );
        survives(&local(&options.split(' ').collect::<Vec<_>>(), &text), &text);
    });
}

/// Whatever is accepted as a number has the value of its digits, and plain numbers are accepted.
#[test]
fn numbers() {
    for_seeds(100, |rng| {
        let pieces =
            b"0|1|9|12|345|99999999|9223372036854775808|.|.|,|-|+|e|E| |$|(|)|'|\xc2\xa0|x";
        let cells: Vec<_> = (0..200).map(|_| string(rng, pieces, 5)).collect();
        let text: Vec<_> = cells
            .iter()
            .enumerate()
            .flat_map(|(index, cell)| [format!("/{index:03}\t").as_bytes(), cell, b"\n"].concat())
            .collect();
        let options = "--delimiter=tab --no-header --path=1 --max=2 --decimal=point --currency=$ --skip-bad --min-depth=1";
        let rows = local(&options.split(' ').collect::<Vec<_>>(), &text).ok();
        for (index, cell) in cells.iter().enumerate() {
            let row =
                rows.lines().find_map(|row| row.strip_prefix(format!("/{index:03}\t").as_bytes()));
            let answer = row.map(|row| row.split_str("\t").next().unwrap().to_str().unwrap());
            let cell = cell.to_str().unwrap().trim_ascii();
            let is_plain = cell
                .trim_start_matches('-')
                .split('.')
                .all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()));
            match answer {
                None => assert!(
                    !is_plain || cell.starts_with("--") || cell.parse::<BigDecimal>().is_err(),
                    "{cell:?} is refused"
                ),
                Some("") => assert!(matches!(cell, "" | "-"), "{cell:?} is missing"),
                Some("0") if matches!(&*cell.replace([' ', '\u{a0}'], ""), "$-" | "-$") => {}
                Some(answer) => {
                    let is_figure =
                        |character: char| character.is_ascii_digit() || character == '.';
                    let figures = cell.trim_matches(|character| !is_figure(character));
                    let magnitude: BigDecimal =
                        figures.replace([',', ' ', '\'', '\u{a0}'], "").parse().unwrap();
                    // In `5.-` the dash stands for no cents.
                    let (before, after) = cell.split_once(figures).unwrap();
                    let no_cents = ["--", "-"].iter().find_map(|dash| after.strip_prefix(dash));
                    let after = no_cents.filter(|_| figures.ends_with('.')).unwrap_or(after);
                    let is_negative = format!("{before}{after}").contains(['-', '(']);
                    assert_eq!(
                        answer.parse::<BigDecimal>().unwrap(),
                        if is_negative { -magnitude } else { magnitude },
                        "{cell:?}"
                    );
                }
            }
        }
    });
}

#[test]
fn conditions_and_expressions() {
    for_seeds(400, |rng| {
        let pieces = b"1|3|=|!|<|>|~| |&&|&|'|\"|`|(|)|[|x|-|+|/|,|.|*|:|\xc3\xa9|9999999999999999999999|e| and | or |not | in (|if(|day(|now|null|MB";
        let junk = string(rng, pieces, 12);
        let option = pick(
            rng,
            &["where=", "where=1>", "count-if=", "sum-if=", "quantile=", "let=x=", "let=x=if(3="],
        );
        let options = [
            format!("--{option}{junk}"),
            format!("--max-text={}", if option.starts_with("let") { "x" } else { "1" }),
        ];
        survives(&local(&options, b"1,/a,x\n2.0,/a,y\n,/a,z\n-3,/a,x\n"), &junk);
    });
}

/// Reducer and `merge` read damaged lines alike, or refuse them.
#[test]
fn lines_between_mapper_and_reducer() {
    for_seeds(200, |rng| {
        let (dialect, count) = (Dialect::new(rng), pick(rng, &[3, 3, 400]));
        let job = match rng.u8(..4) {
            0 => ["rank", "--by=4", "--skip-bad", "--top=3"].map(str::to_owned).into(),
            1 => ["--approx-distinct=3", "--quantile=0.5:4", "--max-depth=0"]
                .map(str::to_owned)
                .into(),
            _ => random::job(rng).options(),
        };
        let mut options = [job, dialect.options()].concat();
        let is_rank = options.first().is_some_and(|word| word == "rank");
        options.retain(|option| !(is_rank && option == "--path=2"));
        let lines = mapper(&options, &dialect.write(&random::records(rng, count, "/"))).ok();
        let text = damage(
            rng,
            &lines,
            b"\t|\n|@|@1|:|/|-|.|9|99999999999999999999|\x1e|\x1f|\x1d|\0|\xff|AAAA|e999",
        );
        let text = sorted(&[&text.replace("\r", "")[..], b"\n"].concat());
        let format = format!("--format={}", pick(rng, &["tsv", "jsonl"]));
        let (reduced, merged) = (reducer(&[&format], &text), local(&["merge", &format], &text));
        // Only the reducer needs an order, which damage within a key can upset.
        let is_unsorted = reduced.err.contains_str("comes after");
        let (is_reduced, is_merged) = (survives(&reduced, &text), survives(&merged, &text));
        let is_foreign = merged.err.contains_str("has no signature");
        assert!(is_reduced == is_merged || is_unsorted || is_foreign, "{reduced:#?} {merged:#?}");
        if is_reduced && is_merged {
            assert_eq!(sorted(&reduced.out), sorted(&merged.out), "{:?}", text.as_bstr());
        }
    });
}

#[test]
fn pig_bags() {
    for_seeds(300, |rng| {
        let tuples: Vec<_> = (0..rng.usize(1..30))
            .map(|_| [(); 3].map(|()| string(rng, b"a|1.0E-4|#|[|{|}|\xc3\xa9| ", 3)))
            .collect();
        let bag = bstr::join("),(", tuples.iter().map(|tuple| bstr::join(",", tuple)));
        let text = [b"g\t{(", &bag[..], b")}\n"].concat();
        let expected: String = tuples
            .iter()
            .enumerate()
            .map(|(position, [_, y, z])| format!("g\t{position}\t{y}\t{z}\n"))
            .collect();
        let options = ["rank", "--preset=pig-bag", "--format=rows"];
        assert_eq!(local(&options, &text).ok(), expected);
        let text = damage(rng, &text.repeat(2), b"(|)|{|}|,|),(|\t|\n|\xff");
        survives(
            &local(
                &[
                    &options[..],
                    &[pick(rng, &["--top=2", "--by=2", "--tuple-fields=2", "--skip-bad"])],
                ]
                .concat(),
                &text,
            ),
            &text,
        );
    });
}

/// What `view` shows of a result does not depend on its form, and a damaged one is shown or refused.
#[test]
fn results_read_by_view() {
    for_seeds(100, |rng| {
        let (mut job, dialect) = (random::job(rng), Dialect::new(rng));
        job.measures.push(MEASURES[0]);
        let (options, records) = (
            [job.options(), dialect.options()].concat(),
            dialect.write(&random::records(rng, 20, job.separator)),
        );
        let [tsv, json] = ["--output-header", "--format=jsonl"]
            .map(|form| local(&[&options[..], &[form.to_owned()]].concat(), &records).ok());
        let view = |format: &str, result: &[u8]| {
            let options = job.options().into_iter().filter(|option| !option.starts_with("--under"));
            reducer(
                &["view".to_owned(), format!("--format={format}")]
                    .into_iter()
                    .chain(options)
                    .collect::<Vec<_>>(),
                result,
            )
        };
        for result in [&tsv, &json] {
            let rows = view("tsv", result).ok();
            assert_eq!(
                rows.split_once_str("\n").unwrap().1.as_bstr(),
                tsv.split_once_str("\n").unwrap().1.as_bstr()
            );
        }
        let (format, result) =
            (pick(rng, &["terminal", "html", "csv", "folded"]), pick(rng, &[&tsv, &json]));
        let text = damage(rng, result, b"\t|\n|/|-|.|9|1e999|\"|\\|{|}|null|\x1f|\0|\xff|\x1b[2J");
        let finished = view(format, &text);
        survives(&finished, &text);
        assert!(finished.out.is_utf8() && !finished.out.contains(&0x1b), "{finished:#?}");
    });
}
