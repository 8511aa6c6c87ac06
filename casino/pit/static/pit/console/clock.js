// The server's time. The device's own clock only measures how long ago the server last spoke.

// A slow answer sets the clock back a little, which must not put an action before the last.
const JITTER_MS = 30_000;

let anchor;
let latest = 0;

export function setClock(serverMs) {
  anchor = { server: serverMs, wall: Date.now(), steady: performance.now() };
}

// The steady clock may stop while the device sleeps, and the wall clock may be put back: trust whichever ran on.
export function now() {
  const elapsed = Math.max(Date.now() - anchor.wall, performance.now() - anchor.steady);
  const time = anchor.server + elapsed;
  latest = time <= latest && latest - time < JITTER_MS ? latest + 1 : time;
  return new Date(latest).toISOString();
}
