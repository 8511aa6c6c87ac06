// Everything that the dealer has done and the server does not have yet.
//
// An entry is {key, path, body, label}. One with a `refusal` goes to the pit boss instead of to its route, and
// `trouble` is why one is still here. Each has its own name in storage, so that tabs cannot overwrite each other's.

import { setup } from "./dom.js";
import { session } from "./session.js";
import * as storage from "./storage.js";

const FOLDER = `outbox:${setup.identity}:`;

export const entries = () => storage.readAll(FOLDER).sort((a, b) => a.order - b.order);

export const isDiscarded = (entry) => entry.refusal?.cause === "discarded";

// Returns the newest entry if it is a rated table's hand that still waits, so that it can be taken back.
export function recallable() {
  const entry = entries().at(-1);
  const left = entry?.sendAfter - Date.now();
  return left > 0 && left <= setup.take_back_ms && !entry.sentBy ? entry : null;
}

export const find = (key) => storage.read(FOLDER + key);

export const remove = (key) => storage.remove(FOLDER + key);

export function add(entry) {
  const order = (entries().at(-1)?.order ?? 0) + 1;
  storage.write(FOLDER + entry.key, { ...entry, order, table: setup.code, keyedBy: session.user });
}

// Does not bring back an entry that another tab has delivered meanwhile.
export function amend(key, changes) {
  const entry = find(key);
  if (entry) storage.write(FOLDER + key, { ...entry, ...changes });
}
