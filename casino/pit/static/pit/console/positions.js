// Only the server can number a position. Until it has, a patron who sat or moved goes by a provisional number.

import { setup } from "./dom.js";
import * as storage from "./storage.js";

const NAME = `positions:${setup.identity}`;
const MOST_KEPT = 200;

// A provisional position is far above any real id, and still a whole number that JavaScript holds exactly.
export const provisionalFor = (key) => 2 ** 52 + parseInt(key.slice(0, 12), 16);

const known = () => storage.read(NAME) ?? [];

export const realPosition = (position) => known().find(([provisional]) => provisional === position)?.[1] ?? position;

export function learnPosition(provisional, position) {
  if (provisional && position && realPosition(provisional) !== position) {
    storage.write(NAME, [...known(), [provisional, position]].slice(-MOST_KEPT));
  }
}

export const withRealPositions = (body) =>
  JSON.parse(JSON.stringify(body, (name, value) => (name === "position" ? realPosition(value) : value)));

// Finds the patron who has or had a position, following them through any changes of seat.
export function seatedAt({ seatedPatrons }, position) {
  const wanted = realPosition(position);
  return seatedPatrons.find((seated) =>
    [seated.position, ...(seated.positions ?? [])].some((each) => realPosition(each) === wanted),
  );
}
