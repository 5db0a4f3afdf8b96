//! Levels, trees, look-ups and inclusive amounts, each against the reference on plain paths.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use bstr::{BString, ByteSlice};
use fastrand::Rng;
use pathroll_tests::random::{self, Dialect, for_seeds, pick};
use pathroll_tests::reference::{Job, MEASURES, Record};
use pathroll_tests::{Scratch, local};

use crate::{assert_rows, run_somehow};

/// Segments, from the root down.
type Node = Vec<BString>;

/// A job that reads [`encoded`] paths.
fn job(rng: &mut Rng) -> Job {
    let separator = pick(rng, &["/", "/", ".", " > ", "\\"]);
    let mut switches = vec!["--reverse", "--parent", "--exclude=b*", "--stop-at=^B|9$"];
    switches.retain(|_| rng.u8(..4) == 0);
    switches.extend(["--decode=percent", "--keep-empty"]);
    let max_depth = (rng.u8(..3) == 0).then(|| rng.usize(..3));
    Job {
        measures: vec![MEASURES[0], MEASURES[1], MEASURES[8]],
        separator,
        switches,
        max_depth,
        ..Job::default()
    }
}

/// A path whose segments may hold any bytes.
fn encoded(node: &[BString], job: &Job) -> BString {
    let encode =
        |name: &BString| name.iter().map(|byte| format!("%{byte:02x}")).collect::<String>();
    let mut segments: Vec<_> = node.iter().map(encode).collect();
    if job.switches.contains(&"--reverse") {
        segments.reverse();
    }
    segments.join(job.separator).into()
}

/// The options of such a job, where its paths come from elsewhere.
fn options_without_encoding(job: &Job, dialect: &Dialect) -> Vec<String> {
    let mut options = [job.options(), dialect.options()].concat();
    options
        .retain(|word| !["--decode=percent", "--keep-empty", "--path=2"].contains(&word.as_str()));
    options
}

/// Different nodes, each after its parent.
fn nodes(rng: &mut Rng, name: impl Fn(&mut Rng) -> BString) -> Vec<Node> {
    let mut nodes = vec![Node::new()];
    for _ in 0..rng.usize(1..40) {
        let node = [pick(rng, &nodes), vec![name(rng)]].concat();
        nodes.extend((!nodes.contains(&node)).then_some(node));
    }
    nodes
}

fn filled_name(rng: &mut Rng) -> BString {
    Some(random::name(rng)).filter(|name| !name.is_empty()).unwrap_or("n".into())
}

/// Records, each with the index of its node.
fn records(rng: &mut Rng, nodes: &[Node], job: &Job) -> (Vec<Record>, Vec<usize>) {
    let place = |record: Record| {
        let index = rng.usize(..nodes.len());
        (Record { path: encoded(&nodes[index], job), ..record }, index)
    };
    random::records(&mut Rng::with_seed(nodes.len() as u64), 60, "/").into_iter().map(place).unzip()
}

/// A record's line, with another second field and some more at its end.
fn line(record: &Record, second: BString, more: &[BString], dialect: &Dialect) -> Vec<u8> {
    let amount = record.amount.as_ref().map(BigDecimal::to_plain_string).unwrap_or_default();
    dialect.line(
        &[&["g".into(), second, amount.into(), "0".into(), record.text.clone()], more].concat(),
    )
}

#[test]
fn levels_give_the_rows_of_their_paths() {
    for_seeds(80, |rng| {
        let (job, dialect, mut nodes) = (job(rng), Dialect::new(rng), nodes(rng, random::name));
        nodes.retain(|node| node.last().is_none_or(|name| !name.is_empty()));
        let (records, indexes) = records(rng, &nodes, &job);
        let depth = nodes.iter().map(Vec::len).max().unwrap() + 1;
        let cells = |index: usize| {
            Vec::from_iter((0..depth).map(|at| nodes[index].get(at).cloned().unwrap_or_default()))
        };
        let lines = records
            .iter()
            .zip(indexes)
            .map(|(it, index)| line(it, "".into(), &cells(index), &dialect));
        let mut options = options_without_encoding(&job, &dialect);
        options.push(pick(rng, &["--levels=6..".to_owned(), format!("--levels=6..{}", 5 + depth)]));
        assert_rows(
            &run_somehow(rng, &options, &Vec::from_iter(lines)),
            &job.rollup(&records),
            &options,
        );
    });
}

