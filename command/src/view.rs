//! The command line of `pathroll view` and `pathroll-reducer view`.

use std::path::PathBuf;

use clap::Args;
use pathroll_common::plan::TreeOptions;

/// What `view` does, for its help.
pub const ABOUT: &str = "\
Shows the result of a roll-up as a tree, largest first, or writes it as a page or for other tools.

  $ pathroll --sum size listing.csv -o usage.tsv
  $ pathroll view --bytes usage.tsv

It also takes the job's options, which tell it the separator, the groups and the measures. Without \
them it reads / paths, and shows only what the numbers prove. The terminal shows the 40 largest nodes, unless \
--depth, --top or --min-percent says which.";

/// The options of `view`.
#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct ViewFlags {
    /// Result files, or a job's output folder [default: standard input]
    #[arg(value_name = "RESULT")]
    pub results: Vec<PathBuf>,
    /// Write to this file; its suffix picks the format
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What to write [default: terminal]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<String>,
    /// Show the change since this earlier result
    #[arg(long, value_name = "OLD")]
    pub baseline: Option<PathBuf>,
    /// Only this node and those below it; repeatable
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub under: Vec<String>,
    /// At most N levels below the top
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// At most N children of each node
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Only nodes that have this share of the whole
    #[arg(long, value_name = "PERCENT")]
    min_percent: Option<f64>,
    #[command(flatten)]
    shown: MeasureFlags,
}

impl ViewFlags {
    /// What the tree is to show.
    pub fn tree(&self) -> TreeOptions {
        TreeOptions {
            depth: self.depth,
            top: self.top,
            min_percent: self.min_percent,
            ..self.shown.tree()
        }
    }
}

/// Which measure a tree shows, and how.
#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct MeasureFlags {
    /// The measure that the tree shows, by its name or its number from 1 [default: the first]
    #[arg(long, value_name = "NAME")]
    measure: Option<String>,
    /// Show a measure as sizes: KiB, MiB and so on
    #[arg(long)]
    bytes: bool,
}

impl MeasureFlags {
    /// What the tree is to show.
    pub fn tree(&self) -> TreeOptions {
        TreeOptions { measure: self.measure.clone(), bytes: self.bytes, ..TreeOptions::default() }
    }
}
