// A line chart in SVG. The plot stretches to any width; the labels are HTML, so they keep their size.
import { el, svg } from "./dom.js";
import { count, moment } from "./format.js";

/** @typedef {{name: string, summary: string, values: (number | null)[]}} Line */

/** The lowest round number, with a whole half, that is not below `value`. @param {number} value */
function axisTop(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/** A null leaves a gap, and a lone value shows as a dash. @param {Line["values"]} values @param {number} top */
function outline(values, top) {
  const steps = values.map((value, index) => {
    if (value === null) return "";
    const point = `${(100 * index) / Math.max(1, values.length - 1)} ${100 - (100 * value) / top}`;
    return typeof values[index - 1] === "number" ? `L${point}` : `M${point}m-0.8 0h1.6h-0.8`;
  });
  return steps.join("");
}

/** @param {number | undefined} since @param {Line[]} lines */
export function chart(since, lines) {
  const top = axisTop(Math.max(0, ...lines.flatMap((line) => line.values.map(Number))));
  const label = lines.map((line) => `${line.name} ${line.summary}`).join(", ");
  const legend = lines.map((line, i) => el("span", { class: `line${i}` }, `${line.name} `, el("b", {}, line.summary)));
  return el(
    "figure",
    { class: "chart" },
    el("figcaption", {}, ...legend),
    el("div", { class: "scale" }, ...[top, top / 2, 0].map((value) => el("span", {}, count(value)))),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("path", { class: "grid", d: "M0 0h100M0 50h100M0 100h100" }),
      ...lines.map((line, i) => svg("path", { class: `line${i}`, d: outline(line.values, top) })),
    ),
    el("div", { class: "times" }, el("span", {}, since ? moment(since) : ""), el("span", {}, "now")),
  );
}
