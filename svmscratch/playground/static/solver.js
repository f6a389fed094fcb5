// Asks Python to solve scenes, one at a time, so that answers can only arrive in order.

// In a drag, a request is left to finish for this long. After that, a newer scene replaces it.
const PATIENCE_MILLISECONDS = 400;

/** `show(answer, isLatest)` gets each answer that is still wanted. */
export function solverFor(ask, show) {
  let running = null;
  let waiting = null;
  let timer = null;

  async function start() {
    clearTimeout(timer);
    running?.controller.abort();
    const request = { controller: new AbortController(), started: performance.now() };
    const link = waiting;
    [running, waiting] = [request, null];
    const answer = await ask("solve", link, request.controller.signal);
    if (running !== request) return;
    running = null;
    const isLatest = waiting === null;
    if (!isLatest) start();
    show(answer, isLatest);
  }

  /** In a gesture, the scene being solved is so like this one that its answer is worth showing. */
  return (link, inGesture) => {
    waiting = link;
    if (running === null || !inGesture) return start();
    clearTimeout(timer);
    timer = setTimeout(start, running.started + PATIENCE_MILLISECONDS - performance.now());
  };
}
