// The controls for the model, the kernel and their parameters.

const LONGEST_IN_FULL = 7; // characters
const DECADE = [1, 1.3, 1.6, 2, 2.5, 3, 4, 5, 6, 8];
const range = (count, value) => Array.from({ length: count }, (_, k) => value(k));

/** Round numbers from 10^low to 10^high, evenly spaced in their logarithm. */
const decades = (low, high) =>
  range(10 * (high - low) + 1, (k) => Number(`${DECADE[k % 10]}e${low + Math.floor(k / 10)}`));

// The values that each slider stops at, and whether a scene uses it. The values of epsilon and
// gamma depend on the window's size.
const SLIDERS = {
  C: { used: ({ task }) => task !== "outliers", stops: () => [...decades(-3, 4), "inf"] },
  nu: { used: ({ task }) => task === "outliers", stops: () => range(100, (k) => (k + 1) / 100) },
  epsilon: {
    used: ({ task }) => task === "regress",
    stops: ({ window: [, , bottom, top] }) => {
      const power = Math.round(Math.log10(top - bottom));
      return [0, ...decades(power - 3, power)];
    },
  },
  gamma: {
    used: ({ kernel }) => kernel !== "linear",
    stops: ({ window: [left, right, bottom, top], task }) => {
      const size = Math.max(right - left, task === "regress" ? 0 : top - bottom);
      const power = Math.round(-2 * Math.log10(size));
      return decades(power - 1, power + 4);
    },
  },
  degree: { used: ({ kernel }) => kernel === "poly", stops: () => range(8, (k) => k + 1) },
  coef0: {
    used: ({ kernel }) => kernel === "poly" || kernel === "sigmoid",
    stops: () => range(61, (k) => (k - 30) / 10),
  },
};

/** Wires up the controls, and returns the function that makes them show a scene. */
export function connectSettings(view) {
  for (const [name, { stops }] of Object.entries(SLIDERS)) {
    const row = `<label>${name}<input type="range" name="${name}" aria-label="${name}" min="0"
      autocomplete="off"><output aria-hidden="true"></output></label>`;
    view.find(".sliders").insertAdjacentHTML("beforeend", row);
    view.on(name, "input", ({ value }) => view.edit({ [name]: stops(view.scene)[value] }, name));
    view.on(name, "change", () => view.settle());
  }
  view.on("task", "change", ({ value }) => {
    // Of the kernels, only the RBF draws a contour round the points. The others seldom draw any.
    view.edit({ task: value, kernel: value === "outliers" ? "rbf" : view.scene.kernel });
  });
  view.on("kernel", "change", ({ value }) => view.edit({ kernel: value }));
  view.on("intercept", "change", ({ checked }) => view.edit({ intercept: checked }));

  let shown = null;
  return (scene) => {
    const settings = JSON.stringify({ ...scene, points: null, axes: null });
    if (settings === shown) return; // It is only a point that has moved.
    shown = settings;
    view.named("task").value = scene.task;
    view.named("kernel").value = scene.kernel;
    view.named("intercept").checked = scene.intercept || scene.task === "outliers";
    view.named("intercept").disabled = scene.task === "outliers";
    for (const [name, { used, stops }] of Object.entries(SLIDERS)) {
      const slider = view.named(name);
      // Descent finds the hard margin, whatever C is.
      slider.disabled = name === "C" && scene.view === "descent" && scene.task === "classify";
      slider.parentElement.hidden = !used(scene);
      showValue(slider, stops(scene), slider.disabled ? "inf" : scene[name]);
    }
  };
}

/** A number that would be long in full is written with an exponent. */
function inFourDigits(value) {
  const rounded = Number(value.toPrecision(4));
  return String(rounded).length > LONGEST_IN_FULL ? rounded.toExponential() : String(rounded);
}

/** A link may give a value between two stops, which is used and written as it is. */
function showValue(slider, stops, value) {
  const stop = stops.findIndex((at) => at === value || at >= value || at === "inf");
  slider.max = stops.length - 1;
  slider.value = stop < 0 ? slider.max : stop;
  const text = value === "inf" ? "∞ (hard)" : inFourDigits(value);
  slider.nextElementSibling.textContent = text;
  slider.setAttribute("aria-valuetext", text);
}
