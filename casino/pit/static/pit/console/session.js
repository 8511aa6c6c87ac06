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

// A page from the browser's cache is older than what this device has heard since. False if the page is not.
export function resumeSession({ now, csrf, user }) {
  const last = storage.read(NAME);
  if (!last || last.now < now || last.facts.user.id !== user.id) return false;
  setClock(last.now + Math.max(0, Date.now() - last.heardAt));
  updateSession({ csrf, ...last.facts });
  return true;
}

// Messages stay until they are dismissed or the next hand is recorded.
export const tell = (...messages) => updateSession({ messages });
