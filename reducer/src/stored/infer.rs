//! Learns the columns of a stored result: from its header, the job's options, or its first row.

use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::end_mark::is_mark;
use pathroll_common::error::Result;
use pathroll_common::escape::{escaped, quote, unescaped};
use pathroll_common::input::lines;
use pathroll_common::measure::Answer;
use pathroll_common::plan::{MeasureSpec, Merge};
use pathroll_common::result::{MeasureInfo, ResultKind, SCOPES, Shape, TOTAL};
use pathroll_common::{bail_data, data_error};

use super::fields::{Field, Syntax};

/// How a stored result is laid out.
pub struct StoredLayout {
    pub syntax: Syntax,
    /// The names of its columns, as a header has them.
    pub header: Option<Vec<u8>>,
    pub shape: Shape,
}

pub fn is_header(line: &[u8]) -> bool {
    line.ends_with_str(SCOPES[TOTAL]) && line.contains_str("path\t") && line.contains_str(SCOPES[1])
}

/// The layout that the first lines of a result show, with what the job's options add.
pub fn layout(sample: &[u8], job: &Merge) -> Result<StoredLayout> {
    let mut lines: Vec<_> = lines(sample).filter(|line| !line.is_empty()).collect();
    let syntax = lines.first().map_or(Syntax::Tsv, |line| Syntax::of(line));
    let header = match syntax {
        Syntax::JsonLines(_) => Some(member_names(lines[0])?),
        // Sorting a result moves its header.
        Syntax::Tsv => {
            lines.iter().position(|line| is_header(line)).map(|at| lines.remove(at).to_vec())
        }
    };
    lines.retain(|line| !is_header(line));
    let names: Vec<_> =
        header.iter().flat_map(|line| line.split_str("\t")).map(Field::from).collect();
    let split = |line| {
        let mut fields = Vec::new();
        syntax.split(line, &mut fields).ok().map(|()| fields)
    };
    let rows: Vec<_> = lines.into_iter().filter_map(split).collect();

    let (groups, measures) = count_columns(&names, rows.first().map(Vec::as_slice), job)?;
    let name =
        |column: usize| names.get(column).map(|name| unescaped(name).to_str_lossy().into_owned());
    let group = |index: usize| {
        let given = || job.groups.get(index).map(|group| group.name());
        name(index).or_else(given).unwrap_or_else(|| format!("group_{}", index + 1))
    };
    let measure = |index: usize| {
        let column = groups + 1 + SCOPES.len() * index + TOTAL;
        let total = rows.iter().filter_map(|row| row.get(column)).find(|cell| !cell.is_empty());
        let name =
            name(column).map(|name| name.strip_suffix(SCOPES[TOTAL]).unwrap_or(&name).to_owned());
        let derived = index.checked_sub(job.measures.len()).filter(|_| !job.measures.is_empty());
        let name = name.or_else(|| job.derived.get(derived?).map(ToString::to_string));
        describe(index, name, job.measures.get(index), total)
    };
    let (groups, measures) =
        ((0..groups).map(group).collect(), (0..measures).map(measure).collect());
    let shape =
        Shape { kind: ResultKind::Rollup, groups, measures, paths: job.paths.for_results() };
    Ok(StoredLayout { syntax, header, shape })
}

fn member_names(line: &[u8]) -> Result<Vec<u8>> {
    let members: serde_json::Map<_, _> =
        serde_json::from_slice(line).map_err(|error| data_error!("{error}").at_line(1))?;
    Ok(bstr::join("\t", members.keys().map(|name| escaped(name.as_bytes()))))
}

/// The numbers of groups and of measures.
fn count_columns(names: &[Field], row: Option<&[Field]>, job: &Merge) -> Result<(usize, usize)> {
    let Some(first) = Some(names).filter(|names| !names.is_empty()).or(row) else {
        return Ok((job.groups.len(), job.measures.len().max(1)));
    };
    if is_mark(&first.join(&b'\t'))
        || first.last().is_some_and(|last| matches!(last[..], [b'@', b'1' | b'2', ..]))
    {
        bail_data!("these are lines for the reducer; make a result of them with merge");
    }
    let is_path = |&at: &usize| first[at].starts_with(b"/") && (first.len() - at) % 3 == 1;
    let groups = match job.measures.len() {
        _ if !names.is_empty() => names.iter().position(|name| **name == *b"path"),
        0 if !job.groups.is_empty() => Some(job.groups.len()),
        1.. if !job.derived.is_empty() => Some(job.groups.len()),
        0 => (0..first.len()).find(is_path).or(Some((first.len() - 1) % 3)),
        measures => first.len().checked_sub(1 + 3 * measures),
    };
    let cells = groups.map_or(0, |groups| first.len().saturating_sub(groups + 1));
    let expected = job.measures.len()..=job.measures.len() + job.derived.len();
    let are_scopes = |groups: usize| {
        names
            .iter()
            .skip(groups + 1)
            .zip(SCOPES.iter().cycle())
            .all(|(name, scope)| name.ends_with_str(scope))
    };
    let fits =
        cells > 0 && cells % 3 == 0 && (job.measures.is_empty() || expected.contains(&(cells / 3)));
    match groups {
        Some(groups) if fits && are_scopes(groups) => Ok((groups, cells / 3)),
        _ => Err(data_error!(
            "{} is no row of a roll-up{}, which has its groups, a path, and three cells for each measure, as TSV or JSON",
            quote(&first.join(&b'\t')),
            if job.measures.is_empty() { "" } else { " with these options" }
        )
        .at_line(1)),
    }
}

/// A measure, from its name in the header, the job's options and its first total. Nothing is
/// assumed from a name: `max_size` may be a sum.
fn describe(
    index: usize,
    name: Option<String>,
    spec: Option<&MeasureSpec>,
    total: Option<&Field>,
) -> MeasureInfo {
    let name =
        name.or(spec.map(MeasureSpec::name)).unwrap_or_else(|| format!("measure_{}", index + 1));
    match spec {
        Some(spec) => MeasureInfo::new(name, spec.kind, Some(spec)),
        None if total.is_some_and(|cell| Decimal::decode(cell).is_none()) => {
            MeasureInfo { name, answer: Answer::Text, unit: None }
        }
        None => MeasureInfo { name, answer: Answer::Unknown, unit: None },
    }
}
