// Taking a scene away: the points as CSV, the picture as SVG, and the Python that reproduces it.
import { toLink } from "./link.js";
import { svgElement } from "./plane.js";

const PAINT = ["fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity", "stroke-linejoin"];

export function connectSaving(view) {
  const withText = (action, use) =>
    view.on(action, "click", async () => {
      const { text, error } = await view.ask(action, toLink(view.scene));
      if (error) view.say(error);
      else use(text);
    });
  withText("csv", (text) => download("points.csv", "text/csv", text));
  withText("python", async (text) => {
    try {
      await navigator.clipboard.writeText(text);
      view.say("The Python is on the clipboard.", 2500);
    } catch {
      download("scene.py", "text/x-python", text);
      view.say("The browser refused the clipboard, so the Python is saved as scene.py.", 6000);
    }
  });
  view.on("svg", "click", () => download("svm.svg", "image/svg+xml", picture(view.plane)));
}

function download(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** The plane as it looks now, in plain SVG that needs no style sheet, for a slide. */
function picture(plane) {
  const axes = plane.element.querySelector(".axes");
  const [room, box] = [plane.element.getBoundingClientRect(), plane.box];
  const { backgroundColor, color, fontSize } = getComputedStyle(axes);
  const [em, scale] = [parseFloat(fontSize), box.width / plane.drawing.viewBox.baseVal.width];
  const [x, y, width, height] = [
    room.left - box.left - em / 2,
    room.top - box.top - em / 2,
    room.width + em,
    room.height + em,
  ];
  const font = { "font-family": "sans-serif", "font-size": em, fill: color };
  const svg = svgElement("svg", {
    viewBox: [x, y, width, height].join(" "),
    width,
    height,
    ...font,
  });
  svg.append(svgElement("rect", { x, y, width, height, fill: backgroundColor }));

  const shapes = svgElement("g", { transform: `scale(${scale})` });
  for (const path of axes.querySelectorAll("path[d]:not([d=''], .selection, .crosshair)")) {
    const [copy, style] = [path.cloneNode(), getComputedStyle(path)];
    for (const name of PAINT) copy.setAttribute(name, style.getPropertyValue(name));
    for (const name of ["stroke-width", "stroke-dasharray"]) {
      const inUnits = (_, pixels) => (pixels / scale).toFixed(1);
      copy.setAttribute(name, style.getPropertyValue(name).replace(/([\d.]+)px/g, inUnits));
    }
    shapes.append(copy);
  }
  svg.append(shapes);

  const write = (words, x, y, anchor) => {
    svg.append(svgElement("text", { x, y, "text-anchor": anchor }));
    svg.lastChild.textContent = words;
  };
  for (const tick of axes.querySelectorAll("text")) {
    const [start, end] = [tick.getStartPositionOfChar(0), tick.getEndPositionOfChar(0)];
    write(tick.textContent, Math.min(start.x, end.x), start.y, "start");
  }
  const label = (selector) => plane.element.querySelector(selector).textContent;
  write(label(".up"), x + em / 2, -em, "start");
  write(label(".across"), box.width, box.height + 2.6 * em, "end");
  return new XMLSerializer().serializeToString(svg);
}
