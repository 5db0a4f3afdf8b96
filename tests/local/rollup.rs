//! The roll-up against the naive reference.

use std::collections::BTreeMap;
use std::slice;

use bstr::ByteSlice;
use fastrand::Rng;
use pathroll_tests::random::{self, Dialect, for_seeds, pick};
use pathroll_tests::reference::{Job, MEASURES, Record};
use pathroll_tests::{local, reducer, sorted};

use crate::{assert_rows, run_somehow};

fn check(rng: &mut Rng, job: &Job, count: usize, copies: usize) {
    let (records, dialect) = (random::records(rng, count, job.separator), Dialect::new(rng));
    let records = vec![records; copies].concat();
    let lines: Vec<_> =
        records.iter().map(|record| dialect.write(slice::from_ref(record))).collect();
    let options = [job.options(), dialect.options()].concat();
    assert_rows(&run_somehow(rng, &options, &lines), &job.rollup(&records), &options);
}

#[test]
fn any_job_gives_the_reference_rows_however_it_is_run() {
    for_seeds(300, |rng| {
        let (job, count) = (random::job(rng), rng.usize(..=128));
        check(rng, &job, count, 1);
    });
}

/// After some 4,000 records, a path that is spelled like a known key skips the rules for paths.
#[test]
fn paths_that_come_again_give_the_reference_rows() {
    for_seeds(40, |rng| {
        let mut job = random::job(rng);
        job.measures = vec![MEASURES[0]];
        job.switches.truncate(1);
        check(rng, &job, 30, 300);
    });
}

#[test]
fn inputs_of_many_blocks_and_spills_give_the_reference_rows() {
    for_seeds(10, |rng| {
        let mut job = random::job(rng);
        job.measures.retain(|measure| measure[0] != "--quantile");
        job.measures.push(MEASURES[0]);
        check(rng, &job, 8000, 1);
    });
}

/// A table that is full makes the threads route their keys to partitions, which in so little memory
/// also put records off and spill.
#[test]
fn records_that_are_routed_give_the_reference_rows() {
    for_seeds(60, |rng| {
        let mut job = random::job(rng);
        job.measures.retain(|measure| measure[0] != "--quantile");
        job.measures.push(MEASURES[0]);
        job.switches.retain(|&switch| switch != "--reverse");
        let (mut records, dialect) = (random::records(rng, 3000, job.separator), Dialect::new(rng));
        if rng.bool() {
            // As in a listing, no path comes twice.
            for (number, record) in records.iter_mut().enumerate() {
                record.path.extend(format!("{}{number}", job.separator).bytes());
            }
        }
        let sorted_len = random::pick(rng, &[0, 0, 0, 1000, 3000]);
        records[..sorted_len].sort_by(|a, b| a.path.cmp(&b.path));
        let mut options = [job.options(), dialect.options()].concat();
        options.push(format!("--memory={}", random::pick(rng, &["20K", "100K", "400K"])));
        options.push(format!("--threads={}", random::pick(rng, &[1, 3])));
        let rows = local(&options, &dialect.write(&records)).ok();
        assert_rows(&rows, &job.rollup(&records), &options);
    });
}

/// Merging is associative and commutative, and has the state of no records as its identity.
#[test]
fn each_measure_obeys_the_merge_laws() {
    for_seeds(3, |rng| {
        let dialect = Dialect::new(rng);
        let parts = [(); 3].map(|()| {
            let count = random::pick(rng, &[1, 20, 400]);
            dialect.write(&random::records(rng, count, "/"))
        });
        for measure in MEASURES.into_iter().chain([&["--approx-distinct", "3"][..]]) {
            let job = Job {
                measures: vec![measure],
                separator: "/",
                max_depth: Some(1),
                ..Job::default()
            };
            let options = [job.options(), dialect.options()].concat();
            let store =
                |part: &[u8]| local(&[&options[..], &["--partial".to_owned()]].concat(), part).ok();
            let merge =
                |a: &[u8], b: &[u8]| reducer(&["--partial"], &sorted(&[a, b].concat())).ok();
            let ([a, b, c], nothing) = (parts.each_ref().map(|part| store(part)), store(b""));
            let whole = local(&options, &parts.concat()).ok();
            for merged in [
                merge(&merge(&a, &b), &c),
                merge(&a, &merge(&b, &c)),
                merge(&merge(&c, &nothing), &merge(&a, &b)),
            ] {
                assert_rows(&reducer(&[""; 0], &merged).ok(), &whole, &options);
            }
        }
    });
}

/// A record stands once on each node above it, so the selves of its copies are the totals.
#[test]
fn expand_gives_each_prefix_of_each_record() {
    for_seeds(50, |rng| {
        let job = Job {
            measures: vec![MEASURES[1], MEASURES[10]],
            separator: "/",
            min_depth: 1,
            ..Job::default()
        };
        let (records, dialect): (Vec<Record>, _) =
            (random::records(rng, 40, "/"), Dialect::new(rng));
        let expanded = local(
            &[vec!["expand".to_owned()], dialect.options()].concat(),
            &dialect.write(&records),
        )
        .ok();
        let options = [job.options(), dialect.options()].concat();
        let columns = |rows: &[u8], wanted: [usize; 3]| {
            let pick = |row: &[u8]| {
                wanted.map(|index| row.split_str("\t").nth(index).unwrap()).join(&b'\t')
            };
            bstr::join("\n", rows.lines().map(pick))
        };
        let selves = columns(&local(&options, &expanded).ok(), [0, 1, 4]);
        assert_rows(&selves, &columns(&job.rollup(&records), [0, 3, 6]), &options);
    });
}

/// Enough records for the threads to remember recent keys. Some are about as long as a slot of that
/// memory, or as half of one, and many are the start of another.
#[test]
fn busy_paths_that_differ_only_at_their_ends_are_told_apart() {
    for_seeds(8, |rng| {
        let mut path = |_| {
            let end: String = (0..rng.usize(..8)).map(|_| rng.char('8'..='=')).collect();
            format!("/{}{end}", "x".repeat(pick(rng, &[1, 60, 119])))
        };
        let paths: Vec<_> = (0..20_000).map(&mut path).collect();
        let (mut input, mut counts) = (String::new(), BTreeMap::<_, usize>::new());
        for _ in 0..300_000 {
            let path = &paths[rng.usize(..paths.len()) >> rng.u8(..12)];
            input.extend([path, "\n"]);
            *counts.entry(path).or_default() += 1;
        }
        let rows: String =
            counts.iter().map(|(path, count)| format!("{path}\t{count}\n")).collect();
        let memory = pick(rng, &["--memory=1M", "--memory=1G"]);
        let options = ["--delimiter=none", "--no-header", "--scope=self", "--threads=1", memory]
            .map(str::to_owned);
        let result = local(&options, input.as_bytes()).ok();
        assert_rows(&result, format!("/\t0\n{rows}").as_bytes(), &options);
    });
}
