//! The columns that a job's options ask for.

use bstr::ByteSlice;
use pathroll_common::job::{ColumnName, Comparand, Job, JobKind};
use pathroll_common::measure::Argument;

#[derive(Clone, Debug)]
pub struct Needs {
    /// The column of the path, if the options name it.
    pub path: Option<ColumnName>,
    /// All columns asked for, but those that `--assume` can stand in for.
    pub all: Vec<ColumnName>,
    /// The columns that are read as numbers, each with whether its values are added or ranked.
    pub numbers: Vec<(ColumnName, bool)>,
    /// The fewest fields that can serve.
    pub width: usize,
}

impl Needs {
    pub fn of(job: &Job) -> Self {
        let (reading, rank) = (&job.flags.reading, &job.flags.rank);
        let path = if job.kind == JobKind::Rank {
            rank.group_by_parent.clone()
        } else {
            reading.path.clone()
        };
        let mut all: Vec<_> = path
            .iter()
            .cloned()
            .chain(job.groups().into_iter().map(|group| group.column))
            .collect();
        let mut numbers = Vec::new();
        for measure in &job.measures {
            all.extend(measure.columns.clone());
            numbers.extend(
                measure
                    .columns
                    .iter()
                    .filter(|_| measure.kind.argument != Argument::Text)
                    .map(|column| (column.clone(), true)),
            );
        }
        if job.kind == JobKind::Rank && rank.bag.is_none() {
            let by = rank.by.clone().unwrap_or(ColumnName::numbered(2));
            all.extend(rank.values.iter().chain([&by]).cloned());
            numbers.push((by, true));
        }
        all.extend(rank.bag.clone());
        let conditions = job.measures.iter().filter_map(|measure| measure.condition.as_ref());
        for comparison in conditions
            .chain(&reading.filters)
            .chain(&job.flags.paths.directory_if)
            .flat_map(|condition| &condition.0)
        {
            all.push(comparison.column.clone());
            numbers.extend(
                matches!(comparison.value, Comparand::Number(_))
                    .then(|| (comparison.column.clone(), false)),
            );
        }
        let width = all.iter().filter_map(ColumnName::number).max().unwrap_or(1);
        // A column of numbers is not the path's.
        let width = width.max(1 + usize::from(!numbers.is_empty()));
        Self { path, all, numbers, width }
    }

    /// Whether a cell is `path`, or the name of a column asked for.
    pub fn is_name(&self, cell: &[u8]) -> bool {
        let name = cell.to_lowercase();
        name == b"path"
            || self
                .all
                .iter()
                .any(|column| column.number().is_none() && column.as_str().as_bytes() == name)
    }
}
