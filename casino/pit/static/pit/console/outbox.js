// Everything that the dealer has done and the server has not yet confirmed.
//
// An entry is {key, path, body, label}, with `hand` or `effect` to say what it does to the table. `trouble` is why
// it is still waiting, and `refusal` why it will not be sent again unasked. Each entry is stored under its own
// name, so that two tabs cannot overwrite each other's.

import { session } from "./session.js";
import { setup } from "./setup.js";
import * as storage from "./storage.js";

const FOLDER = `outbox:${setup.identity}:`;

export const entries = () => storage.readAll(FOLDER).sort((a, b) => a.order - b.order);

export const waiting = () => entries().filter((entry) => !entry.refusal);

export const refused = () => entries().filter((entry) => entry.refusal);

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
