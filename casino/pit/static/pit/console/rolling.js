// Which patrons bet rolling chips. A mark lasts for the visit, through any change of seat, and needs no connection.

import { openForm, setup } from "./dom.js";
import { seatedAt } from "./positions.js";
import { MAIN_WAGERS } from "./rules.js";
import * as storage from "./storage.js";
import { _, who } from "./words.js";

const NAME = `rolling:${setup.identity}`;
const MOST_KEPT = 200;

const marks = () => storage.read(NAME) ?? [];

const ownMark = (seated) => marks().findLast(([position]) => seatedAt({ seatedPatrons: [seated] }, position));

// Returns `all`, `main` for Banker and Player only, or `none`. Until the dealer says, the visit's last bets do.
export const rollingMark = (seated) => ownMark(seated)?.[1] ?? seated.rolling ?? "none";

// Whether a patron's bets would be booked as cash although they have bought rolling chips since anyone last said so.
export const needsMark = (seated) =>
  Boolean(seated.newRoll) && rollingMark(seated) === "none" && ownMark(seated)?.[2] !== seated.newRoll;

// The form opens on the likely change, so that Enter makes it.
export function askForMark(seated) {
  const values = { mark: rollingMark(seated) === "none" ? "all" : "none" };
  const facts = { who: who(seated) };
  const lead = needsMark(seated) ? _("%(who)s has bought rolling chips. What are they betting?", facts) : facts.who;
  openForm("rolling", { lead, values }, ({ mark }) =>
    storage.write(NAME, [...marks(), [seated.position, mark.value, seated.newRoll]].slice(-MOST_KEPT)),
  );
}

// Asks about the first patron with chips up who needs a mark, and returns whether there was one.
export function askedForAMark({ table, draft }) {
  const bettors = draft.locked ? [] : draft.bets.map(({ amount, position }) => amount && seatedAt(table, position));
  const unmarked = bettors.find((seated) => seated && needsMark(seated));
  if (unmarked) askForMark(unmarked);
  return Boolean(unmarked);
}

export function chipSetOf(seated, wager) {
  const mark = rollingMark(seated);
  return mark === "all" || (mark === "main" && MAIN_WAGERS.includes(wager)) ? "rolling" : "cash";
}
