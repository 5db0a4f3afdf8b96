//! The peak of memory, for jobs of many shapes under a small `--memory`.

use std::fmt::Write;

use bstr::ByteSlice;
use fastrand::Rng;
use pathroll_tests::Scratch;
use pathroll_tests::random::{for_seeds, pick};

const MEMORY_MIB: usize = 24;

/// The manual's bound: this multiple of `--memory`, and so much for the program and for each thread.
const MULTIPLE: f64 = 1.25;
const PROGRAM_MIB: usize = 12;
const THREAD_MIB: usize = 3;

const MEASURES: [&str; 7] = [
    "--sum 2",
    "--mean 2",
    "--min 2",
    "--max-text 3",
    "--distinct 3",
    "--approx-distinct 3",
    "--quantile 0.5:2",
];

#[derive(Debug)]
struct Shape {
    measures: usize,
    depth: usize,
    name_len: usize,
    value_len: usize,
    /// How many records each path has.
    repeats: usize,
}

impl Shape {
    fn new(rng: &mut Rng) -> Self {
        let depth = pick(rng, &[1, 3, 8, 60, 300]);
        Self {
            measures: pick(rng, &[1, 1, 2, 6, 40]),
            depth,
            name_len: pick(rng, &[6, 6, 40, 600]).min(3000 / depth),
            value_len: pick(rng, &[7, 7, 36, 400, 20_000]),
            repeats: pick(rng, &[1, 1, 20, 1_000_000]),
        }
    }

    /// Enough for the heavier jobs to fill the memory several times, and few enough to be quick.
    fn record_count(&self) -> usize {
        let key = self.depth * self.name_len;
        let states = self.depth * self.measures * (100 + self.value_len / 8);
        let bytes = self.value_len + key + states + self.depth * key / self.repeats;
        ((6 * MEMORY_MIB) << 20) / bytes + 1
    }

    /// A path, a number and a text, in each of so many records.
    fn records(&self, rng: &mut Rng, count: usize) -> String {
        let (mut text, paths) = (String::new(), count.div_ceil(self.repeats) as u64);
        for record in 0..count {
            let mut path = Rng::with_seed(rng.u64(..paths));
            for level in 1..=self.depth {
                let name = path.u32(..if level < self.depth { 30 } else { 1_000_000 });
                write!(text, "/{name:x>0$}", self.name_len).unwrap();
            }
            writeln!(text, ",{},{record:v>1$}", rng.u32(..), self.value_len).unwrap();
        }
        text
    }
}

#[test]
fn the_peak_stays_within_the_stated_multiple_of_memory() {
    for_seeds(24, |rng| {
        let (shape, scratch, threads) =
            (Shape::new(rng), Scratch::default(), pick(rng, &[1, 2, 4]));
        let count = shape.record_count();
        scratch.write("in.csv", shape.records(rng, count));

        // Each way to run prints the number of records that the result has seen.
        let limits = format!("--memory {MEMORY_MIB}M --threads {threads} --no-header");
        let measures: Vec<_> = (0..shape.measures).map(|_| pick(rng, &MEASURES)).collect();
        let rollup = format!("--path 1 --count {} {limits}", measures.join(" "));
        let rank = format!("rank --group-by 1 --by 2 --values 3 {limits}");
        let timed = "/usr/bin/time -a -o peaks -f %M";
        let root = "sed -n 1p | cut -f 4";
        let command = match rng.u8(..5) {
            0 | 1 => format!("{timed} pathroll {rollup} --no-output-header in.csv | {root}"),
            2 => format!(
                "{timed} pathroll-mapper {rollup} in.csv | sort | {timed} pathroll-reducer {rollup} | {root}"
            ),
            3 => format!("{timed} pathroll {rank} --format rows --no-output-header in.csv | wc -l"),
            _ => format!(
                "{timed} pathroll-mapper {rank} in.csv | sort | {timed} pathroll-reducer {rank} --format rows | wc -l"
            ),
        };
        assert_eq!(scratch.sh(&command).ok().trim().as_bstr(), count.to_string(), "{command}");

        let peak = scratch.sh("sort -n peaks | tail -n 1").ok();
        let peak_mib = peak.to_str_lossy().trim().parse::<usize>().unwrap() >> 10;
        let bound = (MULTIPLE * MEMORY_MIB as f64) as usize + PROGRAM_MIB + threads * THREAD_MIB;
        println!("{peak_mib} of {bound} MiB for {count} records, {shape:?}: {command}");
        assert!(peak_mib <= bound);
    });
}

#[test]
fn mapper_and_reducer_stay_small_however_many_keys_there_are() {
    let scratch = Scratch::default();
    scratch.sh("seq 2000000 | sed 's|.*|1,/d/&/part-0000|' > many.csv").ok();
    let peak_mib = |command: &str| {
        let peak = scratch.sh(&format!("/usr/bin/time -f %M -o peak {command} && cat peak")).ok();
        peak.to_str_lossy().trim().parse::<usize>().unwrap() >> 10
    };
    for form in ["--sorted", "--threads=2"] {
        assert!(peak_mib(&format!("pathroll-mapper --memory 64M {form} many.csv > lines")) < 96);
    }
    scratch.sh("sort -o lines lines").ok();
    assert!(peak_mib("pathroll-reducer lines > rows") < 16);
    assert_eq!(scratch.sh("wc -l < rows").ok(), "4000002\n");
}
