"use strict";

const CHART_LEVELS = 6;
const LEVEL_HEIGHT = 42;
const PAGE_ROWS = 200;
const HUES = { plain: 212, grown: 145, negative: 5, branches: [212, 32, 160, 275, 55, 335, 190, 100] };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = link(data.nodes);
const view = { node: nodes[0], measure: 0, column: "total", descending: true, rows: PAGE_ROWS };

/** Nodes come in preorder, each with its depth. Amounts are strings: total, self, old, new. */
function link(rows) {
  const trail = [];
  return rows.map(([depth, name, kind, ...amounts], id) => {
    const node = { id, name, kind, amounts, parent: trail[depth - 1], children: [] };
    node.path = pathOf(node, depth);
    node.parent?.children.push(node);
    trail[depth] = node;
    return node;
  });
}

function pathOf({ name, parent }, depth) {
  if (depth <= Number(data.isForest)) return name;
  const root = data.separator.trim();
  if (parent.path === root) return root === "/" && !data.isReversed ? root + name : name;
  if (data.isReversed) return name + data.separator + parent.path;
  const isGroup = depth === 1 + Number(data.isForest) && parent.path.endsWith(root);
  return parent.path + (isGroup ? "" : data.separator) + name;
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Numbers

const measure = () => data.measures[view.measure];
const amount = (node, index = 0) => node.amounts[view.measure][index] ?? null;
const size = (node, index = 0) => Math.abs(amount(node, index));
const hasShares = () => measure().addsUp && !measure().hasNegatives && !data.isComparison;
const exact = (text) => text?.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en")) ?? "";

function format(text) {
  if (text === null || !measure().isSize) return exact(text);
  const power = Math.min(6, Math.floor(Math.log2(Math.max(1, Math.abs(text))) / 10));
  return `${(text / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

const plus = (node) => (data.isComparison && amount(node) > 0 ? "+" : "");
const formatTotal = (node) => plus(node) + format(amount(node));

function formatPercent(node) {
  if (node.kind === "new" || node.kind === "gone") return node.kind;
  const percent = (100 * amount(node)) / (data.isComparison ? size(node, 2) : size(view.node));
  return Number.isFinite(percent) ? `${plus(node)}${percent.toFixed(1)}%` : "";
}

/** Floats decide, unless they are too coarse to. */
function compareNumbers(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  const whole = (text) => BigInt(text.split(".")[0]);
  return a - b || Number(whole(a) - whole(b));
}

function describe(node) {
  const parts = [`${data.isComparison ? "change" : "total"} ${plus(node)}${exact(amount(node))}`];
  ["self", "old", "new"].forEach((label, index) => amount(node, index + 1) === null || parts.push(`${label} ${exact(amount(node, index + 1))}`));
  return amount(node) === null ? "" : parts.join(", ");
}

const hueOf = (node, plain) => (amount(node) < 0 ? HUES.negative : data.isComparison ? HUES.grown : plain);
const query = () => byId("search").value.toLowerCase();
const matches = (node) => node.kind !== "gathered" && node.path.toLowerCase().includes(query());

// The chart

/** Gives each node the room that it and its children need, so amounts that cancel out are seen. */
function weigh() {
  for (const node of nodes.slice().reverse()) {
    node.below = node.children.reduce((sum, child) => sum + child.weight, 0);
    node.weight = measure().addsUp ? Math.max(size(node), node.below + size(node, 1)) : size(node);
  }
}

function drawChart() {
  const [cells, pixels] = [[], byId("chart").clientWidth];
  let levels = 0;
  const draw = (node, level, left, width, hue) => {
    if (level === CHART_LEVELS || width * pixels < 1) return;
    levels = Math.max(levels, level + 1);
    const target = node.kind === "gathered" || level === 0 ? node.parent ?? node : node;
    const isLabelled = width * pixels > 40;
    const cell = element("a", { href: `#${target.id}`, className: node.kind, title: `${node.path}\n${describe(node)}`, tabIndex: isLabelled ? 0 : -1 });
    // Half a number would mislead.
    const total = width * pixels > 14 + 7 * formatTotal(node).length ? formatTotal(node) : "";
    if (isLabelled) cell.append(element("span", {}, node.name), element("span", {}, total));
    cell.classList.toggle("unmatched", query() !== "" && !matches(node));
    cell.style.cssText = `top:${level * LEVEL_HEIGHT}px;left:${100 * left}%;width:${100 * width}%;--hue:${hueOf(node, hue)}`;
    cells.push(cell);
    const widthOf = ({ weight }) => (width * weight) / Math.max(node.weight, node.below) || 0;
    const isDrawn = (child) => child.kind !== "gathered" && widthOf(child) * pixels >= 5;
    const children = node.children.filter(isDrawn).sort((a, b) => b.weight - a.weight);
    const weight = node.children.reduce((sum, child) => sum + (isDrawn(child) ? 0 : child.weight), 0);
    const others = { name: "(others)", kind: "gathered", path: node.path, parent: node, children: [], weight, amounts: data.measures.map(() => []) };
    [...children, others].forEach((child, index) => {
      const isBranch = level === 0 || width > 0.7;
      if (child.weight > 0) draw(child, level + 1, left, widthOf(child), isBranch ? HUES.branches[index % HUES.branches.length] : hue);
      left += widthOf(child);
    });
  };
  draw(view.node, 0, 0, 1, HUES.plain);
  byId("chart").replaceChildren(...cells);
  byId("chart").style.height = `${levels * LEVEL_HEIGHT}px`;
}

