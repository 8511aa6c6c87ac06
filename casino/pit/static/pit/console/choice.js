// The patron and the wager that the next chip or amount goes to.

import { stayWith } from "./positions.js";
import { wagerNamed } from "./settlement.js";
import { announceChange } from "./storage.js";

const choice = { position: null, wager: "banker", awaitsAmount: false };

// Whether typed digits are the amount of the chosen bet. Otherwise they are cards.
export const awaitsAmount = () => choice.awaitsAmount;

export function choose(changes) {
  Object.assign(choice, changes);
  announceChange();
}

// Nobody is chosen in place of one who has left, so that a second press cannot fall on a neighbour.
export function chosenStay(table) {
  return choice.position === null ? table.stays[0] : stayWith(table, choice.position);
}

export const chosenWager = ({ terms }) => wagerNamed(terms, choice.wager) ?? terms.wagers[0];
