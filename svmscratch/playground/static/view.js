// The playground's view. It holds the scene, asks Python about it, and shows what Python says.
import { Editor } from "./editor.js";
import { SceneHistory } from "./history.js";
import { toLink } from "./link.js";
import { Plane } from "./plane.js";
import { connectSaving } from "./saving.js";
import { connectSettings } from "./settings.js";
import { solverFor } from "./solver.js";
import { Stepper } from "./stepper.js";

const OUTDATED_MILLISECONDS = 300; // With no answer for this long, the last one is greyed out.
const STORE_MILLISECONDS = 400; // During a gesture, the scene is stored this often.
const HINT = "Click or tap to add a point, or drag one. Point at one to see its alpha.";
const KEYS = "N and P select, arrows move, Enter adds or puts down, R relabels.";

export class View {
  scene = null;
  answer = {};
  history = new SceneHistory();
  opening = 0; // counts the links asked for, so that only the last is opened
  awaiting = []; // what to call once the picture is that of the scene

  /**
   * `ask(action, link, signal)` gives Python's reply or {error}. `keep(link, anew)` stores the
   * scene, and `anew` says that it has taken another's place and is no edit of it.
   */
  constructor(element, ask, keep) {
    Object.assign(this, { element, ask, keep, mostPoints: Number(element.dataset.mostPoints) });
    this.plane = new Plane(this.find(".plane"));
    this.editor = new Editor(this.plane, this);
    this.stepper = new Stepper(this);
    this.showSettings = connectSettings(this);
    this.solve = solverFor(ask, (answer, isLatest) => this.showAnswer(answer, isLatest));
    connectSaving(this);

    this.on("relabel", "click", () => this.editor.relabel());
    this.on("delete", "click", () => this.editor.remove());
    this.on("undo", "click", () => this.replace(this.history.undo(this.scene)));
    this.on("redo", "click", () => this.replace(this.history.redo(this.scene)));
    this.on("view", "click", ({ value }) => {
      if (value === this.scene.view) return;
      this.stepper.show(null);
      this.edit({ view: value, step: 0 });
    });
    this.on("label", "click", ({ value }) => {
      this.editor.label = Number(value);
      this.redraw();
    });
    this.on("preset", "change", ({ value }) => this.open(`preset=${value}`, true));
    this.named("dismiss").addEventListener("click", () => this.say(""));
    const alphas = this.find(".alphas");
    alphas.addEventListener("pointermove", (event) => this.editor.point(this.rowOfBar(event)));
    alphas.addEventListener("click", (event) => {
      if (this.scene) this.editor.select(this.rowOfBar(event));
    });
    alphas.addEventListener("pointerleave", () => this.editor.point(null));
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  named(name) {
    return this.find(`[name="${name}"]`);
  }

  on(name, type, handle) {
    for (const control of this.element.querySelectorAll(`[name="${name}"]`)) {
      control.addEventListener(type, () => this.scene && handle(control));
    }
  }

  /** Undo and redo from the keyboard, wherever the focus is. */
  shortcut(event) {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    this.named(key === "y" || event.shiftKey ? "redo" : "undo").click();
  }

  /** Draws points that cannot be edited, while Python is still loading. */
  preview(scene) {
    this.element.dataset.task = scene.task;
    this.plane.draw(scene);
  }

  /** Shows a link's scene and gives true, or says why it cannot. "" is the first scene. */
  async open(link, anew = false) {
    const turn = ++this.opening;
    clearTimeout(this.storing);
    this.storing = null;
    this.wait();
    const { scene, axes, error } = await this.ask("open", link);
    if (turn !== this.opening) return;
    if (error) return this.refuse(error);
    if (this.scene) this.history.record(this.scene);
    this.replace({ ...scene, axes }, anew);
    this.named("preset").value = new URLSearchParams(link).get("preset") ?? "";
    return true;
  }

  /** Says why a link did not open. The address is left as it is, so that it can be corrected. */
  async refuse(error) {
    const first = this.scene ? {} : await this.ask("open", "");
    if (first.scene) this.scene ??= { ...first.scene, axes: first.axes };
    this.named("preset").value = "";
    if (this.scene) this.retry();
    else this.showAnswer({ error }, true);
    this.say(error);
  }

  /** Shows another scene. Its points may be different ones, so the selection is cleared. */
  replace(scene, anew = false) {
    this.editor.selected = this.editor.pointed = null;
    this.stepper.pause();
    this.named("preset").value = "";
    this.show(scene, false, anew);
  }

  takeBackGesture() {
    this.replace(this.history.takeBackGesture(this.scene));
  }

  /** Changes the scene in a way that can be undone. A gesture is a drag, or a run of arrow keys. */
  edit(changes, gesture = null) {
    const continued = gesture !== null && gesture === this.history.gesture;
    this.history.record(this.scene, gesture);
    this.named("preset").value = "";
    this.show({ ...this.scene, ...changes }, continued);
  }

  show(scene, inGesture = false, anew = false) {
    this.scene = scene;
    this.say("");
    this.retry(inGesture);
    if (!inGesture) this.store(anew);
    else this.storing ??= setTimeout(() => this.store(), STORE_MILLISECONDS);
  }

  /** Draws the scene, and has it solved. */
  retry(inGesture = false) {
    if (!this.scene) return;
    if (!inGesture) this.answer = { ...this.answer, points: [] };
    this.redraw();
    this.wait();
    this.solve(toLink(this.scene), inGesture);
  }

  /** Marks what is shown as that of an earlier scene, unless an answer comes soon. */
  wait() {
    this.element.setAttribute("aria-busy", true);
    this.outdating ??= setTimeout(() => this.outdate(), OUTDATED_MILLISECONDS);
  }

  get busy() {
    return this.element.getAttribute("aria-busy") === "true";
  }

  /** Resolves once the picture is that of the scene. */
  async answered() {
    if (this.busy) await new Promise((resolve) => this.awaiting.push(resolve));
  }

  /** Says that Python is out of reach, in place of an answer if one is being waited for. */
  lost(message) {
    if (this.busy) {
      this.named("preset").value = "";
      this.showAnswer({ error: message }, true);
    }
    this.say(message);
  }

  store(anew = false) {
    clearTimeout(this.storing);
    this.storing = null;
    this.keep(toLink(this.scene), anew);
  }

  /** Ends a gesture. */
  settle() {
    this.history.endGesture();
    if (this.storing) this.store();
  }

  /** Shows a notice over the picture, with a `command` to copy, or only for some `milliseconds`. */
  say(message, { command = "", milliseconds = null } = {}) {
    clearTimeout(this.saying);
    this.find(".notice span").textContent = message;
    this.find(".notice code").textContent = command;
    this.find(".notice").hidden = !message;
    if (milliseconds) this.saying = setTimeout(() => this.say(""), milliseconds);
  }

  outdate() {
    this.element.classList.add("outdated");
    this.find(".verdict h2").textContent = this.scene ? "Solving…" : "Loading…";
    this.answer = { ...this.answer, points: [] };
    this.showPoint();
  }

  /** Draws what needs no answer from Python: the points, the controls and the readout. */
  redraw() {
    const { scene, editor, element } = this;
    element.dataset.task = scene.task;
    element.classList.add("ready");
    this.plane.draw(scene, editor);
    this.plane.element.classList.toggle("over", editor.pointed !== null);
    this.showSettings(scene);
    for (const [name, value] of Object.entries({ view: scene.view, label: editor.label })) {
      for (const button of element.querySelectorAll(`[name="${name}"]`)) {
        button.setAttribute("aria-pressed", button.value === String(value));
        button.disabled = name === "label" && scene.task !== "classify";
      }
    }
    this.named("relabel").disabled = editor.selected === null || scene.task !== "classify";
    this.named("delete").disabled = editor.selected === null;
    this.named("undo").disabled = this.history.past.length === 0;
    this.named("redo").disabled = this.history.future.length === 0;
    this.find(".stepper").hidden = scene.view === "svm";
    this.showPoint();
  }

  /** Writes out the point that is pointed at or selected, and marks its bar. */
  showPoint() {
    if (!this.scene) return;
    const row = this.editor.named;
    const [readout, point] = [this.find(".readout"), this.scene.points[row]];
    const hint = this.plane.element.matches(":focus-visible") ? KEYS : HINT;
    const about = this.answer.points?.[row];
    readout.textContent = point ? `Point ${row}${about ? `: ${about}` : ""}` : hint;
    readout.classList.toggle("of-point", Boolean(point));
    const mark = this.find(".pointed");
    if (!mark) return;
    const { width, height } = mark.ownerSVGElement.viewBox.baseVal;
    const across = ((row + 0.5) / this.scene.points.length) * width;
    mark.setAttribute("d", point ? `M${across} 0V${height}` : "");
  }

  rowOfBar(event) {
    const box = this.find(".alphas .axes")?.getBoundingClientRect();
    const share = box && (event.clientX - box.left) / box.width;
    return share >= 0 && share < 1 ? Math.floor(share * this.scene.points.length) : null;
  }

  showAnswer(answer, isLatest) {
    this.answer = answer;
    clearTimeout(this.outdating);
    this.outdating = isLatest ? null : setTimeout(() => this.outdate(), OUTDATED_MILLISECONDS);
    this.element.classList.remove("outdated");
    this.plane.drawPaths(answer.paths);
    this.find(".remark").textContent = answer.remark ?? "";
    // Python has escaped the names in these two.
    this.find(".keys").innerHTML = answer.legend ?? "";
    this.find(".alphas").innerHTML = answer.bars ?? "";
    this.showVerdict(answer);
    this.stepper.show(answer.step);
    this.showPoint();
    this.element.setAttribute("aria-busy", !isLatest);
    if (isLatest) for (const resolve of this.awaiting.splice(0)) resolve();
  }

  showVerdict({ title = "No answer", good = false, conditions = [], text, error }) {
    const heading = this.find(".verdict h2");
    if (heading.textContent !== title) heading.textContent = title; // or it is read aloud again
    this.find(".verdict").classList.toggle("good", good);
    this.find(".verdict p").textContent = error ?? text;
    const items = conditions.map(({ name, worst, state, statement }) =>
      Object.assign(document.createElement("li"), {
        className: state,
        textContent: `${name} ${worst}`,
        title: `${statement}: ${state}, with a worst violation of ${worst}`,
      }),
    );
    this.find(".conditions").replaceChildren(...items);
  }
}
