// The icicle chart: each node is a bar above those of its children. The table says the same to a screen reader.

const CHART_LEVELS = 6;
const LEVEL_HEIGHT = 42;

/** Gives each node the room that it and its children need, so amounts that cancel out are seen. */
function weigh() {
  if (weigh.measure === view.measure) return;
  weigh.measure = view.measure;
  for (const node of nodes.toReversed()) {
    node.below = node.children.reduce((sum, child) => sum + child.weight, 0);
    node.weight = view.measure.addsUp ? Math.max(magnitude(node), node.below + magnitude(node, SELF)) : magnitude(node);
  }
}

/** The bars that are wide enough to see. Left and width are shares of the chart. */
function layOut(pixels) {
  const bars = [];
  const place = (node, level, left, width, hue) => {
    if (level === CHART_LEVELS || width * pixels < 1) return;
    bars.push({ node, level, left, width, hue });
    const widthOf = ({ weight }) => (width * weight) / Math.max(node.weight, node.below) || 0;
    const isDrawn = (child) => child.kind !== "gathered" && widthOf(child) * pixels >= 5;
    const children = node.children.filter(isDrawn);
    if (!isTimeline(node)) children.sort((a, b) => b.weight - a.weight);
    const weight = node.children.reduce((sum, child) => sum + (isDrawn(child) ? 0 : child.weight), 0);
    const others = { name: "(others)", kind: "gathered", parent: node, groups: [], children: [], cells: [], weight };
    [...children, others].forEach((child, index) => {
      const isBranch = level === 0 || width > 0.7;
      place(child, level + 1, left, widthOf(child), isBranch ? HUES.branches[index % HUES.branches.length] : hue);
      left += widthOf(child);
    });
  };
  place(view.node, 0, 0, 1, HUES.plain);
  return bars;
}

function drawChart(matches) {
  weigh();
  const pixels = byId("chart").clientWidth;
  const bars = layOut(pixels);
  const scale = view.colour && scaleFor(bars.map(({ node }) => node));
  const draw = ({ node, level, left, width, hue }) => {
    const { label, valueOf, format } = view.colour?.colouring ?? {};
    const colourLine = scale && Number.isFinite(valueOf(node)) ? `\n${label} ${format(valueOf(node))}` : "";
    const target = node.kind === "gathered" || level === 0 ? node.parent ?? node : node;
    const bar = element("a", { href: linkTo(target), title: `${pathText(node)}\n${describe(node)}${colourLine}`, tabIndex: -1 });
    // Half a number would mislead.
    const total = width * pixels > 14 + 7 * formatAmount(node).length ? formatAmount(node) : "";
    if (width * pixels > 40) bar.append(element("span", {}, isolated(labelOf(node))), element("span", {}, total));
    bar.classList.toggle("unmatched", matches !== null && !matches.has(node));
    const colour = scale?.colourOf(node) ?? (node.kind === "gathered" ? GREY : signedColour(node, hue));
    bar.style.cssText = `top:${level * LEVEL_HEIGHT}px;left:${100 * left}%;width:${100 * width}%;background:${colour}`;
    return bar;
  };
  byId("chart").replaceChildren(...bars.map(draw));
  byId("chart").style.height = `${LEVEL_HEIGHT * (1 + Math.max(...bars.map(({ level }) => level)))}px`;

  const mayCancel = view.measure.addsUp && (view.measure.hasNegatives || data.isComparison);
  const meaning = mayCancel ? ["the gross movement of ", isolated(view.measure.name), ": gains and losses both count, also where they cancel"] : [isolated(view.measure.name)];
  byId("legend").replaceChildren("Width is ", ...meaning, ". ", ...(scale?.legend ?? plainLegend()));
}
