// What is shown. All of it stands in the address, by name, so a link works on tomorrow's page too.

const view = {};

const measureNamed = (name) => data.measures.find((measure) => measure.name === name);

/** Sets the view from the address, and returns a note on what this page lacks of it. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [path, groups] = [given.get("path"), given.getAll("group")];
  const measure = measureNamed(given.get("measure")) ?? data.measures[0];
  Object.assign(view, {
    node: path === null ? nodes[0] : nearestNode(groups, path),
    measure,
    colour: measureNamed(given.get("colour")),
    isSize: given.has("sizes") ? given.get("sizes") === "yes" : measure.isSize,
    sort: given.get("sort"),
    isAscending: given.get("order") === "ascending",
    query: given.get("search") ?? "",
  });
  const lacking = ["measure", "colour"].map((key) => given.get(key)).filter((name) => name && !measureNamed(name));
  if (path !== null && view.node.path !== path) lacking.unshift(pathText({ groups, path }));
  if (/^#\d+$/.test(location.hash)) return "This link names a row by its number, and that means nothing on this page.";
  return lacking.map((name) => `${name} is not on this page.`).join(" ");
}

/** The address of the view with some changes. */
function addressOf(changes = {}) {
  const { node, measure, colour, isSize, sort, isAscending, query } = { ...view, ...changes };
  const parts = [
    ...node.groups.map((group) => ["group", group]),
    ["path", node.path],
    ["measure", measure.name],
    ["colour", colour?.name],
    ["sizes", isSize === measure.isSize ? null : isSize ? "yes" : "no"],
    ["sort", sort],
    ["order", sort && isAscending ? "ascending" : null],
    ["search", query || null],
  ];
  return `#${new URLSearchParams(parts.filter(([, value]) => value != null))}`.replaceAll("%2F", "/");
}

const linkTo = (node) => addressOf({ node, query: "" });
