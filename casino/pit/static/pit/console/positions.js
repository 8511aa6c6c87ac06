// Only the server can number a position. Until it has, a patron who sat or moved goes by a provisional number.

import { setup } from "./setup.js";
import * as storage from "./storage.js";

const NAME = `positions:${setup.identity}`;
const MOST_KEPT = 200;

// Far above any real id, and still a whole number that JavaScript holds exactly.
export const provisionalFor = (key) => 2 ** 52 + parseInt(key.slice(0, 12), 16);

const known = () => storage.read(NAME) ?? [];

export const real = (position) => known().find(([provisional]) => provisional === position)?.[1] ?? position;

export function learn(provisional, position) {
  if (provisional && position && real(provisional) !== position) {
    storage.write(NAME, [...known(), [provisional, position]].slice(-MOST_KEPT));
  }
}

export const withRealPositions = (body) =>
  JSON.parse(JSON.stringify(body, (name, value) => (name === "position" ? real(value) : value)));

// Follows a patron through any changes of seat.
export function stayWith({ stays }, position) {
  const wanted = real(position);
  return stays.find((stay) => [stay.position, ...(stay.positions ?? [])].some((each) => real(each) === wanted));
}
