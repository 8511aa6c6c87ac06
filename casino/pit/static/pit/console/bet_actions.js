// The actions that place bets.

import { byId } from "./dom.js";
import { betOf, changeDraft, setStake, stakeOf } from "./draft.js";
import { parseTyped } from "./money.js";
import { seatedAt } from "./positions.js";
import { updateSession } from "./session.js";
import { aPatron, aShoeOrHand, choose, need } from "./state.js";
import { _, Mistake } from "./words.js";

const field = byId("stake");

// The patron and wager whose amount is being typed. The choice may have moved on by the time it is finished.
let typingFor = null;

export const isTyping = () => typingFor !== null;

export function beginTyping({ seated, wager }) {
  if (seated) typingFor ??= { seated, on: wager.name };
}

export function abandonTyping() {
  typingFor = null;
  updateSession({ stakeMistake: null });
}

// Places the typed bet. If the text is not an amount, it stays in the field with the cause on show, and this is false.
export function finishTyping() {
  if (!typingFor) return true;
  try {
    setStake(typingFor.seated, typingFor.on, parseTyped(field.value));
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    updateSession({ stakeMistake: error.message });
    return false;
  }
  abandonTyping();
  return true;
}

// Returns the bets of the last hand that had any, for the patrons who are still here.
function repeatable(table) {
  const bets = new Map();
  for (const { position, on, amount } of table.lastBets?.bets ?? []) {
    const seated = seatedAt(table, position);
    // Through the API, one patron can have two bets on a wager.
    const name = `${position} ${on}`;
    if (seated) bets.set(name, betOf(seated, on, amount + (bets.get(name)?.amount ?? 0)));
  }
  return [...bets.values()];
}

const hasABet = ({ draft, seated }) => isTyping() || draft.bets.some((bet) => bet.position === seated?.position);

export const canBet = ({ table, draft, seated }) => seated && (table.shoe || draft.place);

export const betActions = {
  choosePatron: {
    asksAboutDigits: true,
    run: (_state, position) => choose({ position: Number(position), awaitsAmount: true }),
  },
  step: {
    asksAboutDigits: true,
    needs: [need(({ table }) => table.seatedPatrons.length, _("Nobody is seated."))],
    run({ table: { seatedPatrons }, seated }, by) {
      const { position } = seatedPatrons.at(seated ? (seatedPatrons.indexOf(seated) + by) % seatedPatrons.length : 0);
      choose({ position, awaitsAmount: true });
    },
  },
  chooseWager: {
    asksAboutDigits: true,
    needs: [aPatron, aShoeOrHand],
    run: (_state, wager) => choose({ wager, awaitsAmount: true }),
  },
  addChip: {
    asksAboutDigits: true,
    needs: [aPatron, aShoeOrHand],
    run: ({ seated, wager }, chip) => setStake(seated, wager.name, stakeOf(seated, wager.name) + Number(chip)),
  },
  clearSeat: {
    needs: [need(hasABet, _("No bets are entered."))],
    run: ({ draft, seated }) => changeDraft({ bets: draft.bets.filter((bet) => bet.position !== seated?.position) }),
    dropsTyping: true,
  },
  clearBets: {
    needs: [need(({ draft }) => draft.bets.length, _("No bets are entered."))],
    run: () => changeDraft({ bets: [] }),
    dropsTyping: true,
  },
  sameBets: {
    asksAboutDigits: true,
    needs: [need(({ table }) => repeatable(table).length, _("Nobody here has a bet to repeat."))],
    // Whoever has a new bet up already keeps it.
    run({ table, draft: { bets } }) {
      const again = repeatable(table).filter(({ position }) => !bets.some((bet) => bet.position === position));
      changeDraft({ bets: [...bets, ...again] });
    },
  },
};
