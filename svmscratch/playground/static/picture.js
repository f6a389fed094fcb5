// Exports the plane as it looks now, with its legend, as an SVG file that needs no style sheet.
import { svgElement } from "./plane.js";

const PAINT = ["fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity", "stroke-linejoin"];
// The legend's samples, in the drawing's units.
const LINE = "M-150 0h300";
const RING = "M-70 0a70 70 0 1 0 140 0a70 70 0 1 0-140 0";

export function picture(view) {
  const { plane } = view;
  const axes = plane.element.querySelector(".axes");
  const [room, box] = [plane.element.getBoundingClientRect(), plane.box];
  const { backgroundColor, color, fontSize } = getComputedStyle(axes);
  const [em, scale] = [parseFloat(fontSize), box.width / plane.drawing.viewBox.baseVal.width];
  const keys = [...view.element.querySelectorAll(".keys li")];
  const { remark } = view.answer;
  const [left, top, width, height] = [
    room.left - box.left - em / 2,
    room.top - box.top - em / 2,
    room.width + 3 * em + Math.max(0, ...keys.map((key) => key.offsetWidth)),
    room.height + (remark ? 2.5 : 1) * em,
  ];
  const font = { "font-family": "sans-serif", "font-size": em, fill: color };
  const viewBox = [left, top, width, height].join(" ");
  const svg = svgElement("svg", { viewBox, width, height, ...font });
  const shapes = svgElement("g", { transform: `scale(${scale})` });
  svg.append(svgElement("rect", { x: left, y: top, width, height, fill: backgroundColor }), shapes);

  const draw = (path) => shapes.appendChild(painted(path, scale));
  const write = (words, x, y, anchor = "start") => {
    svg.appendChild(svgElement("text", { x, y, "text-anchor": anchor })).textContent = words;
  };
  axes.querySelectorAll("path[d]:not([d=''], .selection, .pointer, .crosshair)").forEach(draw);
  for (const tick of axes.querySelectorAll("text")) {
    const [start, end] = [tick.getStartPositionOfChar(0), tick.getEndPositionOfChar(0)];
    write(tick.textContent, Math.min(start.x, end.x), start.y);
  }
  write(view.find(".plane .up").textContent, left + em / 2, -em);
  write(view.find(".plane .across").textContent, box.width, box.height + 2.6 * em, "end");
  // A run's step is written too, because its title says whether it is extrapolated.
  write(view.stepper.step?.title ?? "", left + width - em / 2, -em, "end");
  if (remark) write(remark, left + em / 2, top + height - em / 2);

  // The legend is a column on the right. Each sample copies the look of the path that it names.
  keys.forEach((key, row) => {
    const [icon, down] = [key.firstChild, (1.6 * row + 1) * em];
    const path = axes.querySelector(`.${icon.className.replace("key-", "")}`);
    write(key.textContent, box.width + 3 * em, down + 0.35 * em);
    if (!path) return; // A class may have no points.
    const sample = draw(path);
    const isLine = icon.offsetWidth > icon.offsetHeight;
    if (!path.matches(".point")) sample.setAttribute("d", isLine ? LINE : RING);
    sample.setAttribute(
      "transform",
      `translate(${(box.width + 1.6 * em) / scale} ${down / scale})`,
    );
  });
  return new XMLSerializer().serializeToString(svg);
}

/** A copy of a path, with the look that the style sheet gives it written into its attributes. */
function painted(path, scale) {
  const [copy, style] = [path.cloneNode(), getComputedStyle(path)];
  const inUnits = (_, pixels) => (pixels / scale).toFixed(1);
  for (const name of PAINT) copy.setAttribute(name, style.getPropertyValue(name));
  for (const name of ["stroke-width", "stroke-dasharray"]) {
    copy.setAttribute(name, style.getPropertyValue(name).replace(/([\d.]+)px/g, inUnits));
  }
  return copy;
}
