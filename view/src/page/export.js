// Takes things out of the page: a path, or the table.

async function copyPath() {
  const { path } = view.node;
  try {
    await navigator.clipboard.writeText(path);
    byId("note").textContent = `Copied ${path}`;
  } catch {
    byId("note").textContent = `This browser lets the page copy nothing. The path is ${path}`;
  }
}

/** Text as a field. An apostrophe keeps a spreadsheet from running it as a formula. */
const csvText = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

/** All rows of the table, also those that wait behind its button, with their whole paths and exact numbers. */
function tableAsCsv() {
  const columns = table.columns.slice(1);
  const groups = table.nodes.find((node) => node.groups.length)?.groups.map((_, index) => data.groups[index] ?? "group") ?? [];
  const line = (node) => [
    ...groups.map((_, index) => csvText(node.groups[index] ?? "")),
    csvText(node.path ?? node.name),
    ...columns.map(({ text, exact }) => (exact ? exact(node) ?? "" : csvText(text(node)))),
  ];
  const names = [...groups, "path", ...columns.map(({ label }) => label)].map(csvText);
  // Without the mark, Excel reads UTF-8 as the local code page.
  return `\ufeff${[names, ...table.nodes.map(line)].map((fields) => `${fields.join(",")}\n`).join("")}`;
}

function saveTable() {
  const href = URL.createObjectURL(new Blob([tableAsCsv()], { type: "text/csv" }));
  element("a", { href, download: "pathroll.csv" }).click();
}
