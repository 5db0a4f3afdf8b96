//! What is done to the rows of a roll-up before they are written, here and in `view`.
//!
//! In this order: `--derive`, the shares, `--having`, `--sort`, and the choice of columns. Rows pass
//! straight through, but for the shares and the order, which have to see them all.

mod batch;

mod columns;
mod order;
mod shares;

use std::sync::Mutex;

use bumpalo::Bump;
use pathroll_common::bail_usage;
use pathroll_common::context::Context;
use pathroll_common::error::{Error, Result};
use pathroll_common::expression::Let;
use pathroll_common::measure::{Answer, Cell};
use pathroll_common::parallel::lock;
use pathroll_common::plan::{Extra, Refinement};
use pathroll_common::result::{MeasureInfo, ResultKind, ResultRows, SCOPES, Shape, TOTAL};
use pathroll_evaluator::filter::Filter;
use pathroll_evaluator::formula::Formula;
use pathroll_evaluator::value::{Fault, ValueKind};

use batch::RowColumns;
use columns::ChosenColumns;
use order::Order;
use shares::Shares;

/// Where rows go on to.
pub type Take<'t> = &'t mut dyn FnMut(&ResultRows) -> Result<()>;

/// A [`Refinement`], bound to the measures of a result.
pub struct Refiner<'a> {
    derived: Vec<Derived>,
    shares: Option<Mutex<Shares<'a>>>,
    /// The rows with all measures, and behind those a measure for each share.
    full: RowColumns,
    having: Filter,
    order: Option<Order<'a>>,
    chosen: Option<ChosenColumns>,
}

struct Derived {
    /// The columns that it sees.
    columns: RowColumns,
    formula: Formula,
    is_text: bool,
    /// Which measure it is.
    index: usize,
}

impl<'a> Refiner<'a> {
    /// Binds all names, and turns the `shape` into that of the rows that come out. A `stored` result may
    /// have the derived measures already, and then they are computed again.
    pub fn new(
        shape: &mut Shape,
        refinement: &Refinement,
        is_stored: bool,
        context: &'a Context,
    ) -> Result<Self> {
        if shape.kind != ResultKind::Rollup {
            bail_usage!(
                "--derive, --having, --sort, --scope and --with work only on the rows of one roll-up"
            );
        }
        let derive =
            |it| Derived::new(it, shape, refinement, is_stored).map_err(about("derive", &it.name));
        let derived = refinement.derived.iter().map(derive).collect::<Result<_>>()?;

        let mut full = shape.clone();
        let has_shares = refinement.extras.contains(&Extra::Share);
        let shares = has_shares.then(|| Shares::new(&mut full, &context.temp_dir)).transpose()?;
        let full = RowColumns::new(full, refinement.now);
        let having = refinement
            .having
            .iter()
            .map(|it| Filter::new([it], &full.scope()).map_err(about("having", it)));
        let having = having.collect::<Result<Vec<_>>>()?;
        let order = (has_shares || refinement.sort.is_some())
            .then(|| Order::new(refinement.sort.as_ref(), &full, &context.temp_dir))
            .transpose()?;
        let chosen = refinement
            .has_other_columns()
            .then(|| ChosenColumns::new(refinement, shape, shares.as_ref()));
        if let Some(chosen) = &chosen {
            *shape = chosen.shape.clone();
        }
        Ok(Self {
            derived,
            shares: shares.map(Mutex::new),
            full,
            having: Filter::All(having),
            order,
            chosen,
        })
    }

    /// Takes some rows, in any order and on any thread. Those that need not wait go on at once.
    pub fn push(&self, mut rows: ResultRows, take: Take) -> Result<()> {
        self.derived.iter().try_for_each(|it| it.compute(&mut rows).map_err(Fault::into_error))?;
        match &self.shares {
            Some(shares) => lock(shares).push(&rows),
            None => self.select(rows, take),
        }
    }

    fn select(&self, mut rows: ResultRows, take: Take) -> Result<()> {
        let mut kept = Vec::from_iter(0..rows.len());
        self.having.retain(&self.full.batch(&rows, TOTAL), &mut kept).map_err(Fault::into_error)?;
        if let Some(order) = &self.order {
            return order.push(&self.full.batch(&rows, TOTAL), &kept);
        } else if kept.len() < rows.len() {
            let all = std::mem::replace(&mut rows, ResultRows::new(&self.full.shape));
            kept.into_iter().for_each(|row| rows.push_from(&all, row));
        }
        self.hand_on(rows, take)
    }

    fn hand_on(&self, rows: ResultRows, take: Take) -> Result<()> {
        match &self.chosen {
            Some(chosen) => take(&chosen.of(&self.full.batch(&rows, TOTAL))),
            None => take(&rows),
        }
    }

    /// Hands on the rows that have waited.
    pub fn finish(mut self, take: Take) -> Result<()> {
        if let Some(shares) = self.shares.take() {
            shares.into_inner().expect("no panic").finish(|rows| self.select(rows, take))?;
        }
        let Some(order) = self.order.take() else { return Ok(()) };
        order.finish(&self.full.shape, |rows| self.hand_on(rows, take))
    }
}

/// Says in an error which option it is about.
fn about(option: &str, value: &impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("--{option} {value}: {error}"))
}

impl Derived {
    /// Adds its measure to the shape.
    fn new(
        Let { name, value }: &Let,
        shape: &mut Shape,
        refinement: &Refinement,
        is_stored: bool,
    ) -> Result<Self> {
        let columns = RowColumns::new(shape.clone(), refinement.now);
        let formula = Formula::new(value, &columns.scope())?;
        let is_text = formula.kind(&columns.scope()) == ValueKind::Text;
        let answer = if is_text { Answer::Text } else { Answer::Number };
        let measure = MeasureInfo { name: name.to_string(), answer, unit: None };
        let index =
            match shape.measures.iter().position(|it| it.name.to_lowercase() == name.as_str()) {
                Some(_) if !is_stored => bail_usage!("a measure has that name already"),
                Some(index) => {
                    shape.measures[index] = measure;
                    index
                }
                None => {
                    shape.measures.push(measure);
                    shape.measures.len() - 1
                }
            };
        Ok(Self { columns, formula, is_text, index })
    }

    /// Each cell comes from the same cells of the other measures.
    fn compute(&self, rows: &mut ResultRows) -> Result<(), Fault> {
        let (all, arena) = (Vec::from_iter(0..rows.len()), Bump::new());
        let mut cells = vec![Cell::Missing; SCOPES.len() * rows.len()];
        for scope in 0..SCOPES.len() {
            let (batch, places) = (
                self.columns.batch(rows, scope),
                cells.iter_mut().skip(scope).step_by(SCOPES.len()),
            );
            if self.is_text {
                let texts = self.formula.texts(&batch, &all, &arena)?;
                places.zip(texts).for_each(|(place, text)| *place = batch::text_cell(text));
            } else {
                places
                    .zip(self.formula.numbers(&batch, &all)?)
                    .for_each(|(place, number)| *place = number.into());
            }
        }
        match rows.columns.get_mut(self.index) {
            Some(stored) => *stored = cells,
            None => rows.columns.push(cells),
        }
        Ok(())
    }
}
