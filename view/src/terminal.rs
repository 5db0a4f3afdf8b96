//! The tree as text, with its numbers and bars.

use anstyle::{AnsiColor, Style};
use pathroll_common::decimal::Decimal;
use pathroll_common::plan::{Screen, TreeOptions};
use unicode_width::UnicodeWidthStr;

use crate::cut::Limits;
use crate::text::{as_size, grouped};
use crate::tree::{Node, NodeKind, Tree};

/// Unless the options say what to show: the most nodes, and the most children of one node.
const NODES: usize = 40;
const CHILDREN: usize = 10;

/// The width of the longest bar.
const BAR: usize = 20;

/// Names get this many cells before bars get any.
const NAME: usize = 24;

/// Draws the largest nodes of a tree.
pub fn draw(mut tree: Tree, options: &TreeOptions, screen: Screen) -> String {
    tree.cut(limits(options));
    let format = match (tree.measures[0].is_size, screen.is_terminal) {
        (true, _) => as_size,
        (false, true) => grouped,
        (false, false) => Decimal::to_string,
    };
    let (mut names, nodes): (Vec<_>, Vec<_>) = branches(&tree).into_iter().unzip();
    names.insert(0, tree.measures[0].name.clone());
    let mut table = vec![headings(&tree)];
    table.extend(nodes.iter().map(|node| cells(&tree, node, format)));
    let widths = Widths::new(&names, &table, screen.columns.unwrap_or(usize::MAX));

    let paint = |text: &str, style: Style| match screen.has_colour && !text.is_empty() {
        true => format!("{style}{text}{style:#}"),
        false => text.to_owned(),
    };
    let mut lines = names.iter().zip(&table).map(|(name, cells)| widths.align(name, cells));
    let mut text = paint(lines.next().unwrap_or_default().trim_end(), Style::new().bold()) + "\n";
    for (line, node) in lines.zip(nodes) {
        let is_negative = node.amounts[0].total.as_ref().is_some_and(Decimal::is_negative);
        let colour = match (is_negative, tree.is_comparison) {
            (true, _) => AnsiColor::Red,
            (false, true) => AnsiColor::Green,
            (false, false) => AnsiColor::Blue,
        };
        let length = node.amounts[0].size() / tree.nodes[0].amounts[0].reach * widths.bar as f64;
        let style =
            if node.kind == NodeKind::Gathered { Style::new().dimmed() } else { Style::new() };
        let line = format!(
            "{}  {}",
            paint(&line, style),
            paint(&bar(length, is_negative), colour.on_default())
        );
        text += line.trim_end();
        text.push('\n');
    }
    text
}

fn limits(&TreeOptions { depth, top, min_percent, .. }: &TreeOptions) -> Limits {
    let is_default = (depth, top, min_percent) == (None, None, None);
    Limits {
        children: top.unwrap_or(if is_default { CHILDREN } else { usize::MAX }),
        share: min_percent.unwrap_or(0.0) / 100.0,
        budget: if is_default { NODES } else { usize::MAX },
        cost: |_| 1,
        gathers_all: false,
    }
}

/// How the screen is shared out. Numbers are never cut; bars shrink first, and then names.
struct Widths {
    name: usize,
    cells: Vec<usize>,
    bar: usize,
}

impl Widths {
    fn new(names: &[String], table: &[Vec<String>], screen: usize) -> Self {
        let width =
            |column: usize| table.iter().map(|row| row[column].len()).max().unwrap_or(0) + 2;
        let cells: Vec<_> = (0..table[0].len()).map(width).collect();
        let room = screen.saturating_sub(cells.iter().sum());
        let longest = names.iter().map(|name| name.width()).max().unwrap_or(0);
        let bar = room.saturating_sub(longest.max(4).min(NAME.max(room / 3 * 2)) + 2).min(BAR);
        Self { name: longest.min(room - if bar > 0 { bar + 2 } else { 0 }).max(4), cells, bar }
    }

    fn align(&self, name: &str, cells: &[String]) -> String {
        let name = shorten(name, self.name);
        let mut line = format!("{name}{}", " ".repeat(self.name.saturating_sub(name.width())));
        cells.iter().zip(&self.cells).for_each(|(cell, &width)| line += &format!("{cell:>width$}"));
        line
    }
}

/// Each node's name behind the lines that lead to it.
fn branches(tree: &Tree) -> Vec<(String, &Node)> {
    let mut trunks = Vec::new();
    let branch = |(id, depth): (usize, usize)| {
        let node = &tree.nodes[id];
        let (fork, trunk) = match tree.nodes[node.parent].children.last() == Some(&id) {
            _ if depth == 0 => ("", ""),
            true => ("└─ ", "   "),
            false => ("├─ ", "│  "),
        };
        trunks.truncate(depth);
        let name = format!("{}{fork}{}", trunks.concat(), node.name);
        trunks.push(trunk);
        (name, node)
    };
    tree.walk().map(branch).collect()
}

/// A share of a sum that has negative parts would mislead.
fn has_shares(tree: &Tree) -> bool {
    tree.has_whole(0) && !tree.measures[0].has_negatives
}

fn headings(tree: &Tree) -> Vec<String> {
    let headings: &[&str] = match (tree.is_comparison, has_shares(tree)) {
        (true, _) => &["old", "new", "change", "%"],
        (false, true) => &["total", "self", "%"],
        (false, false) => &["total", "self"],
    };
    headings.iter().map(|&heading| heading.to_owned()).collect()
}

fn cells(tree: &Tree, node: &Node, format: fn(&Decimal) -> String) -> Vec<String> {
    let (amount, text) = (&node.amounts[0], |number: &Option<Decimal>| {
        number.as_ref().map(format).unwrap_or_default()
    });
    let percent = |whole: &Option<Decimal>| {
        let percent = 100.0 * amount.total.as_ref()?.to_f64() / whole.as_ref()?.to_f64().abs();
        percent.is_finite().then(|| format!("{percent:.1}%").replace("-0.0%", "0.0%"))
    };
    if !tree.is_comparison {
        let share =
            has_shares(tree).then(|| percent(&tree.nodes[0].amounts[0].total).unwrap_or_default());
        return [text(&amount.total), text(&amount.own)].into_iter().chain(share).collect();
    }
    let plus = if amount.total > Some(Decimal::default()) { "+" } else { "" };
    let growth = match node.kind {
        NodeKind::New => "new".to_owned(),
        NodeKind::Gone => "gone".to_owned(),
        _ => percent(&amount.old).map(|percent| format!("{plus}{percent}")).unwrap_or_default(),
    };
    vec![text(&amount.old), text(&amount.new), format!("{plus}{}", text(&amount.total)), growth]
}

fn bar(cells: f64, is_negative: bool) -> String {
    let eighths = (cells * 8.0).round() as usize;
    match is_negative {
        true => "░".repeat(eighths.div_ceil(8)),
        false => "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8],
    }
}

/// Cuts the middle out of a name, since siblings often differ only at their ends.
fn shorten(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let starts = || name.char_indices().map(|(at, _)| at);
    let tail = &name[starts()
        .rev()
        .take_while(|&at| name[at..].width() <= width / 3)
        .last()
        .unwrap_or(name.len())..];
    let head = &name[..starts()
        .take_while(|&at| name[..at].width() + tail.width() < width)
        .last()
        .unwrap_or(0)];
    format!("{head}…{tail}")
}
