//! The tree as one HTML file that needs nothing else.

use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{printable, shown};
use pathroll_common::plan::{Provenance, TreeOptions};
use serde_json::{Value, json};

use crate::cut::Limits;
use crate::tree::{Node, NodeKind, Tree};

/// With the markup and the nodes that gather others, the page then stays under 5 MB.
const BUDGET: usize = 2_400_000;

/// The page's script. Each part uses only those before it while it loads.
const SCRIPTS: [&str; 11] = [
    include_str!("tree.js"),
    include_str!("dom.js"),
    include_str!("address.js"),
    include_str!("numbers.js"),
    include_str!("search.js"),
    include_str!("colours.js"),
    include_str!("chart.js"),
    include_str!("trend.js"),
    include_str!("table.js"),
    include_str!("export.js"),
    include_str!("main.js"),
];

/// So many characters of the title and of the command are shown.
const CAPTION: usize = 4000;

/// Makes a page of the largest nodes of a tree.
pub fn draw(mut tree: Tree, options: &TreeOptions, provenance: &Provenance) -> String {
    tree.cut(Limits {
        children: options.top.unwrap_or(usize::MAX),
        share: options.min_percent.unwrap_or(0.0) / 100.0,
        budget: BUDGET,
        cost: |node| 40 + embed(&describe(node, 0)).len(),
        gathers_all: true,
    });
    let nodes: Vec<_> = tree.walk().map(|(id, depth)| (&tree.nodes[id], depth)).collect();
    let measures = tree.measures.iter().enumerate().map(|(index, measure)| {
        json!({
            "name": measure.name,
            "addsUp": tree.has_whole(index),
            "isAdditive": measure.is_additive,
            "hasNegatives": measure.has_negatives,
            "isSize": measure.is_size,
        })
    });
    let caption = |text: &str| printable(text.as_bytes()).chars().take(CAPTION).collect::<String>();
    let data = json!({
        "title": caption(&provenance.title),
        "command": caption(&provenance.command),
        "time": provenance.time,
        "groups": tree.groups,
        "timeGroup": tree.time_group,
        "texts": tree.texts,
        "root": shown(tree.paths.root()),
        "measures": measures.collect::<Value>(),
        "isComparison": tree.is_comparison,
        "isForest": tree.is_forest,
        "separator": shown(tree.paths.separator()),
        "isReversed": tree.paths.options().reverse,
        "rows": tree.rows,
        "nodes": nodes.iter().map(|&(node, depth)| describe(node, depth)).collect::<Value>(),
    });
    // The data goes in last, so that no name can pass for a placeholder.
    include_str!("page.html")
        .replace("/* page.css */", include_str!("page.css"))
        .replace("/* scripts */", &SCRIPTS.join("\n"))
        .replace("/* data */", &embed(&data))
}

/// Numbers are strings, which keeps them exact past 2^53.
fn describe(node: &Node, depth: usize) -> Value {
    let kind = match node.kind {
        NodeKind::Row => "",
        NodeKind::New => "new",
        NodeKind::Gone => "gone",
        NodeKind::Gathered => "gathered",
    };
    let amounts = node.amounts.iter().map(|amount| {
        let mut numbers = vec![&amount.total, &amount.own, &amount.old, &amount.new];
        while numbers.pop_if(|number| number.is_none()).is_some() {}
        numbers.into_iter().map(|number| number.as_ref().map(Decimal::to_string)).collect::<Value>()
    });
    let name = if node.key.is_empty() { json!(node.name) } else { json!(node.key) };
    let texts = node.texts.iter().map(|text| json!(text));
    [json!(depth), name, json!(kind)].into_iter().chain(amounts).chain(texts).collect()
}

/// JSON that cannot end its `<script>` element.
fn embed(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}
