// The actions that place bets.

import { byId, openForm } from "./dom.js";
import { betOf, changeDraft, couponOf, setStake, stakeOf } from "./draft.js";
import { parseTyped, short } from "./money.js";
import { seatedAt } from "./positions.js";
import { askForMark } from "./rolling.js";
import { MAIN_WAGERS } from "./rules.js";
import { updateSession } from "./session.js";
import { aPatron, aShoeOrHand, betsOpen, choose, need, notRated } from "./state.js";
import { _, Mistake, who } from "./words.js";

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
// A coupon is used up unless it pushed.
function repeatable(table) {
  const bets = new Map();
  for (const { position, on, amount, coupon = 0, result } of table.lastBets?.bets ?? []) {
    const seated = seatedAt(table, position);
    // Through the API, one patron can have two bets on a wager.
    const name = `${position} ${on}`;
    const [same, stays] = [bets.get(name) ?? { amount: 0, coupon: 0 }, result === "push" ? coupon : 0];
    if (seated && (amount || stays)) bets.set(name, betOf(seated, on, amount + same.amount, stays + same.coupon));
  }
  return [...bets.values()];
}

const hasABet = ({ draft, seated }) => isTyping() || draft.bets.some((bet) => bet.position === seated?.position);

export const takesBets = ({ table, draft, rated }) => (table.shoe || draft.place) && !draft.locked && !rated;

export const canBet = (state) => state.seated && takesBets(state);

// Returns the different amounts that a patron has lately bet on a wager, newest first. Banker and Player share theirs.
export function recentStakes({ stakes = [] }, wager) {
  const alike = MAIN_WAGERS.includes(wager) ? MAIN_WAGERS : [wager];
  return [...new Set(stakes.filter(([on]) => alike.includes(on)).map(([, amount]) => amount))];
}

// Puts up the patron's last amount, moves their bet across from the other side, or takes this one down.
function tapSpot({ table }, spot) {
  const [position, wager] = spot.split(" ");
  const [seated, other] = [seatedAt(table, Number(position)), MAIN_WAGERS.find((each) => each !== wager)];
  if (!seated) return;
  const isUp = stakeOf(seated, wager) + couponOf(seated, wager) > 0;
  const [across, coupon] = [stakeOf(seated, other), isUp ? 0 : couponOf(seated, other)];
  const amount = isUp ? 0 : across || (coupon ? 0 : recentStakes(seated, wager)[0]);
  if (!isUp) setStake(seated, other, 0, 0);
  setStake(seated, wager, amount, coupon);
  choose({ position: seated.position, wager, awaitsAmount: amount === undefined });
}

// The face is offered as the stake beside it, which is what a match-play coupon usually needs.
function takeCoupon({ seated, wager }) {
  const offered = couponOf(seated, wager.name) || stakeOf(seated, wager.name);
  const lead = _("%(who)s, %(wager)s", { who: who(seated), wager: wager.title });
  openForm("coupon", { lead, values: { face: offered ? short(offered) : "" } }, ({ face }) =>
    setStake(seated, wager.name, stakeOf(seated, wager.name), parseTyped(face.value) ?? 0),
  );
}

const toBet = [notRated, aPatron, aShoeOrHand, betsOpen];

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
  tapSpot: { asksAboutDigits: true, needs: [notRated, aShoeOrHand, betsOpen], run: tapSpot },
  setAmount: {
    asksAboutDigits: true,
    needs: toBet,
    run: ({ seated, wager }, amount) => setStake(seated, wager.name, Number(amount)),
    dropsTyping: true,
  },
  chooseWager: {
    asksAboutDigits: true,
    needs: toBet,
    run: (_state, wager) => choose({ wager, awaitsAmount: true }),
  },
  addChip: {
    asksAboutDigits: true,
    needs: toBet,
    run: ({ seated, wager }, chip) => setStake(seated, wager.name, stakeOf(seated, wager.name) + Number(chip)),
  },
  takeCoupon: { asksAboutDigits: true, shown: ({ rated }) => !rated, needs: toBet, run: takeCoupon },
  markRolling: {
    asksAboutDigits: true,
    shown: ({ table, rated }) => table.hasPremiumPlay && !rated,
    needs: [aPatron, betsOpen],
    run: ({ seated }) => askForMark(seated),
  },
  clearSeat: {
    needs: [betsOpen, need(hasABet, _("No bets are entered."))],
    run: ({ draft, seated }) => changeDraft({ bets: draft.bets.filter((bet) => bet.position !== seated?.position) }),
    dropsTyping: true,
  },
  clearBets: {
    needs: [betsOpen, need(({ draft }) => draft.bets.length, _("No bets are entered."))],
    run: () => changeDraft({ bets: [] }),
    dropsTyping: true,
  },
  sameBets: {
    asksAboutDigits: true,
    shown: ({ table, rated }) => !rated && !table.inProgress,
    needs: [need(({ table }) => repeatable(table).length, _("Nobody here has a bet to repeat."))],
    // Whoever has a new bet up already keeps it.
    run({ table, draft: { bets } }) {
      const again = repeatable(table).filter(({ position }) => !bets.some((bet) => bet.position === position));
      changeDraft({ bets: [...bets, ...again] });
    },
  },
};
