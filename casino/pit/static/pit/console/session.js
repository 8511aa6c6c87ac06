// Who is at the console, whether the server can be reached, and what the server's time is.

import { setup } from "./dom.js";
import * as storage from "./storage.js";

// The console keeps the server's time. The device's own clock only measures how long ago the server last answered.
// A slow answer sets the clock back a little, which must not put an action before the last.
const JITTER_MS = 30_000;

let anchor;
let latest = 0;

function setClock(serverMs) {
  anchor = { server: serverMs, wall: Date.now(), steady: performance.now() };
}

// The steady clock may stop while the device sleeps, and the wall clock may be put back: trust whichever ran on.
export function now() {
  const elapsed = Math.max(Date.now() - anchor.wall, performance.now() - anchor.steady);
  const time = anchor.server + elapsed;
  latest = time <= latest && latest - time < JITTER_MS ? latest + 1 : time;
  return new Date(latest).toISOString();
}

const NAME = `session:${setup.identity}`;

// Each tab has its own session. `link` is "up", "down" or "signedOut".
export const session = { link: "up", messages: [] };

export function updateSession(changes) {
  Object.assign(session, changes);
  storage.announceChange();
}

export function adoptSession({ now, csrf, user, may_deal, errands, table }) {
  const facts = { user, errands, mayDeal: may_deal, open: table.open, dealer: table.dealer };
  setClock(now);
  storage.write(NAME, { facts, now, heardAt: Date.now() });
  updateSession({ csrf, ...facts });
}

// A saved copy of the page says what the time was when it was saved, and this device may have heard more since.
// Returns whether the page's state is the latest known.
export function beginSession(state) {
  const last = "copy" in document.documentElement.dataset && storage.read(NAME);
  if (!last) {
    adoptSession(state);
    return true;
  }
  const now = Math.max(state.now, last.now + Math.max(0, Date.now() - last.heardAt));
  const isLatest = state.now > last.now || last.facts.user.id !== state.user.id;
  if (isLatest) adoptSession({ ...state, now });
  else {
    setClock(now);
    updateSession({ csrf: state.csrf, ...last.facts });
  }
  return isLatest;
}

// Messages stay until they are dismissed or the next hand is recorded.
export const showMessages = (...messages) => updateSession({ messages });
