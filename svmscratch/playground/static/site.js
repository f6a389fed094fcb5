// The page of the static site, which asks Python in a web worker to solve each scene.
import { startPage } from "./page.js";

const FROM_DISK =
  "A browser will not start Python from a file on disk. Publish this folder, or run " +
  "“python -m http.server” in it and open the address that it prints.";
const FAILED = "Python failed on this scene. The browser's console says why.";

// What site/folder.py wrote into the page: the site's files, and the scenes to draw while they load.
const start = JSON.parse(document.querySelector('script[type="application/json"]').textContent);
const requests = new Map(); // those that have no reply yet, by their tickets
let worker = null;
let broken = null; // why Python cannot answer at all

// A busy worker reads no messages, and memory can be shared with it only under special headers.
// So each request has a ticket: the address of an empty blob. Python tries that address now and
// then, and stops once the page has revoked it.
function send(request) {
  request.ticket = URL.createObjectURL(new Blob());
  requests.set(request.ticket, request);
  worker.postMessage({ ticket: request.ticket, action: request.action, link: request.link });
}

function withdraw(request) {
  URL.revokeObjectURL(request.ticket);
  requests.delete(request.ticket);
}

function askWorker(action, link, signal) {
  if (broken) return Promise.resolve({ error: broken });
  return new Promise((resolve) => {
    const request = { action, link, resolve };
    signal?.addEventListener("abort", () => withdraw(request));
    // Only solving can be slow, so it goes to the back of the queue.
    const slow = [...requests.values()].filter((other) => other.action === "solve");
    slow.forEach(withdraw);
    send(request);
    slow.forEach(send);
  });
}

function received({ ticket, reply, loaded, failure }) {
  if (failure) return fail(failure);
  if (loaded !== undefined) return showProgress(loaded);
  document.querySelector(".loading").hidden = true;
  const request = requests.get(ticket);
  if (!request) return;
  withdraw(request);
  request.resolve(reply ? JSON.parse(reply) : { error: FAILED });
}

function showProgress(bytes) {
  const megabytes = (count) => (count / 1e6).toFixed(0);
  const bar = document.querySelector(".loading progress");
  const fetched = bytes >= start.bytes;
  if (fetched) bar.removeAttribute("value");
  else bar.value = bytes / start.bytes;
  document.querySelector(".loading span").textContent = fetched
    ? "Starting Python…"
    : `Loading Python: ${megabytes(bytes)} of ${megabytes(start.bytes)} MB`;
}

function fail(cause) {
  broken = location.protocol === "file:" ? FROM_DISK : cause;
  document.querySelector(".loading").hidden = true;
  for (const request of requests.values()) request.resolve({ error: broken });
  requests.clear();
}

/** The link's points, to be drawn until Python can read the whole of it. */
function preview(link) {
  const given = new URLSearchParams(link);
  const scene = { ...start.previews[link ? (given.get("preset") ?? "empty") : ""] };
  const numbers = (text) => text.split(",").map(Number);
  if (given.has("task")) scene.task = given.get("task");
  if (given.has("window")) scene.window = numbers(given.get("window"));
  if (given.has("points")) scene.points = given.get("points").split(";").map(numbers);
  const [left, right, bottom, top] = scene.window ?? [];
  const inView = ([x, y]) => left <= x && x <= right && bottom <= y && y <= top;
  const points = scene.points?.every(inView) ? scene.points : [];
  return { ...scene, points, axes: start.axes };
}

document.querySelector(".loading").hidden = false;
document.querySelector(".about").hidden = false;
showProgress(0);
try {
  worker = new Worker("worker.js", { type: "module" });
  worker.addEventListener("message", ({ data }) => received(data));
  worker.addEventListener("error", () =>
    fail("Python did not load. Reload the page to try again."),
  );
  worker.postMessage(start.python);
} catch (error) {
  fail(`This browser cannot start Python: ${error.message}`);
}
startPage(askWorker).view.preview(preview(location.hash.slice(1)));
