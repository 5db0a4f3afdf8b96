// The nodes that the page holds, and their paths.

const data = JSON.parse(document.getElementById("data").textContent);

/**
 * A row is a depth, a name, a kind, the amounts of each measure, and then the texts. Rows come in
 * preorder. The name of a top row is a list: its groups and its path.
 */
const nodes = (() => {
  const trail = [];
  return data.nodes.map(([depth, name, kind, ...cells], id) => {
    const parent = trail[depth - 1];
    const node = { id, name, kind, cells, parent, children: [], groups: parent?.groups ?? [] };
    if (Array.isArray(name)) {
      Object.assign(node, { groups: name.slice(0, -1), path: name.at(-1), name: name.join(" "), isTop: true });
    } else if (kind !== "gathered") {
      node.path = childPath(parent.path, name);
    }
    parent?.children.push(node);
    return (trail[depth] = node);
  });
})();

function childPath(parent, name) {
  if (parent === data.root) return data.root === "/" && !data.isReversed ? `/${name}` : name;
  return data.isReversed ? name + data.separator + parent : parent + data.separator + name;
}

const realNodes = nodes.filter((node) => node.kind !== "gathered");
const isWhole = realNodes.length === data.rows;
const labelOf = (node) => node.name || "(empty)";

/** From the root down to a node. */
const trailTo = (node) => (node ? [...trailTo(node.parent), node] : []);

/** Whether a node's children are groups of time, which come in the order of time. */
const isTimeline = (node) => data.timeGroup !== null && data.isForest && !node.parent;

/** The node with these groups and this path, or else the nearest above where it would be. */
function nearestNode(groups, path) {
  const { separator, isReversed, root } = data;
  const holds = (node) =>
    node.groups.join("\n") === groups.join("\n") &&
    (node.path === path || node.path === root ||
      (isReversed ? path.endsWith(separator + node.path) : path.startsWith(node.path + separator)));
  const holders = realNodes.filter(holds);
  return holders.find((node) => node.path === path) ?? holders.at(-1) ?? nodes[0];
}
