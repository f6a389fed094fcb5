// Draws the points, the selection and the keyboard's cursor over Python's picture of the plane.

const SVG = "http://www.w3.org/2000/svg";
const CIRCLE = "M-54 0a54 54 0 1 0 108 0a54 54 0 1 0-108 0";
const TRIANGLE = "M0-72l63 109h-126z";
const BRACKETS = "M-170-90v-80h80M90-170h80v80M170 90v80h-80M-90 170h-80v-80";
const CROSS = "M-130 0h260M0-130v260";
const CROWD = 250; // More points than this are drawn smaller.

export function svgElement(name, attributes = {}) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

export class Plane {
  constructor(element) {
    this.element = element;
    this.points = svgElement("g", { class: "points" });
    this.selection = svgElement("path", { class: "selection" });
    this.pointer = svgElement("path", { class: "pointer" });
    this.crosshair = svgElement("path", { class: "crosshair" });
  }

  draw(scene, { selected = null, pointed = null, cursor = null } = {}) {
    if (scene.axes !== this.scene?.axes) {
      this.element.innerHTML = scene.axes; // Python has escaped the names in it.
      this.drawing = this.element.querySelector("svg svg");
      this.drawing.append(this.points, this.pointer, this.selection, this.crosshair);
    }
    // A mark that has not changed is left alone, or the browser would paint the plane again.
    const { points, task, window } = this.scene ?? {};
    const isAlike =
      task === scene.task && window === scene.window && points.length === scene.points.length;
    this.scene = scene;
    const marks = this.points.children;
    while (marks.length > scene.points.length) this.points.lastChild.remove();
    while (marks.length < scene.points.length) this.points.append(svgElement("path"));
    scene.points.forEach((point, row) => {
      if (isAlike && point === points[row]) return;
      const positive = scene.task === "classify" && point[2] > 0;
      marks[row].setAttribute("class", positive ? "point positive" : "point negative");
      this.place(marks[row], positive ? TRIANGLE : CIRCLE, point, marks.length > CROWD ? 0.6 : 1);
    });
    this.place(this.selection, BRACKETS, scene.points[selected]);
    this.place(this.pointer, BRACKETS, scene.points[pointed]);
    this.place(this.crosshair, CROSS, cursor && selected === null ? this.placeAt(cursor) : null);
  }

  place(mark, shape, point, scale = 1) {
    if (!point && !mark.getAttribute("d")) return;
    mark.setAttribute("d", point ? shape : "");
    if (!point) return;
    const { width, height } = this.drawing.viewBox.baseVal;
    const [across, down] = this.shares(point);
    mark.setAttribute("transform", `translate(${across * width} ${down * height}) scale(${scale})`);
  }

  drawPaths(paths = {}) {
    for (const path of this.element.querySelectorAll("[data-path]")) {
      path.setAttribute("d", paths[path.dataset.path] ?? "");
    }
  }

  /** How far across and down the window a point is, each from 0 to 1. */
  shares([x, y]) {
    const [left, right, bottom, top] = this.scene.window;
    return [(x - left) / (right - left), (top - y) / (top - bottom)];
  }

  /** The place at those shares, held to the window, and rounded so that links stay short. */
  placeAt([across, down]) {
    const [left, right, bottom, top] = this.scene.window;
    const along = (low, high, share) => {
      const digits = Math.ceil(Math.log10(700 / (high - low)));
      const value = Math.round((low + share * (high - low)) * 10 ** digits) / 10 ** digits;
      return Math.max(low, Math.min(high, Number(value.toPrecision(15))));
    };
    return [along(left, right, across), along(bottom, top, 1 - down)];
  }

  get box() {
    return this.element.querySelector(".axes").getBoundingClientRect();
  }

  sharesOf(event) {
    const { left, top, width, height } = this.box;
    return [(event.clientX - left) / width, (event.clientY - top) / height];
  }

  /** The row of the point nearest to the pointer, or null if none is within its reach. */
  rowNear(event) {
    const { width, height } = this.box;
    const [across, down] = this.sharesOf(event);
    let [nearest, least] = [null, Math.max(width / 50, event.pointerType === "touch" ? 22 : 10)];
    this.scene.points.forEach((point, row) => {
      const [x, y] = this.shares(point);
      const distance = Math.hypot((x - across) * width, (y - down) * height);
      if (distance <= least) [nearest, least] = [row, distance];
    });
    return nearest;
  }
}