// The table

function columns() {
  const number = (key, label, index) => ({
    key, label, text: (node) => format(amount(node, index)), title: (node) => exact(amount(node, index)),
    compare: (a, b) => compareNumbers(amount(a, index), amount(b, index)),
  });
  const name = { key: "name", label: query() ? "Path" : "Name", compare: (a, b) => a.path.localeCompare(b.path, "en", { numeric: true }) };
  const total = { ...number("total", "Total", 0), text: formatTotal };
  if (!data.isComparison) {
    const share = { ...total, key: "percent", label: "Share", text: formatPercent };
    return [name, total, number("self", "Self", 1), ...(hasShares() && !query() ? [share] : [])];
  }
  const growth = (node) => amount(node) / size(node, 2) || 0;
  return [
    name, number("old", "Old", 2), number("new", "New", 3),
    { ...total, label: "Change", compare: (a, b) => size(a) - size(b) },
    { ...total, key: "percent", label: "Growth", text: formatPercent, compare: (a, b) => growth(a) - growth(b) || 0 },
  ];
}

function heading({ key, label }) {
  const sort = () => {
    Object.assign(view, { column: key, descending: view.column === key ? !view.descending : key !== "name" });
    drawTable();
    byId(`sort-${key}`).focus();
  };
  const cell = element("th", { scope: "col" }, element("button", { id: `sort-${key}`, onclick: sort }, label));
  if (view.column === key) cell.ariaSort = view.descending ? "descending" : "ascending";
  return cell;
}

function drawTable() {
  const all = columns();
  const { compare } = all.find(({ key }) => key === view.column) ?? all[1];
  const listed = query() ? nodes.filter(matches) : view.node.children.filter((node) => node.kind !== "gathered" || size(node) > 0);
  listed.sort((a, b) => (a.kind === "gathered") - (b.kind === "gathered") || (view.descending ? compare(b, a) : compare(a, b)));
  const largest = listed.reduce((most, node) => Math.max(most, size(node)), 0);
  const row = (node) => {
    const label = query() ? node.path : node.name;
    const bar = element("div", { className: "bar" });
    bar.style.cssText = `width:${(100 * size(node)) / largest || 0}%;--hue:${hueOf(node, HUES.plain)}`;
    return element("tr", { className: node.kind },
      element("td", {}, node.kind === "gathered" ? label : element("a", { href: `#${node.id}` }, label)),
      ...all.slice(1).map(({ text, title }) => element("td", { title: title(node) }, text(node))),
      element("td", {}, element("div", { className: "track" }, bar)));
  };
  byId("headings").replaceChildren(...all.map(heading), element("td"));
  byId("rows").replaceChildren(...listed.slice(0, view.rows).map(row));
  byId("more").hidden = listed.length <= view.rows;
  byId("summary").textContent = query() ? `Paths on this page that match: ${listed.length.toLocaleString("en")}` : `${measure().name}: ${describe(view.node)}`;
}

// The whole page

function draw() {
  const crumbs = [];
  for (let node = view.node; node; node = node.parent) crumbs.unshift(element("a", { href: `#${node.id}` }, node.name));
  const hadFocus = document.activeElement.tagName === "A";
  byId("crumbs").replaceChildren(...crumbs);
  byId("sizes").checked = measure().isSize;
  document.title = `${view.node.path} – pathroll`;
  view.rows = PAGE_ROWS;
  drawChart();
  drawTable();
  if (hadFocus) (byId("rows").querySelector("a") ?? crumbs.at(-1)).focus({ preventScroll: true });
}

function zoom() {
  view.node = nodes[Number(location.hash.slice(1))] ?? nodes[0];
  byId("search").value = "";
  draw();
}

const shown = nodes.filter((node) => node.kind !== "gathered").length;
if (shown < data.rows) {
  const which = data.isComparison ? "that changed most" : "that are largest";
  byId("folded").textContent = `This page has the ${shown.toLocaleString("en")} of ${data.rows.toLocaleString("en")} nodes ${which}; the rest are folded into their parents, as “others”.`;
}
byId("measure").append(...data.measures.map(({ name }) => element("option", {}, name)));
byId("measure").onchange = ({ target }) => {
  view.measure = target.selectedIndex;
  weigh();
  draw();
};
byId("sizes").onchange = ({ target }) => {
  measure().isSize = target.checked;
  draw();
};
byId("more").onclick = () => {
  view.rows += 5 * PAGE_ROWS;
  drawTable();
};
byId("search").oninput = draw;
addEventListener("hashchange", zoom);
addEventListener("resize", drawChart);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Escape" && query()) {
    zoom();
  } else if (event.key === "Escape" && view.node.parent) {
    location.hash = view.node.parent.id;
  }
});
weigh();
zoom();
