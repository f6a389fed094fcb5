// Starts the view in a web page, whose address stores the scene.
import { Address } from "./address.js";
import { View } from "./view.js";

const MISPLACED = "In a link, the scene belongs after a # and not a ?. It was opened all the same.";

/** `ask(action, link, signal)` gives Python's reply or {error}. */
export function startPage(ask) {
  const address = new Address();
  const element = document.querySelector(".playground");
  const view = new View(element, ask, (link, anew) => address.keep(link, anew));

  async function openAddress() {
    const link = address.read();
    await view.open(link);
    // A host may add keys of its own after the ?, so only those of a scene are a mistake.
    const keys = [...new URLSearchParams(location.search).keys()];
    const misplaced = keys.some((key) => key === "preset" || key in (view.scene ?? {}));
    if (!misplaced || link !== "") return;
    if (await view.open(location.search.slice(1))) view.say(MISPLACED);
  }

  /** Carries on after Python has been out of reach. */
  function resume() {
    view.say("");
    if (address.written) view.retry();
    else openAddress();
  }

  addEventListener("hashchange", openAddress);
  addEventListener("keydown", (event) => view.shortcut(event));
  openAddress();
  return { view, resume };
}
