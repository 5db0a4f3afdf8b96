// Finds nodes by their names; or by their paths, if the query has a separator.

/** One spelling for all that looks the same, such as an accent that is part of its letter or follows it. */
const normalized = (text) => text.normalize("NFC").toLowerCase();

/** For each node that matches the query, its rank: 0 if it has that very name, and else 1. */
function search() {
  const query = normalized(view.query).trim();
  if (!query) return null;
  const key = query.includes(data.root) ? "path" : "name";
  const ranks = new Map();
  for (const node of realNodes) {
    const text = (node[`normal ${key}`] ??= normalized(node[key]));
    if (text.includes(query)) ranks.set(node, Number(key === "path" ? !text.endsWith(query) : text.trim() !== query));
  }
  return ranks;
}
