// The hand being keyed: its bets, its cards and, from the first card on, its key and its place in the shoe.

import { newKey } from "./api.js";
import { setup } from "./setup.js";
import * as storage from "./storage.js";
import { currentTable, nextHandNumber } from "./table.js";

const NAME = `draft:${setup.identity}`;
const EMPTY = { bets: [], cards: [], cutCard: false, place: null };

export function currentDraft() {
  const draft = storage.read(NAME) ?? EMPTY;
  if (draft.place) return draft;
  // A bet goes with its patron, unless cards have been dealt to it.
  const here = new Set(currentTable().stays.map((stay) => stay.position));
  return { ...draft, bets: draft.bets.filter((bet) => here.has(bet.position)) };
}

export const changeDraft = (changes) => storage.write(NAME, { ...currentDraft(), ...changes });

export const clearDraft = () => storage.remove(NAME);

// The number is fixed at the first card: if another device enters this hand meanwhile, the server refuses the copy.
export function setCards(cards) {
  const { place } = currentDraft();
  if (place?.dealtAt || (place && cards.length)) return changeDraft({ cards });
  if (!cards.length) return changeDraft({ cards, place: null });
  const table = currentTable();
  changeDraft({ cards, place: { key: newKey(), shoe: table.shoe.number, number: nextHandNumber(table) } });
}

export const betOf = ({ seat, position, behind }, on, amount) => ({ seat, position, behind, on, amount });

export function stakeOf(stay, on) {
  return currentDraft().bets.find((bet) => bet.position === stay.position && bet.on === on)?.amount ?? 0;
}

export function setStake(stay, on, amount) {
  const others = currentDraft().bets.filter((bet) => bet.position !== stay.position || bet.on !== on);
  changeDraft({ bets: amount ? [...others, betOf(stay, on, amount)] : others });
}
