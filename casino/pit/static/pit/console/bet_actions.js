// Placing bets. An action is {needs, run}: what a situation must have for it, and doing it.

import { choose } from "./choice.js";
import { byId } from "./dom.js";
import { betOf, changeDraft, setStake, stakeOf } from "./draft.js";
import { parseTyped } from "./money.js";
import { aPatron, aShoeOrHand, need } from "./needs.js";
import { stayWith } from "./positions.js";
import { updateSession } from "./session.js";
import { Mistake } from "./words.js";

const field = byId("stake");

// Whose amount is being typed, and on what; the choice may have moved on by the time it is finished.
let typingFor = null;

export const isTyping = () => typingFor !== null;

export function beginTyping({ stay, wager }) {
  if (stay) typingFor ??= { stay, on: wager.name };
}

export function abandonTyping() {
  typingFor = null;
  updateSession({ stakeMistake: null });
}

// False if what was typed is not an amount; it then stays in the field, with the cause on show.
export function finishTyping() {
  if (!typingFor) return true;
  try {
    setStake(typingFor.stay, typingFor.on, parseTyped(field.value));
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    updateSession({ stakeMistake: error.message });
    return false;
  }
  abandonTyping();
  return true;
}

// Those of the last hand that had any.
function repeatable(table) {
  const bets = new Map();
  for (const { position, on, amount } of table.lastBets?.bets ?? []) {
    const stay = stayWith(table, position);
    // Through the API, one patron can have two bets on a wager.
    const name = `${position} ${on}`;
    if (stay) bets.set(name, betOf(stay, on, amount + (bets.get(name)?.amount ?? 0)));
  }
  return [...bets.values()];
}

const hasABet = ({ draft, stay }) => isTyping() || draft.bets.some((bet) => bet.position === stay?.position);

export const canBet = ({ table, draft, stay }) => stay && (table.shoe || draft.place);

export const betActions = {
  chooseStay: { mayEndAmount: true, run: (_, position) => choose({ position: Number(position), awaitsAmount: true }) },
  step: {
    mayEndAmount: true,
    needs: [need(({ table }) => table.stays.length, "nobodySeated")],
    run({ table: { stays }, stay }, by) {
      const { position } = stays.at(stay ? (stays.indexOf(stay) + by) % stays.length : 0);
      choose({ position, awaitsAmount: true });
    },
  },
  chooseWager: {
    mayEndAmount: true,
    needs: [aPatron, aShoeOrHand],
    run: (_, wager) => choose({ wager, awaitsAmount: true }),
  },
  addChip: {
    mayEndAmount: true,
    needs: [aPatron, aShoeOrHand],
    run: ({ stay, wager }, chip) => setStake(stay, wager.name, stakeOf(stay, wager.name) + Number(chip)),
  },
  clearSeat: {
    needs: [need(hasABet, "noBets")],
    run: ({ draft, stay }) => changeDraft({ bets: draft.bets.filter((bet) => bet.position !== stay?.position) }),
    dropsTyping: true,
  },
  clearBets: {
    needs: [need(({ draft }) => draft.bets.length, "noBets")],
    run: () => changeDraft({ bets: [] }),
    dropsTyping: true,
  },
  sameBets: {
    mayEndAmount: true,
    needs: [need(({ table }) => repeatable(table).length, "nothingToRepeat")],
    // Whoever has a new bet up already keeps it.
    run({ table, draft: { bets } }) {
      const again = repeatable(table).filter(({ position }) => !bets.some((bet) => bet.position === position));
      changeDraft({ bets: [...bets, ...again] });
    },
  },
};
