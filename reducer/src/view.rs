//! Shows a stored result, or how it differs from an earlier one.

use std::path::PathBuf;

use pathroll_common::bail_data;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::input::files;
use pathroll_common::output::Output;
use pathroll_common::plan::{Merge, Presentation};
use pathroll_common::result::{ResultKind, ResultRows, Shape};

use crate::compare::{Changes, Joined, Side, join};
use crate::format::{self, Shows};
use crate::stored::StoredResult;
use crate::writer::{Origin, ResultWriter};

/// More threads than this would only wait for each other.
const MAX_THREADS: usize = 4;

/// What is to be shown.
pub struct View {
    /// The files and folders of the result. None means standard input.
    pub results: Vec<PathBuf>,
    /// The earlier result, if there is one to compare with.
    pub baseline: Option<PathBuf>,
    /// What is known of the job that made them. Its paths say which subtrees are shown.
    pub job: Merge,
    /// How to write it.
    pub presentation: Presentation,
}

/// Reads a result, and writes it in another format.
pub fn view(view: &View, output: &dyn Output, context: &Context) -> Result<()> {
    let is_tree = format::find(&view.presentation)?.shows == Shows::Largest;
    // A tree drops deep rows by itself, once it knows where its top is.
    let depth = view.presentation.tree.depth.filter(|_| !is_tree);
    let open = |files: &[PathBuf]| {
        output.refuse_to_replace(files)?;
        StoredResult::open(files.to_vec(), &view.job, depth, context)
    };
    let new_files = files::list_outputs(&view.results, context)?;
    let Some(baseline) = &view.baseline else {
        let result = open(&new_files)?;
        let writer = ResultWriter::new(
            result.shape().clone(),
            Origin::Stored,
            &view.presentation,
            output,
            context,
        )?;
        let threads = if is_tree { context.threads.min(MAX_THREADS) } else { 1 };
        result.read(&writer.wanted_measures(), threads, |rows| writer.take(rows))?;
        return writer.finish();
    };

    // Both are taken to be in order, and all starts again if one is not. A pipe cannot be read
    // again, so with one of those, both are sorted at once.
    let files = [files::list_outputs(std::slice::from_ref(baseline), context)?, new_files];
    let is_file = |name: &PathBuf| name.as_os_str() != files::STANDARD_INPUT && name.is_file();
    let mut sorts = [!files.iter().flatten().all(is_file); 2];
    loop {
        let results = [open(&files[0])?, open(&files[1])?];
        let sides = [0, 1].map(|side| Side {
            result: &results[side],
            sorting: sorts[side].then_some(&context.temp_dir),
        });
        match compare(sides, &view.presentation, is_tree, output, context)? {
            Joined::Whole => return Ok(()),
            Joined::Unsorted(side) => sorts[side] = true,
        }
    }
}

/// Writes nothing unless the join is whole.
fn compare(
    sides: [Side; 2],
    presentation: &Presentation,
    is_tree: bool,
    output: &dyn Output,
    context: &Context,
) -> Result<Joined> {
    let [old, new] = [sides[0].result, sides[1].result];
    if !old.matches(new) {
        bail_data!("--baseline has other groups or measures than the result");
    }
    // Measures that the job has derived are in both results already.
    let mut presentation = presentation.clone();
    let is_stored = |name: &str| new.shape().measures.iter().any(|it| it.name == name);
    presentation.refinement.derived.retain(|it| !is_stored(it.name.as_str()));
    let presentation = &presentation;
    let shape = Shape { kind: ResultKind::Comparison, ..new.shape().clone() };
    let join = |wanted: &[bool], take: &mut dyn FnMut(ResultRows) -> Result<()>| match join(
        sides, &shape, wanted, take,
    )? {
        Joined::Whole => old
            .extent()
            .check_comparable(new.extent(), presentation.tree.depth)
            .map(|()| Joined::Whole),
        unsorted => Ok(unsorted),
    };
    if is_tree {
        let writer =
            ResultWriter::new(shape.clone(), Origin::Stored, presentation, output, context)?;
        let joined = join(&writer.wanted_measures(), &mut |rows| writer.take(rows))?;
        return if joined == Joined::Whole { writer.finish() } else { Ok(()) }.map(|()| joined);
    }
    let mut changes = Changes::new(&shape, shape.choose(&presentation.tree)?, &context.temp_dir);
    let writer =
        ResultWriter::new(changes.shape.clone(), Origin::Stored, presentation, output, context)?;
    let wanted: Vec<_> =
        (0..shape.measures.len()).map(|measure| measure == changes.measure).collect();
    let joined = join(&wanted, &mut |rows| changes.push(rows))?;
    if joined == Joined::Whole {
        changes.finish(|rows| writer.take(rows))?;
        writer.finish()?;
    }
    Ok(joined)
}
