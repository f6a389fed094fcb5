// The page of `svmscratch play`, which asks its server to solve each scene.
import { startPage } from "./page.js";

const HEARTBEAT_MILLISECONDS = 1500;
const LONGEST_HEARTBEAT_MILLISECONDS = 4000; // A suspended server takes a request, and is silent.
const STOPPED =
  "The server has stopped. Run “svmscratch play” again, and this page will carry on. " +
  "The address still holds your scene.";
const REFUSALS = {
  413: "The link is too long for the playground. Use fewer points.",
  500: "Python failed on this scene. Its terminal says why.",
};
let stopped = false;

async function askServer(action, link, signal) {
  try {
    const response = await fetch(action, { method: "POST", body: link, signal });
    if (response.ok) return await response.json();
    return { error: REFUSALS[response.status] ?? (await response.text()) };
  } catch {
    stopped ||= !signal?.aborted;
    return { error: STOPPED };
  }
}

const page = startPage(askServer);

/** Says when the server stops, even if nothing is being moved, and carries on when it is back. */
async function heartbeat() {
  const signal = AbortSignal.timeout(LONGEST_HEARTBEAT_MILLISECONDS);
  const alive = await fetch("alive", { signal }).catch(() => null);
  if (!alive) page.view.lost(STOPPED);
  else if (stopped) page.resume();
  stopped = !alive;
  setTimeout(heartbeat, HEARTBEAT_MILLISECONDS);
}

setTimeout(heartbeat, HEARTBEAT_MILLISECONDS);
