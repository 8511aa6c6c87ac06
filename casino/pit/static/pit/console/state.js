// The console's present state, including the chosen patron and wager, and the conditions that actions put on it.

import { currentDraft, missedHand } from "./draft.js";
import { seatedAt } from "./positions.js";
import { breaches, inAction, needSuits, placeLackingSuit, progress, settle, wagerNamed } from "./rules.js";
import { announceChange } from "./storage.js";
import { currentTable } from "./table.js";
import { _, Mistake } from "./words.js";

const choice = { position: null, wager: "banker", awaitsAmount: false };

// Whether typed digits are the amount of the chosen bet. Otherwise they are cards.
export const awaitsAmount = () => choice.awaitsAmount;

export function choose(changes) {
  Object.assign(choice, changes);
  announceChange();
}

// Nobody is chosen in place of one who has left, so that a second press cannot fall on a neighbour.
function chosenPatron(table) {
  return choice.position === null ? table.seatedPatrons[0] : seatedAt(table, choice.position);
}

const chosenWager = ({ tableRules }) => wagerNamed(tableRules, choice.wager) ?? tableRules.wagers[0];

// Works out afresh everything that the page shows and that the actions decide on.
// `settled` holds the bets with their results once the cards are complete, or `cannotSettle` says why not.
export function currentState() {
  const [table, keyed] = [currentTable(), currentDraft()];
  const draft = { ...keyed, bets: inAction(keyed.bets, table.tableRules) };
  const sides = progress(draft.cards);
  const state = { table, draft, sides, seated: chosenPatron(table), wager: chosenWager(table) };
  state.awaitsAmount = awaitsAmount();
  // Bets that were up when the table became rated stay in sight until they are cleared or recorded.
  state.rated = Boolean(table.rated) && !draft.bets.length;
  state.missedHand = missedHand(table, draft);
  state.breaches = draft.locked ? [] : breaches(draft.bets, table.tableRules);
  state.needsSuits = needSuits(draft.bets, table.tableRules);
  state.suitFor = state.needsSuits ? placeLackingSuit(draft.cards) : null;
  state.pastLastHand = table.shoe?.hands_left === 0;
  // The last hand stays on show until the next one begins.
  state.previous = draft.cards.length || draft.bets.length || table.inProgress ? null : table.lastHand;
  try {
    if (!sides.next && state.suitFor === null) state.settled = settle(sides, draft.bets, table.tableRules);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    state.cannotSettle = error.message;
  }
  return state;
}

export const canLock = ({ table, draft, rated }) => table.hasDevice && !rated && !draft.cards.length && !draft.locked;

// Makes a condition for an action. It returns nothing if it is met, and otherwise the sentence that says why not.
export const need = (test, otherwise) => (state) => (test(state) ? null : otherwise);

export const aPatron = need(({ seated }) => seated, _("Choose a patron first."));

export const aShoe = need(({ table }) => table.shoe, _("Start a shoe first."));

// A hand that has begun can be finished, though another device has ended its shoe.
export const aShoeOrHand = need(({ table, draft }) => table.shoe || draft.place, _("Start a shoe first."));

export const noCardsOut = need(({ draft }) => !draft.cards.length, _("Finish the hand first."));

export const betsOpen = need(({ draft }) => !draft.locked, _("The bets are locked."));

export const notRated = need(({ rated }) => !rated, _("This table is rated, so it takes no bets or seats."));
