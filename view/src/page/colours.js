// The colours of the chart, and the legend that explains them.

const HUES = { plain: 212, grown: 145, negative: 5, branches: [212, 32, 160, 275, 55, 335, 190, 100] };
const GREY = "var(--grey)";

const tint = (hue, lightness = "var(--shade)") => `hsl(${hue} 55% ${lightness})`;

/** Red for a loss, and against a baseline green for a gain and grey for no change. */
function signedColour(node, hue, lightness) {
  if (amount(node) < 0) return tint(HUES.negative, lightness);
  if (!data.isComparison) return tint(hue, lightness);
  return amount(node) > 0 ? tint(HUES.grown, lightness) : GREY;
}

/**
 * What a measure shows as a colour. One that adds up would only repeat the widths, so it is divided:
 * by the least measure that it is a part of in every node, or else by the least of the others.
 */
function colouring(measure) {
  const total = (node, of) => Number(amount(node, TOTAL, of) ?? NaN);
  const isDivisor = (other) => other !== measure && other.addsUp && !other.hasNegatives && total(nodes[0], other) > 0;
  const others = measure.addsUp && !data.isComparison ? data.measures.filter(isDivisor) : [];
  others.sort((a, b) => total(nodes[0], a) - total(nodes[0], b));
  const holds = (other) => other.isSize === measure.isSize && realNodes.every((node) => total(node, measure) <= total(node, other));
  const whole = measure.hasNegatives ? undefined : others.find(holds);
  const divisor = whole ?? others[0];
  return {
    label: whole ? `${measure.name} as a share of ${whole.name}` : divisor ? `${measure.name} per ${divisor.name}` : measure.name,
    valueOf: (node) => total(node, measure) / (divisor ? total(node, divisor) : 1),
    format: (value) => (whole ? formatPercent(value) : isSize(measure) && !divisor?.isSize ? asSize(value) : value.toLocaleString("en", { maximumSignificantDigits: 3 })),
  };
}

data.measures.forEach((measure) => (measure.colouring = colouring(measure)));

/** The colours for some nodes, which span the whole scale, and their legend. */
function scaleFor(shown) {
  const { label, valueOf, format } = view.colour.colouring;
  const values = shown.map(valueOf).filter(Number.isFinite);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const isLogarithmic = low > 0 && high > 1000 * low;
  const stretch = isLogarithmic ? Math.log : (value) => value;
  const place = (value) => (stretch(value) - stretch(low)) / (stretch(high) - stretch(low)) || 0;
  const ends = values.length ? [format(low), element("i", { className: "scale" }), format(high)] : ["none here"];
  return {
    colourOf: (node) => (Number.isFinite(valueOf(node)) ? `color-mix(in oklab, var(--high) ${100 * place(valueOf(node))}%, var(--low))` : GREY),
    legend: ["Colour is ", isolated(label), isLogarithmic ? ", on a logarithmic scale: " : ": ", ...ends],
  };
}

/** The legend where no measure gives the colours. */
function plainLegend() {
  const swatch = (colour, label) => [element("i", { style: `background:${colour}` }), `${label} `];
  if (data.isComparison) return [swatch(tint(HUES.grown), "grown"), swatch(tint(HUES.negative), "shrunk"), swatch(GREY, "unchanged")].flat();
  return ["Colours tell branches apart.", ...(view.measure.hasNegatives ? swatch(tint(HUES.negative), "negative") : [])];
}