#[test]
fn a_tree_gives_the_rows_of_its_paths() {
    let scratch = Scratch::default();
    for_seeds(120, |rng| {
        let (mut job, dialect, nodes) = (job(rng), Dialect::new(rng), nodes(rng, filled_name));
        // Where no option changes paths, records are tallied by row until a state grows.
        if rng.bool() {
            job.switches.retain(|it| ["--decode=percent", "--keep-empty"].contains(it));
            (job.max_depth, job.measures[2]) = (None, MEASURES[pick(rng, &[7, 8, 10])]);
        }
        let id = |index: usize| {
            BString::from(if index == 0 { String::new() } else { index.to_string() })
        };
        let row = |(index, node): (usize, &Node)| {
            let parent =
                nodes.iter().position(|other| other[..] == node[..node.len() - 1]).unwrap();
            dialect.line(&[node[node.len() - 1].clone(), id(index), id(parent)])
        };
        let mut rows: Vec<_> = nodes.iter().enumerate().skip(1).map(row).collect();
        rng.shuffle(&mut rows);
        scratch.write(
            "tree",
            [dialect.line(&["name", "id", "up"].map(Into::into)), rows.concat()].concat(),
        );

        let (records, indexes) = records(rng, &nodes, &job);
        let lines: Vec<_> = records
            .iter()
            .zip(indexes)
            .map(|(it, index)| line(it, id(index), &[], &dialect))
            .collect();
        let mut options = options_without_encoding(&job, &dialect);
        options.extend([
            format!("--tree={}", scratch.path("tree").display()),
            "--tree-columns=id,up,name".into(),
            "--path=2".into(),
        ]);
        // With many copies, most ids are known to the table already.
        let copies = pick(rng, &[1, 1, 100]);
        let (lines, records) = (vec![lines; copies].concat(), vec![records; copies].concat());
        assert_rows(&run_somehow(rng, &options, &lines), &job.rollup(&records), &options);
    });
}

#[test]
fn a_lookup_gives_the_row_of_the_longest_prefix_or_of_the_equal_value() {
    let scratch = Scratch::default();
    for_seeds(80, |rng| {
        let (mut job, dialect) = (job(rng), Dialect::new(rng));
        let nodes = nodes(rng, |rng| pick(rng, &["a", "b", "a-", "ab", "é"]).into());
        let listed: Vec<_> =
            (0..nodes.len()).filter(|&index| index == 1 || rng.u8(..4) == 0).collect();
        let name = |index: usize| {
            let mut names = nodes[index].clone();
            if job.switches.contains(&"--reverse") {
                names.reverse();
            }
            bstr::join(job.separator, names).to_str_lossy().into_owned()
        };
        let teams: String =
            listed.iter().map(|&index| format!("\"{}\",t{}\n", name(index), index % 3)).collect();
        scratch.write("teams", format!("path,team\n{teams}"));
        scratch.write("sites", "team;site\nt0;north\nt1;south\n");

        let (mut records, indexes) = records(rng, &nodes, &job);
        let lines: Vec<_> =
            records.iter().map(|it| line(it, it.path.clone(), &[], &dialect)).collect();
        let mut options = [job.options(), dialect.options()].concat();
        options.extend(
            ["teams", "sites"].map(|name| format!("--lookup={}", scratch.path(name).display())),
        );
        options.push("--group-by=site".to_owned());
        for (record, index) in records.iter_mut().zip(indexes) {
            let longest = listed
                .iter()
                .filter(|&&it| nodes[index].starts_with(&nodes[it]))
                .max_by_key(|&&it| nodes[it].len());
            record.group = longest.map_or("", |index| ["north", "south", ""][index % 3]).into();
        }
        job.switches.push("--group-by=1");
        assert_rows(&run_somehow(rng, &options, &lines), &job.rollup(&records), &options);
    });
}

