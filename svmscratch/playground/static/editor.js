// Adding, dragging, relabelling and deleting points, by mouse, touch or keyboard.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_DRAG_PIXELS = 3; // A pointer that moves less than this has clicked, not dragged.
const LEAST_SWIPE_PIXELS = 10; // A finger is less steady.

const distance = (one, other) =>
  Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);

export class Editor {
  selected = null; // the row of the selected point
  pointed = null; // the row of the point under the pointer
  label = 1; // of the next new point
  cursor = [0.5, 0.5]; // where the keyboard adds a point, as shares of the window
  drag = null;
  tap = null; // a finger's press on empty space, which adds a point unless it starts to scroll
  deleted = false; // whether the last press deleted a point

  /** `view` has the scene, and `edit`, `settle` and `redraw`. */
  constructor(plane, view) {
    this.plane = plane;
    this.view = view;
    const on = (type, handle) =>
      plane.element.addEventListener(type, (event) => view.scene && handle.call(this, event), {
        passive: false,
      });
    on("pointerdown", this.press);
    on("pointermove", this.move);
    on("pointerrawupdate", this.move); // If a browser has this, it fires up to a frame sooner.
    on("pointerup", this.lift);
    on("lostpointercapture", this.release);
    // A finger on a point drags it. Anywhere else, and with two fingers, the page scrolls or zooms.
    on("touchmove", (event) => this.drag !== null && event.preventDefault());
    on("pointerleave", () => this.point(null));
    on("contextmenu", this.menu);
    on("keydown", this.type);
    on("keyup", () => view.storing && view.store());
    on("focus", () => view.redraw());
    on("blur", () => view.redraw());
  }

  press(event) {
    this.tap = null;
    this.deleted = false;
    if (!event.isPrimary) return this.abandonDrag();
    if (this.drag !== null || event.ctrlKey) return; // On a Mac, Ctrl and a click opens a menu.
    const row = this.plane.rowNear(event);
    if (row === null && event.pointerType === "touch") {
      this.tap = event;
      return;
    }
    this.select(row);
    if (event.button === 2) {
      this.deleted = row !== null;
      return this.remove();
    }
    if (event.button !== 0) return;
    if (row === null) this.addAt(event);
    if (this.selected === null) return;
    // The point keeps its distance from the pointer, so that it does not jump when it is grabbed.
    const at = this.plane.sharesOf(event);
    const offset = this.selectedShares().map((share, k) => share - at[k]);
    this.drag = { event, offset, moved: false };
    this.plane.element.setPointerCapture(event.pointerId);
  }

  move(event) {
    if (this.drag === null) {
      if (event.pointerType !== "touch") this.point(this.plane.rowNear(event));
      return;
    }
    const { event: first, offset } = this.drag;
    if (event.pointerId !== first.pointerId || this.selected === null) return;
    const least = event.pointerType === "touch" ? LEAST_SWIPE_PIXELS : LEAST_DRAG_PIXELS;
    this.drag.moved ||= distance(event, first) >= least;
    if (this.drag.moved) this.moveTo(this.plane.sharesOf(event).map((at, k) => at + offset[k]));
  }

  /** A browser that has started to scroll sends no pointerup, so this is a tap or nothing. */
  lift(event) {
    const { tap } = this;
    this.tap = null;
    if (tap?.pointerId !== event.pointerId || distance(event, tap) >= LEAST_SWIPE_PIXELS) return;
    this.select(null);
    this.addAt(event);
  }

  /** The plane can lose the capture to a child too, which must not end a drag that is starting. */
  release(event) {
    if (this.drag !== null && event.target !== this.plane.element) return;
    this.drag = null;
    this.view.settle();
  }

  /** A second finger makes a pinch, so a point that the first had started to drag goes back. */
  abandonDrag() {
    if (this.drag?.event.pointerType !== "touch") return;
    this.drag = null;
    this.view.takeBackGesture();
  }

