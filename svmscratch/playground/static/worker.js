// The static site's web worker. It starts Python, and passes each request to the Responder.

// Trying a ticket takes about a millisecond, so a request does it no more often than this.
const CHECK_MILLISECONDS = 50;
const PROGRAM = `
from svmscratch.playground.link import from_link
from svmscratch.playground.responder import Responder
from svmscratch.playground.site.engine import InBrowser

lambda first: Responder(from_link(first), InBrowser()).respond
`;

// Pyodide fetches some of its files itself, so the count of what has loaded is kept here.
const plainFetch = fetch;
let loaded = 0;
self.fetch = async (address, options) => {
  const response = await plainFetch(address, options);
  if (!response.ok) throw new Error(`${response.url} gave the status ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, controller) {
      loaded += chunk.length;
      postMessage({ loaded });
      controller.enqueue(chunk);
    },
  });
  // A browser compiles WebAssembly as it arrives only if it has this type, which some hosts omit.
  const headers = response.url.endsWith(".wasm") ? { "Content-Type": "application/wasm" } : {};
  return new Response(response.body.pipeThrough(counter), { headers });
};

async function startPython({ archives, first }) {
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    import("./pyodide.js"),
    import("./pyodide.asm.js"),
  ]);
  const [pyodide, ...contents] = await Promise.all([
    loadPyodide({ indexURL: new URL(".", location).href, createPyodideModule }),
    ...archives.map(async (name) => (await fetch(name)).arrayBuffer()),
  ]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const content of contents) pyodide.unpackArchive(content, "zip", { extractDir });
  return pyodide.runPython(PROGRAM)(first);
}

/** Whether the page has revoked that ticket: see site.js. */
function isRevoked(ticket) {
  const request = new XMLHttpRequest();
  request.open("GET", ticket, false);
  try {
    request.send();
    return request.status !== 200;
  } catch {
    return true;
  }
}

function answer(respond, { ticket, action, link }) {
  if (isRevoked(ticket)) return;
  let checked = performance.now();
  const unwanted = () => {
    if (performance.now() - checked < CHECK_MILLISECONDS) return false;
    checked = performance.now();
    return isRevoked(ticket);
  };
  try {
    postMessage({ ticket, reply: respond(action, link, unwanted) });
  } catch (error) {
    console.error(error);
    postMessage({ ticket, reply: null });
  }
}

function report(error) {
  postMessage({ failure: `Python did not load: ${error.message}. Reload the page to try again.` });
}

// The first message says what to load, and every later one is a request.
let python = null;
addEventListener("message", ({ data }) => {
  if (python === null) python = startPython(data).catch(report);
  else python.then((respond) => respond && answer(respond, data));
});
