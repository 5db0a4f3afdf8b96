// A node's amounts, and how they are written. They are strings, which keeps them exact past 2^53.

const [TOTAL, SELF, OLD, NEW] = [0, 1, 2, 3];
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

data.measures.forEach((measure, index) => (measure.index = index));

/** Against a baseline, total and self are changes. */
const amount = (node, cell = TOTAL, measure = view.measure) => node.cells[measure.index]?.[cell] ?? null;
const magnitude = (node, cell = TOTAL) => Math.abs(amount(node, cell));
const hasShares = () => view.measure.addsUp && !view.measure.hasNegatives && !data.isComparison;
const withCommas = (text) => text?.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en")) ?? "";

function asSize(bytes) {
  const power = UNITS.findIndex((_, power) => Math.abs(bytes) / 1024 ** power < 1023.95 || power === UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${UNITS[power]}`;
}

const isSize = (measure) => (measure === view.measure ? view.isSize : measure.isSize);

function formatAmount(node, cell = TOTAL, measure = view.measure) {
  const text = amount(node, cell, measure);
  const plus = data.isComparison && cell <= SELF && text > 0 ? "+" : "";
  return plus + (text !== null && isSize(measure) ? asSize(text) : withCommas(text));
}

function formatPercent(fraction, isSigned = false) {
  const text = (100 * fraction).toFixed(1);
  if (!Number.isFinite(fraction)) return "";
  return Number(text) === 0 ? "0.0%" : `${isSigned && fraction > 0 ? "+" : ""}${text}%`;
}

/** Floats decide, unless they are too coarse to. */
function compareNumbers(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  const whole = (text) => BigInt(text.split(".")[0]);
  return a - b || Number(whole(a) - whole(b));
}

/** All of a node's amounts in the chosen measure. */
function describe(node) {
  const labels = [data.isComparison ? "change" : "total", "self", "old", "new"];
  return labels.flatMap((label, cell) => (amount(node, cell) === null ? [] : `${label} ${formatAmount(node, cell)}`)).join(", ");
}