  /** The menu comes after the press, when the point that was clicked has gone already. */
  menu(event) {
    this.tap = null;
    if (!this.deleted && this.drag === null) return;
    this.deleted = false;
    event.preventDefault();
    event.stopPropagation(); // JupyterLab opens a menu of its own.
  }

  type(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || this.drag !== null) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const count = this.view.scene.points.length;
    if (key in ARROWS) this.nudge(ARROWS[key], event.shiftKey ? 10 : 1);
    else if (key === "n" && count) this.select(((this.selected ?? -1) + 1) % count);
    else if (key === "p" && count) this.select(((this.selected ?? 0) + count - 1) % count);
    else if (key === "Escape") this.select(null);
    else if (key === "r") this.relabel();
    else if (key === "Delete" || key === "Backspace") this.remove();
    else if (key === "Enter" && !event.shiftKey) this.enter(this.label);
    else if (key === " ") this.enter(event.shiftKey ? -this.label : this.label);
    else return; // In a notebook, Shift and Enter runs the cell.
    event.preventDefault();
  }

  /** Deselects the selected point. With none, it selects the one at the cursor, or adds one. */
  enter(label) {
    if (this.selected !== null) return this.select(null);
    const [x, y] = this.plane.placeAt(this.cursor);
    const rounded = this.view.scene.points.map((at) => this.plane.placeAt(this.plane.shares(at)));
    const row = rounded.findIndex((point) => point[0] === x && point[1] === y);
    if (row >= 0) this.select(row);
    else this.add(this.cursor, label);
  }

  nudge([across, down], times) {
    const from = this.selectedShares() ?? this.cursor;
    const to = [from[0] + (across * times) / 100, from[1] + (down * times) / 80];
    this.cursor = to.map((share) => Math.max(0, Math.min(1, share)));
    this.pointed = null;
    if (this.selected === null) this.view.redraw();
    else this.moveTo(this.cursor);
  }

  /** The row that the readout names, which is the one that is relabelled or deleted. */
  get named() {
    return this.pointed ?? this.selected;
  }

  selectedShares() {
    const point = this.view.scene.points[this.selected];
    return point && this.plane.shares(point);
  }

  select(row) {
    this.cursor = this.selectedShares() ?? this.cursor;
    this.selected = row;
    this.pointed = null;
    this.view.settle();
    this.view.redraw();
  }

  point(row) {
    if (row === this.pointed) return;
    this.pointed = row;
    this.view.redraw();
  }

  addAt(event) {
    const at = this.plane.sharesOf(event);
    const inside = at.every((share) => share >= 0 && share <= 1);
    if (inside) this.add(at, event.shiftKey ? -this.label : this.label);
  }

  add(at, label) {
    const { points } = this.view.scene;
    if (points.length >= this.view.mostPoints) {
      return this.view.say(`The playground takes up to ${points.length} points. Delete one first.`);
    }
    this.selected = points.length;
    this.pointed = null;
    this.view.edit({ points: [...points, [...this.plane.placeAt(at), label]] }, "point");
  }

  /** A browser may report one move twice, and only the first needs solving. */
  moveTo(at) {
    const [to, from] = [this.plane.placeAt(at), this.view.scene.points[this.selected]];
    if (to[0] !== from[0] || to[1] !== from[1]) this.change(() => [[...to, from[2]]], "point");
  }

  relabel() {
    if (this.view.scene.task !== "classify") return; // No other model shows a label.
    this.select(this.named);
    this.change(([x, y, label]) => [[x, y, -label]]);
  }

  remove() {
    this.select(this.named);
    this.change(() => []);
    this.selected = null;
    this.view.redraw();
  }

  /** Replaces the selected point by the list of points that `replacements(point)` returns. */
  change(replacements, gesture = null) {
    const { points } = this.view.scene;
    if (this.selected === null) return;
    const changed = points.toSpliced(this.selected, 1, ...replacements(points[this.selected]));
    this.view.edit({ points: changed }, gesture);
  }
}
