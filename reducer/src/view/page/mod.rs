//! The tree as one HTML file that needs nothing else.

use pathroll_common::decimal::Decimal;
use serde_json::{Value, json};

use super::Arguments;
use super::tree::{Kind, Limits, Node, Tree};

/// With the markup and the nodes that gather others, the page then stays under 5 MB.
const BUDGET: usize = 2_400_000;

pub fn write(mut tree: Tree, arguments: &Arguments) -> String {
    tree.cut(Limits {
        children: arguments.top.unwrap_or(usize::MAX),
        share: arguments.min_percent.unwrap_or(0.0) / 100.0,
        budget: BUDGET,
        cost: |node| 40 + embed(&describe(node, 0)).len(),
    });
    let nodes: Vec<_> = tree.walk().map(|(id, depth)| (&tree.nodes[id], depth)).collect();
    let measures = tree.columns.iter().enumerate().map(|(index, column)| {
        json!({"name": column.name, "addsUp": column.adds_up, "hasNegatives": column.has_negatives, "isSize": arguments.bytes && index == 0})
    });
    let data = json!({
        "measures": measures.collect::<Value>(),
        "isComparison": tree.is_comparison,
        "isForest": tree.is_forest,
        "separator": tree.separator.0,
        "isReversed": tree.separator.1,
        "rows": tree.rows,
        "nodes": nodes.iter().map(|&(node, depth)| describe(node, depth)).collect::<Value>(),
    });
    // The data goes in last, so that no name can pass for a placeholder.
    include_str!("page.html")
        .replace("/* page.css */", include_str!("page.css"))
        .replace("/* page.js */", include_str!("page.js"))
        .replace("/* data */", &embed(&data))
}

/// Numbers are strings, which keeps them exact past 2^53.
fn describe(node: &Node, depth: usize) -> Value {
    let kind = match node.kind {
        Kind::Row => "",
        Kind::New => "new",
        Kind::Gone => "gone",
        Kind::Gathered => "gathered",
    };
    let amounts = node.amounts.iter().map(|amount| {
        let mut numbers = vec![&amount.total, &amount.own, &amount.old, &amount.new];
        while numbers.pop_if(|number| number.is_none()).is_some() {}
        numbers.into_iter().map(|number| number.as_ref().map(Decimal::to_string)).collect::<Value>()
    });
    [json!(depth), json!(node.name), json!(kind)].into_iter().chain(amounts).collect()
}

/// JSON that cannot end its `<script>` element.
fn embed(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}
