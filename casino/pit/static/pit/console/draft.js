// The hand being keyed: its bets, its cards and, from the first card on, its key and its place in the shoe.
// `upFor` is the hand for which its first bet was entered, and `locked` says that its bets are those at the server.

import { newKey } from "./api.js";
import { setup } from "./dom.js";
import { toApi } from "./money.js";
import { realPosition, seatedAt } from "./positions.js";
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
    if (seated) return [betOf(seated, bet.on, bet.amount)];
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

export const betOf = ({ seat, position, behind }, on, amount) => ({ seat, position, behind, on, amount });

export const betsForApi = ({ bets }) =>
  bets.map(({ seat, position, on, amount }) => ({ seat, position, on, amount: toApi(amount) }));

export function stakeOf(seated, on) {
  return (
    currentDraft().bets.find((bet) => realPosition(bet.position) === realPosition(seated.position) && bet.on === on)
      ?.amount ?? 0
  );
}

export function setStake(seated, on, amount) {
  const others = currentDraft().bets.filter(
    (bet) => realPosition(bet.position) !== realPosition(seated.position) || bet.on !== on,
  );
  changeDraft({ bets: amount ? [...others, betOf(seated, on, amount)] : others });
}
