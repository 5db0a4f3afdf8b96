//! The largest nodes as a tree: in the terminal, or as a page. The crate `view` draws both.

use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::measure::Answer;
use pathroll_common::output::Output;
use pathroll_common::parallel::Spool;
use pathroll_common::plan::Presentation;
use pathroll_common::result::{ResultRows, Shape, Unit};
use pathroll_view::{Selection, Tree, page, terminal};

use super::renderer::{Format, Renderer, Shows};

pub static TERMINAL: Format = Format {
    name: "terminal",
    suffixes: &[],
    comes_in_parts: false,
    holds_rows: false,
    shows: Shows::Largest,
    open: |shape, presentation| {
        Drawing::open(shape, presentation, false, |tree, it| {
            terminal::draw(tree, &it.tree, it.screen)
        })
    },
};

pub static HTML: Format = Format {
    name: "html",
    suffixes: &["html", "htm"],
    comes_in_parts: false,
    holds_rows: false,
    shows: Shows::Largest,
    open: |shape, presentation| {
        Drawing::open(shape, presentation, true, |tree, it| {
            page::draw(tree, &it.tree, &it.provenance)
        })
    },
};

type Draw = fn(Tree, &Presentation) -> String;

struct Drawing {
    selection: Selection,
    presentation: Presentation,
    draw: Draw,
}

impl Drawing {
    /// Shows the chosen measure first, and then, if it `shows_all`, the others.
    fn open(
        shape: &Shape,
        presentation: &Presentation,
        shows_all: bool,
        draw: Draw,
    ) -> Result<Box<dyn Renderer>> {
        if !shape.kind.is_tree() {
            bail_usage!("only a roll-up can be drawn as a tree; give --format tsv, csv or jsonl");
        }
        let chosen = shape.choose(&presentation.tree)?;
        let others = (0..shape.measures.len()).filter(|&measure| shows_all && measure != chosen);
        let (texts, mut measures): (Vec<_>, Vec<_>) =
            others.partition(|&it| shape.measures[it].answer == Answer::Text);
        measures.insert(0, chosen);
        let mut shape = shape.clone();
        if presentation.tree.bytes {
            shape.measures[chosen].unit.get_or_insert(Unit::Bytes);
        }
        let selection = Selection::new(&shape, measures, texts, presentation.tree.depth);
        Ok(Box::new(Self { selection, presentation: presentation.clone(), draw }))
    }
}

impl Renderer for Drawing {
    fn render(&self, rows: &ResultRows, _: &mut Spool) -> Result<()> {
        self.selection.offer(rows)
    }

    fn finish(&self, output: &dyn Output) -> Result<()> {
        output.write((self.draw)(Tree::new(&self.selection)?, &self.presentation).as_bytes())
    }

    fn reads(&self, measure: usize) -> bool {
        self.selection.reads(measure)
    }
}
