//! A file with a header, read whole, in any format that records may have.

use std::path::Path;

use pathroll_common::context::Context;
use pathroll_common::error::{Error, Result};
use pathroll_common::plan::{ColumnName, Heading, Notation, Reading, Scan, Totals};
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::table::{BATCH, KeyIndex};
use pathroll_common::{bail_usage, data_error};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;

use crate::source;

/// The most that the cells of a file may take, and the most that the paths of a tree may.
pub const MAX_BYTES: usize = 128 << 20;

pub struct Sheet {
    /// The option and the file, for messages.
    pub origin: String,
    pub columns: Columns,
    /// The cells of each column that was read.
    pub cells: Vec<Strings>,
}

impl Sheet {
    /// Reads the `wanted` columns of a file, or else all.
    pub fn read(option: &str, file: &Path, wanted: &[ColumnName], job: &Scan) -> Result<Self> {
        let origin = format!("--{option} {}", file.display());
        if !file.is_file() {
            bail_usage!("{origin} is no file");
        }
        let heading = Heading { has_header: Some(true), ..Heading::default() };
        let notation = Notation { decimal: job.reading.notation.decimal, ..Notation::default() };
        let reading =
            Reading { heading, notation, totals: Some(Totals::Keep), ..Reading::default() };
        let (scan, context) = (Scan::bare(reading, job.paths.clone()), Context::default());
        let needs =
            Needs { all: wanted.to_vec(), whole_rows: wanted.is_empty(), ..Needs::nothing() };
        let source = source::open(&[file.to_owned()], &scan, needs, &context)?;
        let columns = source.columns().clone();
        let indexes: Vec<_> = match wanted {
            [] => (0..columns.names.len()).collect(),
            _ => wanted
                .iter()
                .map(|it| columns.index(it))
                .collect::<Result<_>>()
                .map_err(|error| error.in_file(&origin))?,
        };
        let (mut cells, mut chunk) = (vec![Strings::default(); indexes.len()], source.chunk());
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                let records = Vec::from_iter(records);
                let texts = indexes.iter().map(|&column| batch.texts(column, &records));
                for (cells, texts) in cells.iter_mut().zip(texts.collect::<Result<Vec<_>, _>>()?) {
                    texts.iter().for_each(|text| cells.push(text.bytes()));
                }
                Ok(())
            })?;
            if cells.iter().map(|cells| cells.size() + 8 * cells.len()).sum::<usize>() > MAX_BYTES {
                return Err(too_large(&origin, "cells"));
            }
        }
        source.finish()?;
        Ok(Self { origin, columns, cells })
    }
}

pub fn too_large(origin: &str, what: &str) -> Error {
    data_error!("{origin}: its {what} take more than the limit of {} MiB", MAX_BYTES >> 20)
}

/// Indexes keys, so that the id of each is its row; or else returns two rows that have the same.
pub fn index(keys: &Strings) -> Result<KeyIndex, [usize; 2]> {
    let mut index = KeyIndex::default();
    for (first, batch) in batches(keys) {
        let mut ids = index.add(&batch).into_iter().map(|id| id as usize).zip(first..);
        if let Some((id, row)) = ids.find(|(id, row)| id != row) {
            return Err([id, row]);
        }
    }
    Ok(index)
}

/// Some cells at a time, with the row of the first.
pub fn batches(cells: &Strings) -> impl Iterator<Item = (usize, Vec<Padded<'_>>)> {
    let batch = |first: usize| {
        (first, (first..cells.len().min(first + BATCH)).map(|row| cells.padded(row)).collect())
    };
    (0..cells.len()).step_by(BATCH).map(batch)
}

/// Stands for the rows of some columns, in any order. Stored signatures depend on it.
pub fn digest(columns: &[&Strings]) -> u32 {
    let (mut line, blank) = (Vec::new(), crc32fast::Hasher::new());
    let of_row = |row| {
        line.clear();
        for column in columns {
            line.extend_from_slice(column.get(row));
            line.push(0);
        }
        let mut hasher = blank.clone();
        hasher.update(&line);
        // A checksum is linear, so two rows that swap their cells could keep the sum.
        let sum = u64::from(hasher.finalize()).pow(2);
        (sum >> 32) as u32 ^ sum as u32
    };
    (0..columns[0].len()).map(of_row).fold(0, u32::wrapping_add)
}

/// Names some rows for a message.
pub fn rows(rows: &[usize]) -> String {
    let mut numbers: Vec<_> = rows.iter().take(10).map(|row| (row + 1).to_string()).collect();
    let last = if rows.len() > 10 { Some("more".to_owned()) } else { numbers.pop() };
    match (&numbers[..], last.unwrap_or_default()) {
        ([], only) => format!("row {only} below the header"),
        (_, last) => format!("rows {} and {last} below the header", numbers.join(", ")),
    }
}
