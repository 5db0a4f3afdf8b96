// Draws the whole page, and answers the reader.

const count = (number) => number.toLocaleString("en");

function draw() {
  const crumb = (node) => element("a", { href: linkTo(node), tabIndex: node === (view.node.parent ?? view.node) ? 0 : -1 }, isolated(labelOf(node)));
  byId("crumbs").replaceChildren(...trailTo(view.node).map(crumb));
  document.title = `${pathText(view.node)} – ${data.title}`;

  // A browser may put old values back into the controls, so they are always set from the view.
  if (byId("search").value !== view.query) byId("search").value = view.query;
  byId("measure").selectedIndex = view.measure.index;
  byId("colour").selectedIndex = 1 + (view.colour?.index ?? -1);
  byId("sizes").checked = view.isSize;
  byId("copy").disabled = view.node.path === undefined;

  const matches = search();
  const amounts = describe(view.node) ? [isolated(view.measure.name), `: ${describe(view.node)}`] : [];
  byId("summary").replaceChildren(...(matches ? [`Nodes on this page that match: ${count(matches.size)}`] : amounts));
  drawChart(matches);
  drawTable(matches);
}

/** Changes the view in place: Back then leads to the node before, and not to the last key stroke. */
function change(changes) {
  Object.assign(view, changes);
  history.replaceState(null, "", addressOf());
  byId("note").textContent = "";
  draw();
}

/** Shows what the address says. On the way up, the focus returns to the row that was left. */
function follow() {
  const left = view.node;
  byId("note").textContent = readAddress();
  draw();
  const back = linkInRow(trailTo(left).find((node) => table.nodes.includes(node)));
  if (back) return back.focus();
  scrollTo(0, 0);
  (byId("rows").querySelector("a") ?? byId("crumbs").lastChild).focus({ preventScroll: true });
}

function foldedNote() {
  if (data.isComparison && realNodes.length <= 1 && data.measures.every((measure) => Number(amount(nodes[0], TOTAL, measure)) === 0)) {
    return `None of the ${count(data.rows)} nodes has changed.`;
  }
  const which = data.isComparison ? "that changed most" : "that are largest";
  return isWhole ? "" : `This page has the ${count(realNodes.length)} of ${count(data.rows)} nodes ${which}; the rest are folded into “(others)”.`;
}

function onKey(event) {
  const isSearching = event.target === byId("search");
  const first = byId("rows").querySelector("a");
  if (event.key === "/" && !isSearching) byId("search").select();
  else if (event.key === "ArrowDown" && isSearching) first?.focus();
  else if (event.key === "Enter" && isSearching) view.query.trim() && first?.click();
  else if (event.key === "Escape" && view.query) change({ query: "" });
  else if (event.key === "Escape" && view.node.parent) location.hash = linkTo(view.node.parent);
  else return;
  event.preventDefault();
}

byId("title").textContent = data.title;
byId("time").textContent = data.time;
byId("command").textContent = data.command;
byId("folded").textContent = foldedNote();
byId("measure").append(...data.measures.map(({ name }) => element("option", {}, name)));
byId("colour").append(...[data.isComparison ? "change" : "branch", ...data.measures.map(({ colouring }) => colouring.label)].map((label) => element("option", {}, label)));

byId("controls").onsubmit = (event) => event.preventDefault();
byId("search").oninput = ({ target }) => change({ query: target.value });
byId("measure").onchange = ({ target }) => {
  const measure = data.measures[target.selectedIndex];
  change({ measure, isSize: measure.isSize });
};
byId("colour").onchange = ({ target }) => change({ colour: data.measures[target.selectedIndex - 1] });
byId("sizes").onchange = ({ target }) => change({ isSize: target.checked });
byId("copy").onclick = copyPath;
byId("save").onclick = saveTable;
byId("more").onclick = () => showRows(table.count + 5 * PAGE_ROWS);
moveWithKeys(byId("crumbs"), "ArrowLeft", "ArrowRight");
moveWithKeys(byId("headings"), "ArrowLeft", "ArrowRight");
moveWithKeys(byId("rows"), "ArrowUp", "ArrowDown");

// The first half of a double click has put another link under the pointer.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("a") && event.preventDefault());
addEventListener("keydown", onKey);
addEventListener("resize", () => drawChart(search()));
addEventListener("hashchange", follow);
addEventListener("pageshow", ({ persisted }) => persisted && draw());
history.scrollRestoration = "manual";
follow();
