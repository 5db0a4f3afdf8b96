//! The command line of `pathroll view`, which is also `pathroll-reducer view`.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, Command};
use pathroll_command::arguments::{self, CommandLine};
use pathroll_command::view::{ABOUT, ViewFlags};
use pathroll_command::{JobKind, JobOptions, provenance, terminal};
use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::input::files::JOB_COPY;
use pathroll_common::plan::{Header, Presentation, Provenance, Screen};

use crate::extension::Extension;
use crate::format::{self, Shows};
use crate::view::{View, view};

/// The subcommand of this program.
pub fn command_line(program: &str) -> CommandLine {
    let command = ViewFlags::augment_args(Command::new(format!("{program}-view")));
    let formats = format::names(|format| format.shows != Shows::Ranking);
    let help = format!("What to write: {} [default: terminal]", formats.join(", "));
    let command = command
        .about(ABOUT)
        .override_usage(format!("{program} view [OPTIONS] [RESULT]..."))
        .mut_arg("format", |flag| flag.help(help));
    let also_shown =
        &["derive", "having", "sort", "ascending", "limit", "scope", "with", "heading"];
    CommandLine { shows_job_options: false, also_shown, ..CommandLine::new(command, formats) }
}

/// Runs the subcommand with the arguments that follow its name.
pub fn run(program: &str, arguments: &[OsString]) -> anyhow::Result<()> {
    let Some((job, flags)) = command_line(program).parse::<ViewFlags>(arguments)? else {
        return Ok(());
    };
    // The job that a result holds stands beneath the flags.
    match flags.results.first().filter(|_| job.file.is_none()).and_then(|it| stored_job(it)) {
        Some(stored) => {
            let own =
                command_line(program).parse::<ViewFlags>(&["--job".into(), stored.clone()])?;
            let Some((own, _)) = own else { return Ok(()) };
            if let Some(name) = job.differs_from(&own) {
                bail_usage!(
                    "this result was made without that --{name}, and view cannot apply it; see --under, --depth and --having"
                );
            } else if own.presentation.refinement.has_other_columns() {
                bail_usage!(
                    "this result was written with --scope or --with, and view needs three columns for each measure"
                );
            }
            let options = arguments.iter().take_while(|word| *word != "--").count();
            let (options, rest) = arguments.split_at(options);
            run(program, &[options, &["--job".into(), stored], rest].concat())
        }
        None => Ok(show(&job, flags)?),
    }
}

/// What `--job` takes for the job in a cluster's output, or in a file of Parquet.
fn stored_job(result: &Path) -> Option<OsString> {
    let copy = result.join(JOB_COPY);
    if copy.is_file() {
        return Some(copy.into());
    }
    (Extension::installed()?.job_in)(result).map(|text| arguments::inline(&text).into())
}

fn show(job: &JobOptions, flags: ViewFlags) -> Result<()> {
    if matches!(job.kind, JobKind::Rank | JobKind::Expand) {
        bail_usage!("view shows the result of a roll-up, not that of {}", job.kind);
    }
    let file = terminal::output_file(flags.output.as_deref());
    let by_suffix =
        file.filter(|_| flags.format.is_none()).map(format::of_file).transpose()?.flatten();
    let provenance = provenance::of(job, &flags.results, true);
    let title = flags.baseline.as_ref().filter(|_| !job.settings.has("heading")).map(|old| {
        format!("{}, against {}", provenance.title, old.file_name().unwrap_or_default().display())
    });
    let is_tree = !job.presentation.refinement.is_flat();
    let presentation = Presentation {
        format: flags.format.clone().or(by_suffix).or(is_tree.then(|| "terminal".to_owned())),
        refinement: job.presentation.refinement.clone(),
        header: if job.presentation.header == Header::Never && job.file.is_none() {
            Header::Never
        } else {
            Header::WherePossible
        },
        tree: flags.tree(),
        provenance: Provenance { title: title.unwrap_or(provenance.title), ..provenance },
        job: job.presentation.job.clone(),
        screen: if file.is_some() { Screen::default() } else { terminal::screen() },
        ..Presentation::default()
    };
    let narrows = presentation.tree.top.is_some() || presentation.tree.min_percent.is_some();
    if narrows && format::find(&presentation)?.shows != Shows::Largest {
        bail_usage!("this --format has all rows; --top and --min-percent are for a tree or a page");
    }
    let mut plan = job.merge_plan()?;
    if !flags.under.is_empty() {
        plan.paths = plan.paths.for_subtrees(&flags.under);
    }
    let output = terminal::open_output(file)?;
    output.refuse_to_replace(job.file.as_slice())?;
    let request =
        View { results: flags.results, baseline: flags.baseline, job: plan, presentation };
    view(&request, &*output, &job.context(false))
}
