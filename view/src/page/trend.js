// Where the groups are times: a small line of one node's totals across them.

const TREND = { width: 80, height: 16 };

const timeOf = (node) => node.groups[data.timeGroup];
const times = data.timeGroup === null ? [] : [...new Set(realNodes.filter((node) => node.isTop).map(timeOf))].filter(Boolean).sort();

/** The nodes that differ only in their time, by all else. */
const seriesKey = (node) => [...node.groups.toSpliced(data.timeGroup, 1), node.path].join("\n");
const series = Map.groupBy(times.length > 1 ? realNodes : [], seriesKey);

function trendOf(node) {
  if (node.kind === "gathered") return "";
  // Where a page lacks some rows, an absent node may be a small one, so the line has a gap there.
  const absent = isWhole && view.measure.isAdditive ? 0 : NaN;
  const known = new Map(series.get(seriesKey(node)).map((other) => [timeOf(other), other]));
  const values = times.map((time) => Number(known.has(time) ? amount(known.get(time)) ?? NaN : absent));
  const [low, high] = [Math.min, Math.max].map((extreme) => extreme(0, ...values.filter(Number.isFinite)));
  const x = (index) => (TREND.width * index) / (times.length - 1);
  const y = (value) => TREND.height * ((high - value) / (high - low || 1) + Number(high === low));
  const step = (value, index) => (Number.isFinite(value) ? `${Number.isFinite(values[index - 1]) ? "L" : "M"}${x(index)} ${y(value)}h0` : "");

  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    made.append(...children);
    return made;
  };
  const own = times.indexOf(timeOf(node));
  const dot = Number.isFinite(values[own]) ? [shape("circle", { cx: x(own), cy: y(values[own]), r: 1.5 })] : [];
  const title = shape("title", {}, `${times[0]} to ${times.at(-1)}`);
  return shape("svg", { class: "trend", role: "img", ...TREND }, title, shape("path", { d: values.map(step).join("") }), ...dot);
}
