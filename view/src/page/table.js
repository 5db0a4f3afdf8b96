// The table of a node's children, or of what a search has found.

const PAGE_ROWS = 200;
const NAME_ORDER = new Intl.Collator("en", { numeric: true });

/** What the table holds now. It shows the first `count` of its nodes. */
const table = { columns: [], nodes: [], count: PAGE_ROWS };

/** Each column has a key for the address, and gives a node's text, its exact value and an order. */
function columnsFor(isSearch) {
  const number = (key, label, cell, measure = view.measure) => ({
    key, label,
    text: (node) => formatAmount(node, cell, measure),
    exact: (node) => amount(node, cell, measure),
    compare: (a, b) => compareNumbers(amount(a, cell, measure), amount(b, cell, measure)),
  });
  const ratio = (key, label, valueOf) => ({
    key, label,
    text: (node) => (["new", "gone"].includes(node.kind) ? node.kind : formatPercent(valueOf(node), data.isComparison)),
    exact: (node) => (Number.isFinite(valueOf(node)) ? valueOf(node).toFixed(6) : null),
    compare: (a, b) => (valueOf(a) || 0) - (valueOf(b) || 0) || 0,
  });
  const words = (label, index) => {
    const text = (node) => node.cells[data.measures.length + index] ?? "";
    return { key: `of ${label}`, label, text, compare: (a, b) => NAME_ORDER.compare(text(a), text(b)) };
  };
  const byName = (a, b) => (isTimeline(view.node) && !isSearch ? a.id - b.id : NAME_ORDER.compare(...[a, b].map(isSearch ? pathText : labelOf)));
  const chosen = data.isComparison
    ? [
      number("old", "Old", OLD),
      number("new", "New", NEW),
      { ...number("total", "Change", TOTAL), compare: (a, b) => magnitude(a) - magnitude(b) },
      ratio("growth", "Growth", (node) => amount(node) / magnitude(node, OLD)),
    ]
    : [
      number("total", view.measure.name, TOTAL),
      number("self", "Self", SELF),
      ...(hasShares() && !isSearch ? [ratio("share", "Share", (node) => amount(node) / magnitude(view.node))] : []),
    ];
  const others = data.measures.filter((measure) => measure !== view.measure);
  return [
    { key: "name", label: isSearch ? "Path" : "Name", text: isSearch ? pathText : labelOf, compare: byName },
    ...chosen,
    ...others.map((measure) => number(`of ${measure.name}`, measure.name, TOTAL, measure)),
    ...data.texts.map(words),
  ];
}

/** The column that the rows go by, and whether they ascend. */
function orderOf(columns, isSearch) {
  const named = (key) => columns.find((column) => column.key === key);
  if (named(view.sort)) return [named(view.sort), view.isAscending];
  return isTimeline(view.node) && !isSearch ? [named("name"), true] : [named("total"), false];
}

function heading({ key, label }, sorted, isAscending) {
  const isSorted = key === sorted.key;
  const sort = () => {
    change({ sort: key, isAscending: isSorted ? !isAscending : key === "name" });
    byId(`sort-${key}`).focus();
  };
  const cell = element("th", { scope: "col" }, element("button", { id: `sort-${key}`, onclick: sort, tabIndex: isSorted ? 0 : -1 }, isolated(label)));
  if (isSorted) cell.ariaSort = isAscending ? "ascending" : "descending";
  return cell;
}

function drawTable(matches) {
  const columns = columnsFor(matches !== null);
  const [sorted, isAscending] = orderOf(columns, matches !== null);
  const rank = (node) => matches?.get(node) ?? Number(node.kind === "gathered");
  const listed = [...(matches?.keys() ?? view.node.children)];
  listed.sort((a, b) => rank(a) - rank(b) || (isAscending ? sorted.compare(a, b) : sorted.compare(b, a)));
  Object.assign(table, { columns, nodes: listed, count: PAGE_ROWS });
  const trend = series.size ? [element("th", { scope: "col" }, "Trend")] : [];
  byId("headings").replaceChildren(...columns.map((column) => heading(column, sorted, isAscending)), ...trend, element("td"));
  drawRows();
}

function drawRows() {
  const [name, ...others] = table.columns;
  const largest = table.nodes.reduce((most, node) => Math.max(most, magnitude(node)), 0);
  const row = (node, index) => {
    const label = node.kind === "gathered" ? node.name : element("a", { href: linkTo(node), tabIndex: index ? -1 : 0 }, name.text(node));
    const cell = ({ label, text, exact }) => {
      const made = element("td", { title: withCommas(exact?.(node)) }, text(node));
      made.dataset.label = label;
      return made;
    };
    const bar = element("div", { className: "bar" });
    bar.style.cssText = `width:${(100 * magnitude(node)) / largest || 0}%;background:${signedColour(node, HUES.plain, "55%")}`;
    return element("tr", { className: node.kind },
      element("td", {}, label),
      ...others.map(cell),
      ...(series.size ? [element("td", {}, trendOf(node))] : []),
      element("td", {}, element("div", { className: "track" }, bar)));
  };
  byId("rows").replaceChildren(...table.nodes.slice(0, table.count).map(row));
  byId("more").hidden = table.nodes.length <= table.count;
}

function showRows(count) {
  table.count = count;
  drawRows();
}

/** The link in a node's row, if the table has one. */
function linkInRow(node) {
  const index = table.nodes.indexOf(node);
  if (index >= table.count) showRows(index + PAGE_ROWS);
  return byId("rows").children[index]?.querySelector("a");
}
