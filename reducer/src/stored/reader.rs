//! Reads the rows of a stored result in batches.

use std::path::PathBuf;
use std::sync::Mutex;

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, quote};
use pathroll_common::input::{Block, Input, whole_lines};
use pathroll_common::parallel::{self, lock};
use pathroll_common::plan::{Merge, plain_name};
use pathroll_common::result::{DESCENDANTS, ResultRows, SCOPES, Shape, change};

use super::extent::Extent;
use super::fields::{Field, Syntax, cell, cell_of};
use super::infer::{self, StoredLayout, is_header};
use crate::extension::Extension;

/// A stored result that is open.
pub struct StoredResult<'a> {
    input: Input<'a>,
    layout: StoredLayout,
    is_empty: bool,
    /// Rows further than this below the top are skipped.
    max_depth: usize,
    extent: Mutex<Extent>,
}

impl<'a> StoredResult<'a> {
    /// Opens the files of one result. The job's paths say which subtrees are read.
    pub fn open(
        files: Vec<PathBuf>,
        job: &Merge,
        max_depth: Option<usize>,
        context: &'a Context,
    ) -> Result<Self> {
        let as_tsv = Extension::installed().map(|extension| extension.as_tsv);
        let input = Input::new(files, context).with_converter(as_tsv);
        let sample = input.sample()?;
        let layout =
            infer::layout(&sample.text, job).map_err(|error| error.in_file(&sample.name))?;
        Ok(Self {
            input,
            layout,
            extent: Mutex::default(),
            is_empty: sample.is_blank(),
            max_depth: max_depth.unwrap_or(usize::MAX),
        })
    }

    pub fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    /// The levels of the rows that were read.
    pub fn extent(&self) -> Extent {
        *lock(&self.extent)
    }

    /// Whether the rows of another result can be compared with these, cell by cell.
    pub fn matches(&self, other: &Self) -> bool {
        let counts = |it: &Self| (it.shape().groups.len(), it.shape().measures.len());
        // Default names have not always been plain ones.
        let names = |it: &Self| {
            let names = it.layout.header.as_ref()?.split_str("\t");
            Some(names.map(|name| plain_name(&name.to_str_lossy())).collect::<Vec<_>>())
        };
        let headers = names(self).zip(names(other));
        self.is_empty
            || (counts(self) == counts(other)
                && headers.is_none_or(|(ours, theirs)| ours == theirs))
    }

    /// Gives all rows to `take`, with the cells of the `wanted` measures. With one thread, they
    /// come in the order of the files.
    pub fn read(
        &self,
        wanted: &[bool],
        threads: usize,
        take: impl Fn(ResultRows) -> Result<()> + Sync,
    ) -> Result<()> {
        parallel::on_threads(threads, || {
            let mut block = Block::default();
            while self.input.next(&mut block, &whole_lines) {
                let (mut rows, mut fields, mut extent) =
                    (ResultRows::new(self.shape()), Vec::new(), Extent::default());
                let end = block.text().bytes().as_ptr_range().end;
                if self.input.each_line(&block, |line| {
                    self.push(
                        (line, line.as_ptr_range().end == end),
                        &mut fields,
                        wanted,
                        (&mut rows, &mut extent),
                    )
                }) {
                    lock(&self.extent).merge(extent);
                    take(rows).inspect_err(|_| self.input.abandon())?;
                }
            }
            Ok(())
        })?;
        self.input.finish()
    }

    #[inline]
    fn push<'l>(
        &self,
        (line, is_unended): (&'l [u8], bool),
        fields: &mut Vec<Field<'l>>,
        wanted: &[bool],
        (rows, extent): (&mut ResultRows, &mut Extent),
    ) -> Result<()> {
        let StoredLayout { syntax, header, shape: Shape { groups, measures, paths, .. } } =
            &self.layout;
        // Each part file has its own header.
        if is_header(line) {
            return match header {
                Some(first) if first != line => {
                    bail_data!("{} is the header of another result", quote(line))
                }
                _ => Ok(()),
            };
        }
        syntax.split(line, fields)?;
        if fields.len() != groups.len() + 1 + SCOPES.len() * measures.len() {
            bail_data!(
                "{} has other columns than the first row: it is cut short, or of another result",
                quote(line)
            );
        }
        let (path, cells) = (&fields[groups.len()], &fields[groups.len() + 1..]);
        if paths.segments(paths.root()) != paths.root() && !path.starts_with(b"/") {
            bail_data!(
                "the path {} does not start with /; give the job's --separator and --reverse",
                quote(path)
            );
        } else if is_unended && matches!(syntax, Syntax::Tsv) && !is_provably_whole(cells) {
            bail_data!("{} has no line end, and its last number may be cut short", quote(line));
        }
        let Some(depth) = paths.depth(path).filter(|&depth| depth <= self.max_depth) else {
            return Ok(());
        };
        extent.add(depth, || {
            cells.chunks(SCOPES.len()).any(|cells| !matches!(&cells[DESCENDANTS][..], b"" | b"0"))
        });

        for group in &fields[..groups.len()] {
            rows.keys.open().extend(group.iter().chain(&[JOIN]));
        }
        rows.keys.push(path);
        for (index, fields) in
            cells.chunks(SCOPES.len()).enumerate().filter(|&(index, _)| wanted[index])
        {
            rows.columns[index].extend(fields.iter().map(|it| cell_of(measures[index].answer, it)));
        }
        Ok(())
    }
}

/// Editors may drop a file's last line end, but so does a cut. The last total is whole if it follows
/// from the two cells before it.
fn is_provably_whole(cells: &[Field]) -> bool {
    let Some([own, below, total]) = cells.last_chunk() else { return false };
    let number = |field: &Field| cell(field).number().cloned();
    let adds_up = number(total).is_some()
        && number(below) == Some(change(number(own).as_ref(), number(total).as_ref()));
    adds_up || (below.is_empty() && total == own) || (own.is_empty() && total == below)
}
