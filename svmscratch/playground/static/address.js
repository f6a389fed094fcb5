// Keeps a link in the page's address, no faster than browsers allow.

// Safari throws after 100 changes in 30 seconds, and Firefox silently ignores changes past its own
// limit. So this many may come at once, and after those, one in each interval.
const BURST = 20;
const INTERVAL_MILLISECONDS = 400;

export class Address {
  hash = null; // as this page last read or wrote it
  written = false; // whether the page has written it since the user last did
  waiting = null; // a link that has yet to be written
  credit = BURST;

  constructor() {
    setInterval(() => {
      this.credit = Math.min(this.credit + 1, BURST);
      this.write();
    }, INTERVAL_MILLISECONDS);
  }

  /** With `anew`, the link gets an entry of its own in the history, so that Back undoes it. */
  keep(link, anew = false) {
    if (anew) this.write();
    this.waiting = { link, anew: anew || this.waiting?.anew };
    this.write();
  }

  write() {
    const userHasChangedIt = location.hash !== this.hash;
    if (this.waiting === null || this.credit === 0 || userHasChangedIt) return;
    const { link, anew } = this.waiting;
    history[anew ? "pushState" : "replaceState"](null, "", `#${link}`);
    this.credit -= 1;
    this.waiting = null;
    this.hash = location.hash;
    this.written = true;
  }

  /** The link that the user has put in the address. Nothing older may now be written over it. */
  read() {
    this.hash = location.hash;
    this.written = false;
    this.waiting = null;
    return location.hash.slice(1);
  }
}
