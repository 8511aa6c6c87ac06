// Who is at the console, and how the server was when last asked. Each tab has its own.

import { setClock } from "./clock.js";
import { announceChange } from "./storage.js";

// `link` is "up", "down" or "signedOut".
export const session = { link: "up", messages: [] };

export function updateSession(changes) {
  Object.assign(session, changes);
  announceChange();
}

export function adoptSession({ now, csrf, user, may_deal, errands, table }) {
  setClock(now);
  updateSession({ csrf, user, errands, mayDeal: may_deal, open: table.open, dealer: table.dealer });
}

// Messages stay until they are dismissed or the next hand is recorded.
export const tell = (...messages) => updateSession({ messages });
