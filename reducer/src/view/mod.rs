//! `pathroll-reducer view`: shows a result, or how it differs from an earlier one.
//!
//! A [`source`] reads rows of some [`shape`], and [`compare`] joins two sources. All rows go to
//! [`export`] or [`folded`]; or the largest are [`select`]ed into a [`tree`], for the [`terminal`] or a [`page`].

mod compare;
mod export;
mod folded;
mod page;
mod select;
mod shape;
mod source;
mod terminal;
mod text;
mod tree;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use pathroll_common::job::{Job, JobKind};
use pathroll_common::output::Output;
use pathroll_common::system::{Resources, parallel::lock};
use pathroll_common::usage;

use select::Selection;
use source::{Scope, Source, Visit};
use tree::Tree;

const ABOUT: &str = "\
Shows the result of a roll-up as a tree, largest first, or writes it as a page or for other tools.

  $ run-local.sh --sum size listing.csv | pathroll-reducer view --bytes

It also takes the job's options, which tell it the separator, the groups and the measures. Without \
them or a header, it reads / paths and sums. The terminal shows the 40 largest nodes, unless \
--depth, --top or --min-percent says which.";

#[derive(Parser)]
#[command(name = "pathroll-reducer-view", about = ABOUT)]
#[command(override_usage = "pathroll-reducer view [OPTIONS] [RESULT]...")]
pub struct Arguments {
    /// Result files, or a job's output folder [default: standard input]
    #[arg(value_name = "RESULT")]
    results: Vec<PathBuf>,
    /// Show the change since this earlier result
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    /// What to write
    #[arg(id = "form", long = "format", value_name = "FORMAT", default_value = "terminal")]
    format: Format,
    /// The measure to show, by its name or its number from 1 [default: the first]
    #[arg(long, value_name = "NAME")]
    measure: Option<String>,
    /// Only this node and those below it
    #[arg(id = "subtree", long = "under", value_name = "PATH", allow_hyphen_values = true)]
    under: Option<String>,
    /// At most N levels below the top
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// At most N children of each node
    #[arg(id = "children", long = "top", value_name = "N")]
    top: Option<usize>,
    /// Only nodes that have this share of the whole
    #[arg(long, value_name = "PERCENT")]
    min_percent: Option<f64>,
    /// Show the measure as sizes: KiB, MiB and so on
    #[arg(long)]
    bytes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A tree
    Terminal,
    /// One page that works offline
    Html,
    /// All rows, for spreadsheets
    Csv,
    /// All rows; with --baseline: path, old, new and change, the largest change first
    Tsv,
    /// All rows as stacks, for flame graph tools
    Folded,
}

pub fn run(job: &Job, arguments: &Arguments) -> Result<()> {
    let is_tree = matches!(arguments.format, Format::Terminal | Format::Html);
    if matches!(job.kind, JobKind::Rank | JobKind::Expand) {
        usage!("view shows the result of a roll-up, not that of {}", job.kind.name());
    } else if !is_tree && (arguments.top.is_some() || arguments.min_percent.is_some()) {
        usage!("this --format has all rows; --top and --min-percent are for terminal and html");
    } else if arguments.format == Format::Folded && arguments.baseline.is_some() {
        usage!("--format folded takes no --baseline; fold both results, and use difffolded.pl");
    }
    // Deep rows are cheap to drop from a tree, whose top may not be known yet.
    let scope = Scope::new(job, arguments.under.as_deref(), arguments.depth.filter(|_| !is_tree))?;
    let source = Source::open(&arguments.results, job, &scope)?;
    let baseline =
        arguments.baseline.clone().map(|old| Source::open(&[old], job, &scope)).transpose()?;
    let chosen = source.shape.choose(arguments.measure.as_deref())?;
    let mut measures = vec![chosen];
    if arguments.format == Format::Html {
        measures.extend(source.shape.numeric().filter(|&other| other != chosen));
    }

    let (output, threads) = (Output::standard()?, Resources::new(&job.flags.run).threads.min(4));
    let read = |threads, visit: Visit| match &baseline {
        Some(old) => compare::join(old, &source, &measures, threads, visit),
        None => source.read(&measures, threads, visit),
    };
    if !is_tree {
        let table = export::Table {
            shape: &source.shape,
            is_csv: arguments.format == Format::Csv,
            output: &output,
        };
        return match arguments.format {
            Format::Folded => folded::write(&source, chosen, &output),
            _ if baseline.is_some() => {
                table.write_changes(chosen, threads, |visit| read(threads, visit))
            }
            _ => table.write_rows(|visit| read(1, visit)),
        };
    }

    let selection = Mutex::new(Selection::new(measures.len(), arguments.depth));
    read(threads, &|batch| {
        lock(&selection).offer(batch);
        Ok(())
    })?;
    let tree =
        Tree::new(&mut lock(&selection), &source.shape, &measures, &scope, baseline.is_some())?;
    let text = match arguments.format {
        Format::Html => page::write(tree, arguments),
        _ => terminal::write(tree, arguments),
    };
    output.write(text.as_bytes())
}
