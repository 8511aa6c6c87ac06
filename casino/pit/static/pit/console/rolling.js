// Which patrons bet rolling chips. A mark lasts for the visit, through any change of seat, and needs no connection.

import { setup } from "./dom.js";
import { seatedAt } from "./positions.js";
import { MAIN_WAGERS } from "./rules.js";
import * as storage from "./storage.js";

const NAME = `rolling:${setup.identity}`;
const MOST_KEPT = 200;

const marks = () => storage.read(NAME) ?? [];

// Returns `all`, `main` for Banker and Player only, or `none`. Until the dealer says, the visit's last bets do.
export function rollingMark(seated) {
  const own = marks().filter(([position]) => seatedAt({ seatedPatrons: [seated] }, position));
  return own.at(-1)?.[1] ?? seated.rolling ?? "none";
}

export const setRollingMark = (seated, mark) =>
  storage.write(NAME, [...marks(), [seated.position, mark]].slice(-MOST_KEPT));

export function chipSetOf(seated, wager) {
  const mark = rollingMark(seated);
  return mark === "all" || (mark === "main" && MAIN_WAGERS.includes(wager)) ? "rolling" : "cash";
}
