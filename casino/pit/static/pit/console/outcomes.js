// What the pit boss decided about the held entries that this device has seen. It stays on show until it is read.

import { setup } from "./setup.js";
import * as storage from "./storage.js";

const [WATCHED, UNREAD] = [`watched:${setup.identity}`, `outcomes:${setup.identity}`];

export const watched = () => storage.read(WATCHED) ?? [];

export const unread = () => storage.read(UNREAD) ?? [];

export function watch(...ids) {
  if (ids.some((id) => !watched().includes(id))) storage.write(WATCHED, [...new Set([...watched(), ...ids])]);
}

export function adoptDecisions(decided) {
  const news = decided.filter(({ id }) => watched().includes(id));
  if (!news.length) return;
  storage.write(UNREAD, [...unread().filter((old) => !news.some(({ id }) => id === old.id)), ...news]);
  storage.write(WATCHED, watched().filter((id) => !news.some((each) => each.id === id)));
}

export const markRead = (id) => storage.write(UNREAD, unread().filter((each) => each.id !== id));
