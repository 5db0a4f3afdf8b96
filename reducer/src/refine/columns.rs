//! `--scope` and `--with`: the columns that are written.

use pathroll_common::measure::Answer;
use pathroll_common::plan::Refinement;
use pathroll_common::result::{MeasureInfo, ResultKind, ResultRows, SCOPES, Shape, TOTAL, unique};
use pathroll_evaluator::value::ValueKind;

use super::batch::{RowBatch, RowColumn};
use super::shares::Shares;

pub struct ChosenColumns {
    pub shape: Shape,
    columns: Vec<RowColumn>,
}

impl ChosenColumns {
    /// For rows of this shape, behind whose measures come their `shares`.
    pub fn new(
        Refinement { scopes, extras, .. }: &Refinement,
        shape: &Shape,
        shares: Option<&Shares>,
    ) -> Self {
        let mut all: Vec<_> =
            extras.iter().filter_map(|&it| Some((it.to_string(), RowColumn::of(it)?))).collect();
        let scopes = if scopes.is_empty() {
            Vec::from_iter(0..SCOPES.len())
        } else {
            scopes.iter().map(|&it| it as usize).collect()
        };
        for (index, MeasureInfo { name, .. }) in shape.measures.iter().enumerate() {
            for &scope in &scopes {
                let suffix = if scopes.len() == 1 { "" } else { SCOPES[scope] };
                all.push((format!("{name}{suffix}"), RowColumn::Measure(index, Some(scope))));
            }
            if let Some(share) =
                shares.and_then(|shares| shares.measures.iter().position(|&it| it == index))
            {
                all.push((
                    format!("{name}_share"),
                    RowColumn::Measure(shape.measures.len() + share, Some(TOTAL)),
                ));
            }
        }
        let mut taken = [&shape.groups[..], &["path".to_owned()]].concat();
        let describe = |(name, column): &(String, RowColumn)| {
            let is_share =
                matches!(column, RowColumn::Measure(index, _) if *index >= shape.measures.len());
            let answer = if !is_share && column.kind(shape) == ValueKind::Text {
                Answer::Text
            } else {
                Answer::Number
            };
            MeasureInfo { name: unique(name.clone(), &mut taken), answer, unit: None }
        };
        let shape = Shape {
            kind: ResultKind::Columns,
            measures: all.iter().map(describe).collect(),
            ..shape.clone()
        };
        Self { shape, columns: all.into_iter().map(|(_, column)| column).collect() }
    }

    /// These columns of some rows.
    pub fn of(&self, batch: &RowBatch) -> ResultRows {
        let mut rows = ResultRows::new(&self.shape);
        rows.keys = batch.rows.keys.clone();
        for (cells, &column) in rows.columns.iter_mut().zip(&self.columns) {
            cells.extend((0..batch.rows.len()).map(|row| batch.cell(column, row).into_owned()));
        }
        rows
    }
}
