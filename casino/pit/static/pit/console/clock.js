// The server's time. The device's own clock only measures how long ago the server last spoke.

let anchor;

export function setClock(serverMs) {
  anchor = { server: serverMs, wall: Date.now(), steady: performance.now() };
}

// The steady clock may stop while the device sleeps, and the wall clock may be put back: trust whichever ran on.
export function now() {
  const elapsed = Math.max(Date.now() - anchor.wall, performance.now() - anchor.steady);
  return new Date(anchor.server + elapsed).toISOString();
}