/// Some nodes get an amount of their own. Each of those then gets a record with all that is at or below it.
#[test]
fn inclusive_amounts_give_the_rows_of_their_parts() {
    for_seeds(100, |rng| {
        let (mut job, dialect, nodes) = (job(rng), Dialect::new(rng), nodes(rng, filled_name));
        job.strip = rng.usize(..2);
        job.switches.extend(["--lowercase", "--rewrite a c"].iter().filter(|_| rng.u8(..4) == 0));
        let own: BTreeMap<_, _> =
            nodes.iter().map(|node| (node, rng.i32(-60..60))).filter(|(_, it)| *it > -20).collect();
        let record = |node: &Node, amount: i32| Record {
            path: encoded(node, &job),
            amount: own.contains_key(node).then(|| amount.into()),
            text: "t".into(),
            ..Record::default()
        };
        let total = |node: &Node| {
            own.iter().filter(|(it, _)| it.starts_with(node)).map(|(_, amount)| amount).sum()
        };
        let mut listed: Vec<_> =
            nodes.iter().filter(|node| own.contains_key(node) || rng.bool()).collect();
        rng.shuffle(&mut listed);
        let lines = listed
            .iter()
            .flat_map(|node| line(&record(node, total(node)), encoded(node, &job), &[], &dialect));
        let parts: Vec<_> =
            listed.iter().map(|node| record(node, own.get(node).copied().unwrap_or(0))).collect();
        let options = [job.options(), dialect.options(), vec!["--inclusive".to_owned()]].concat();
        assert_rows(&local(&options, &Vec::from_iter(lines)).ok(), &job.rollup(&parts), &options);
    });
}

/// Enough records for several threads. Each month is a tree of its own, the second sum lacks some
/// amounts, and some inputs end in a grand total.
#[test]
fn many_inclusive_amounts_give_the_rows_of_their_parts() {
    for_seeds(6, |rng| {
        let (mut lines, mut parts, mut grand_total) = (Vec::new(), String::new(), 0);
        for month in 0..rng.usize(1..3) {
            // Each node's parent comes before it, and the first is the root.
            let mut nodes = vec![(0, String::new())];
            for number in 1..40_000 {
                let parent = rng.usize(..number);
                nodes.push((parent, format!("{}/n{number}", nodes[parent].1)));
            }
            let mut totals = vec![[0; 2]; nodes.len()];
            for (number, (parent, path)) in nodes.iter().enumerate().skip(1).rev() {
                let own = [rng.i64(-9..99), rng.i64(-9..99)];
                let stated = pick(rng, &[0, 1, 2, 2]);
                let cells = |amounts: [i64; 2]| {
                    let cell = |sum: usize| amounts[..stated].get(sum).map(i64::to_string);
                    format!(
                        "m{month},{path},{},{}\n",
                        cell(0).unwrap_or_default(),
                        cell(1).unwrap_or_default()
                    )
                };
                (0..stated).for_each(|sum| totals[number][sum] += own[sum]);
                if stated > 0 {
                    lines.push(cells(totals[number]));
                    parts += &cells(own);
                }
                (0..2).for_each(|sum| totals[*parent][sum] += totals[number][sum]);
            }
            grand_total += totals[0][0];
        }
        lines.extend(rng.bool().then(|| format!("m0,total,{grand_total},\n")));
        rng.shuffle(&mut lines);
        let job = "--no-header --group-by 1 --path 2 --count --sum 3 --sum 4";
        let threads = pick(rng, &[1, 2, 5]);
        let words = |text: &str| Vec::from_iter(text.split(' ').map(str::to_owned));
        let options = words(&format!("{job} --inclusive --threads {threads} --memory 64M"));
        let expected = local(&words(job), parts.as_bytes()).ok();
        assert_rows(&local(&options, lines.concat().as_bytes()).ok(), &expected, &options);
    });
}
