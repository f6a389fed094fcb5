// The export buttons: the points as CSV, the picture as SVG, and the Python that reproduces it.
import { toLink } from "./link.js";
import { picture } from "./picture.js";

export function connectSaving(view) {
  /** On a phone these buttons are far below the notice, so it is brought into view. */
  function tell(message, options) {
    view.say(message, options);
    view.find(".notice").scrollIntoView({ block: "nearest" });
  }

  view.on("csv", "click", async () => {
    const { text, command, error } = await view.ask("csv", toLink(view.scene));
    if (error) return tell(error);
    download("points.csv", "text/csv", text);
    tell("This command solves the scene from that file:", { command });
  });

  view.on("python", "click", async () => {
    const reply = view.ask("python", toLink(view.scene));
    const copied = await copy(reply).then(
      () => true,
      () => false,
    );
    const { text, error } = await reply;
    if (error) return tell(error);
    if (copied) return tell("The Python is on the clipboard.", { milliseconds: 2500 });
    download("scene.py", "text/x-python", text);
    const saved = "The browser refused the clipboard, so the Python is saved as scene.py.";
    tell(saved, { milliseconds: 6000 });
  });

  view.on("svg", "click", async () => {
    await view.answered(); // Otherwise new points would be saved under an old boundary.
    download("svm.svg", "image/svg+xml", picture(view));
  });
}

/** Safari allows this only during the click, so the clipboard is handed the text's promise. */
async function copy(reply) {
  const blob = reply.then(({ text, error }) =>
    error ? Promise.reject(new Error(error)) : new Blob([text], { type: "text/plain" }),
  );
  blob.catch(() => {}); // The caller shows that error.
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
}

function download(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
