//! The tree as text, with its numbers and bars.

use std::env;
use std::io::{self, IsTerminal};

use pathroll_common::decimal::Decimal;
use unicode_width::UnicodeWidthStr;

use super::Arguments;
use super::text::{as_size, grouped};
use super::tree::{Kind, Limits, Node, Tree};

const NODES: usize = 40;
const CHILDREN: usize = 10;
const BAR: usize = 20;

/// Names get this many cells before bars get any.
const NAME: usize = 24;

const DIM: &str = "2";
const BOLD: &str = "1";
const RED: &str = "31";
const GREEN: &str = "32";
const BLUE: &str = "34";

pub fn write(mut tree: Tree, arguments: &Arguments) -> String {
    let Arguments { depth, top, min_percent, bytes, .. } = *arguments;
    let (children, budget) = if (depth, top, min_percent) == (None, None, None) {
        (CHILDREN, NODES)
    } else {
        (usize::MAX, usize::MAX)
    };
    tree.cut(Limits {
        children: top.unwrap_or(children),
        share: min_percent.unwrap_or(0.0) / 100.0,
        budget,
        cost: |_| 1,
    });

    let is_terminal = io::stdout().is_terminal();
    let has_colour = is_terminal
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var("TERM").as_deref() != Ok("dumb");
    let paint =
        |text: &str, colour: &str| match has_colour && !colour.is_empty() && !text.is_empty() {
            true => format!("\x1b[{colour}m{text}\x1b[0m"),
            false => text.to_owned(),
        };
    let format = if bytes {
        as_size
    } else if is_terminal {
        grouped
    } else {
        Decimal::to_string
    };
    let (names, nodes): (Vec<_>, Vec<_>) = branches(&tree).into_iter().unzip();
    let mut table = vec![headings(&tree)];
    table.extend(nodes.iter().map(|node| cells(&tree, node, format)));
    let widths: Vec<_> = (0..table[0].len())
        .map(|index| table.iter().map(|row| row[index].len()).max().unwrap_or(0) + 2)
        .collect();

    let screen = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let screen =
        screen.or(terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()));
    let room = screen.unwrap_or(usize::MAX).saturating_sub(widths.iter().sum());
    let names: Vec<_> = [tree.columns[0].name.clone()].into_iter().chain(names).collect();
    let longest = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let bar_width = room.saturating_sub(longest.max(4).min(NAME.max(room / 3 * 2)) + 2).min(BAR);
    let name_width = longest.min(room - if bar_width > 0 { bar_width + 2 } else { 0 }).max(4);

    let mut text = String::new();
    for (index, (name, row)) in names.iter().zip(&table).enumerate() {
        let name = shorten(name, name_width);
        let mut line = format!("{name}{}", " ".repeat(name_width.saturating_sub(name.width())));
        row.iter().zip(&widths).for_each(|(cell, &width)| line += &format!("{cell:>width$}"));
        let Some(node) = index.checked_sub(1).map(|index| nodes[index]) else {
            text += &(paint(line.trim_end(), BOLD) + "\n");
            continue;
        };
        let is_negative =
            node.amounts[0].total.as_ref().is_some_and(|total| *total < Decimal::default());
        let colour = if is_negative {
            RED
        } else if tree.is_comparison {
            GREEN
        } else {
            BLUE
        };
        let bar = bar(
            node.amounts[0].size() / tree.nodes[0].amounts[0].reach * bar_width as f64,
            is_negative,
        );
        let line = format!(
            "{}  {}",
            paint(&line, if node.kind == Kind::Gathered { DIM } else { "" }),
            paint(&bar, colour)
        );
        text += line.trim_end();
        text.push('\n');
    }
    text
}

/// Each node's name behind the lines that lead to it.
fn branches(tree: &Tree) -> Vec<(String, &Node)> {
    let mut trunks = Vec::new();
    let branch = |(id, depth): (usize, usize)| {
        let node = &tree.nodes[id];
        let is_last = tree.nodes[node.parent].children.last() == Some(&id);
        trunks.truncate(depth);
        let fork = if depth == 0 {
            ""
        } else if is_last {
            "└─ "
        } else {
            "├─ "
        };
        let name = format!("{}{fork}{}", trunks.concat(), node.name);
        trunks.push(if depth == 0 {
            ""
        } else if is_last {
            "   "
        } else {
            "│  "
        });
        (name, node)
    };
    tree.walk().map(branch).collect()
}

/// A share of a sum that has negative parts would mislead.
fn has_shares(tree: &Tree) -> bool {
    tree.columns[0].adds_up && !tree.columns[0].has_negatives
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
        percent.is_finite().then(|| format!("{percent:.1}%"))
    };
    if !tree.is_comparison {
        let share =
            has_shares(tree).then(|| percent(&tree.nodes[0].amounts[0].total).unwrap_or_default());
        return [text(&amount.total), text(&amount.own)].into_iter().chain(share).collect();
    }
    let plus = if amount.total > Some(Decimal::default()) { "+" } else { "" };
    let growth = match node.kind {
        Kind::New => "new".to_owned(),
        Kind::Gone => "gone".to_owned(),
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
