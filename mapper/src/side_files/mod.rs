//! Reads the files of `--lookup` and `--tree`, and turns them into computed columns.

mod sheet;

mod lookup;
mod tree;

use std::borrow::Cow;

use pathroll_common::error::Result;
use pathroll_common::expression::{Expression, Let};
use pathroll_common::memo;
use pathroll_common::plan::Plan;

/// The same plan with those files read. Such a plan is returned as it is.
pub fn resolve(plan: &Plan) -> Result<Cow<'_, Plan>> {
    if !plan.scan().is_some_and(|scan| scan.has_unread_files()) {
        return Ok(Cow::Borrowed(plan));
    }
    let mut plan = plan.clone();
    let scan = plan.scan_mut().expect("a job that reads records");
    if let Some(file) = scan.tree.take() {
        let lets = tree::read(&file, scan)?;
        Let::insert(&mut scan.lets, &[file.id], lets);
    }
    for (number, file) in std::mem::take(&mut scan.lookups).iter().enumerate() {
        let (inputs, lets) = lookup::read(file, number, scan)?;
        Let::insert(&mut scan.lets, &inputs, lets);
    }
    Ok(Cow::Owned(plan))
}

/// The bytes that the tables of such a plan take, with what so many threads remember of paths.
pub fn memory(plan: &Plan, threads: usize) -> usize {
    let Some(scan) = plan.scan() else { return 0 };
    let memos = threads * memo::BYTES;
    let tables = scan.lets.iter().map(|it| match &it.value {
        Expression::Match(table, _) => table.memory() + memos,
        _ => 0,
    });
    tables.sum::<usize>() + if scan.paths.options().edits_segments() { memos } else { 0 }
}
