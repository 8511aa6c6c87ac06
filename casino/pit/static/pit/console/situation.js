// Everything that the views show and the actions decide on, worked out afresh from what is stored.

import { awaitsAmount, chosenStay, chosenWager } from "./choice.js";
import { currentDraft } from "./draft.js";
import { progress } from "./drawing.js";
import { breaches } from "./limits.js";
import { settle } from "./settlement.js";
import { currentTable } from "./table.js";
import { Mistake } from "./words.js";

// `settled` holds the bets with their results once the cards are complete, unless a `snag` prevents that.
export function situation() {
  const [table, draft] = [currentTable(), currentDraft()];
  const sides = progress(draft.cards);
  const found = { table, draft, sides, stay: chosenStay(table), wager: chosenWager(table) };
  found.awaitsAmount = awaitsAmount();
  found.breaches = breaches(draft.bets, table.terms);
  found.pastLastHand = table.shoe?.hands_left === 0;
  // The last hand stays on show until the next one begins.
  found.previous = draft.cards.length || draft.bets.length ? null : table.lastHand;
  try {
    if (!sides.next) found.settled = settle(sides, draft.bets, table.terms);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    found.snag = error.message;
  }
  return found;
}
