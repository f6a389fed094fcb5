// Starts the view in a notebook. The widget's `link` stores the scene, and the kernel solves it.
import { View } from "./view.js";

// The kernel answers every message at once, if only to say that it is still working.
const SILENCE_MILLISECONDS = 5000;
const SILENT = "Python is not answering. If no cell is running, run this one again.";
const FAILED = "Python failed on this scene. The notebook's log says why.";

/** The function that asks the kernel. `onSilence(true)` reports that it has stopped answering. */
function kernelOf(model, onSilence) {
  const waiting = new Map(); // for each request, what to do with a message about it
  model.on("msg:custom", (message) => waiting.get(message.id)?.(message));

  function post(message) {
    try {
      model.send(message);
    } catch {
      // The kernel has gone, which its silence will show.
    }
  }

  return (action, link, signal) =>
    new Promise((resolve) => {
      const id = String(Math.random());
      let timer = null;
      const ask = () => {
        timer = setTimeout(() => onSilence(true), SILENCE_MILLISECONDS);
        post({ id, action, link });
      };
      waiting.set(id, ({ pending, reply }) => {
        clearTimeout(timer);
        onSilence(false);
        if (pending) return ask();
        waiting.delete(id);
        resolve(JSON.parse(reply) ?? { error: FAILED });
      });
      signal?.addEventListener("abort", () => {
        clearTimeout(timer);
        waiting.delete(id);
        post({ id, action: "cancel" });
      });
      ask();
    });
}

/** JupyterLab takes a key before the widget can, unless this attribute tells it not to. */
function shareKeys(host, signal) {
  const choose = (event) => {
    const withControl = event.ctrlKey || event.metaKey;
    const runsTheCell = event.key === "Enter" && event.shiftKey;
    const ours = withControl ? /^[yz]$/i.test(event.key) : !event.altKey && !runsTheCell;
    host.toggleAttribute("data-lm-suppress-shortcuts", ours);
  };
  addEventListener("keydown", choose, { capture: true, signal });
}

/** Follows JupyterLab's light or dark theme. Elsewhere, the system's choice is followed. */
function followTheme(host, signal) {
  const follow = () => {
    const light = document.body.dataset.jpThemeLight;
    if (light) host.dataset.theme = light === "true" ? "light" : "dark";
  };
  const observer = new MutationObserver(follow);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  signal.addEventListener("abort", () => observer.disconnect());
  follow();
}

function render({ model, el }) {
  const root = el.appendChild(document.createElement("div")).attachShadow({ mode: "open" });
  root.innerHTML = model.get("_markup");
  const removal = new AbortController();
  shareKeys(root.host, removal.signal);
  followTheme(root.host, removal.signal);

  let silent = false;
  const ask = kernelOf(model, (isSilent) => {
    if (isSilent) view.lost(SILENT);
    else if (silent) view.say("");
    silent = isSilent;
  });
  let kept = null;
  const view = new View(root.querySelector(".playground"), ask, (link) => {
    kept = link;
    try {
      model.set("link", link);
      model.save_changes();
    } catch {
      view.lost(SILENT);
    }
  });
  const openModel = () => model.get("link") !== kept && view.open(model.get("link"));
  model.on("change:link", openModel);
  root.addEventListener("keydown", (event) => view.shortcut(event));
  openModel();
  return () => removal.abort();
}

export default { render };
