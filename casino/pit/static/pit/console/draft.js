// The hand being keyed: its bets, its cards and, from the first card on, its key and its place in the shoe.
// `upFor` is the hand for which its first bet was entered, and `locked` says that its bets are those at the server.

import { newKey } from "./api.js";
import { setup } from "./dom.js";
import { toApi } from "./money.js";
import { realPosition, seatedAt } from "./positions.js";
import { chipSetOf } from "./rolling.js";
import * as storage from "./storage.js";
import { currentTable } from "./table.js";

const NAME = `draft:${setup.identity}`;
const EMPTY = { bets: [], cards: [], cutCardIn: null, place: null };

export function currentDraft() {
  const [draft, table] = [storage.read(NAME) ?? EMPTY, currentTable()];
  const isNextHand = !draft.place || draft.place.number === table.shoe?.next_hand;
  const locked = Boolean(table.hasDevice && table.inProgress?.bets.length && isNextHand);
  // A bet moves with its patron, and leaves with them unless cards have been dealt to it.
  const bets = (locked ? table.inProgress : draft).bets.flatMap((bet) => {
    const seated = seatedAt(table, bet.position);
    if (seated) return [{ ...betOf(seated, bet.on, bet.amount, bet.coupon), ...(locked && { chip_set: bet.chip_set }) }];
    return draft.place ? [bet] : [];
  });
  // The mark names its shoe, so that it cannot carry into the next.
  const cutCard = Boolean(draft.cutCardIn) && draft.cutCardIn === (draft.place?.shoe ?? table.shoe?.number);
  return { ...draft, bets, cutCard, cutCardFirst: cutCard && Boolean(draft.cutCardFirst), locked };
}

export function changeDraft(changes) {
  const [before, { shoe }] = [currentDraft(), currentTable()];
  const draft = { ...before, ...changes };
  // Locked bets end with their hand, unless the dealer is keying its cards or has asked for them back.
  if (before.locked && !draft.place && !changes.bets) draft.bets = [];
  const next = shoe && { shoe: shoe.number, number: shoe.next_hand };
  const isSameRound = before.bets.length && !before.locked && before.upFor?.shoe === shoe?.number;
  storage.write(NAME, { ...draft, upFor: draft.bets.length ? (isSameRound ? before.upFor : next) : null });
}

// Returns the hand that a device dealt while the bets for it were still being entered, if it did.
export function missedHand({ hasDevice, shoe }, { bets, locked, upFor }) {
  const isMissed = hasDevice && bets.length && !locked && upFor?.shoe === shoe?.number && upFor?.number < shoe?.next_hand;
  return isMissed ? upFor : null;
}

export const clearDraft = () => storage.remove(NAME);

// The number is fixed at the first card: if another device enters this hand meanwhile, the server refuses the copy.
export function setCards(cards, { onlyDigits } = currentDraft()) {
  if (!cards.length) return changeDraft({ cards, place: null });
  const { shoe } = currentTable();
  const place = currentDraft().place ?? { key: newKey(), shoe: shoe.number, number: shoe.next_hand };
  changeDraft({ cards, place, onlyDigits });
}

export function betOf(seated, on, amount, coupon = 0) {
  const { seat, position, behind } = seated;
  return { seat, position, behind, on, amount, coupon, chip_set: amount ? chipSetOf(seated, on) : "cash" };
}

export const betsForApi = ({ bets }) =>
  bets.map(({ seat, position, on, amount, coupon, chip_set }) => ({
    seat,
    position,
    on,
    amount: toApi(amount),
    ...(chip_set === "rolling" && { chip_set }),
    ...(coupon && { coupon: toApi(coupon) }),
  }));

const isAt = (seated, on) => (bet) => realPosition(bet.position) === realPosition(seated.position) && bet.on === on;

export const stakeOf = (seated, on) => currentDraft().bets.find(isAt(seated, on))?.amount ?? 0;

export const couponOf = (seated, on) => currentDraft().bets.find(isAt(seated, on))?.coupon ?? 0;

// Any coupon stays where it is, unless another is given.
export function setStake(seated, on, amount, coupon = couponOf(seated, on)) {
  const others = currentDraft().bets.filter((bet) => !isAt(seated, on)(bet));
  changeDraft({ bets: amount || coupon ? [...others, betOf(seated, on, amount ?? 0, coupon)] : others });
}
