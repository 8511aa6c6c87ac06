// Who is at the console, and how the server was when last asked. Each tab has its own.

import { setClock } from "./clock.js";
import { setup } from "./setup.js";
import * as storage from "./storage.js";

const NAME = `session:${setup.identity}`;

// `link` is "up", "down" or "signedOut".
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
export const tell = (...messages) => updateSession({ messages });
