// The table as the dealer sees it: the server's last word, with what is held and what is unsent played on top.

import { newKey } from "./api.js";
import { play, seatTakenBy } from "./effects.js";
import { fromApi } from "./money.js";
import * as outbox from "./outbox.js";
import { watch } from "./outcomes.js";
import { learn } from "./positions.js";
import { setup } from "./setup.js";
import * as storage from "./storage.js";

const NAME = `table:${setup.identity}`;

// Changes whenever an entry is delivered, which shows that a state asked for before then is out of date.
export const edition = () => storage.read(NAME)?.edition;

const stored = () => ({ held: [], ...structuredClone(storage.read(NAME)) });

export function currentTable() {
  const table = stored();
  for (const entry of outbox.entries()) if (!outbox.isDiscarded(entry)) play(table, entry);
  return table;
}

// While an entry waits, the server may or may not have counted it, so its figures cannot be used.
export function adoptTable(state, editionWhenAsked = edition()) {
  const { table, last_hand, last_bets, held } = state;
  const known = storage.read(NAME);
  for (const [provisional, position] of state.provisional_positions) learn(provisional, position);
  if (known && (outbox.entries().length || known.edition !== editionWhenAsked)) return;
  const adopted = {
    edition: editionWhenAsked ?? newKey(),
    kind: table.kind,
    labels: table.seat_labels.map(String),
    shoe: table.shoe && { ...table.shoe, last_hand: state.shoes_last_hand },
    nextShoe: state.next_shoe,
    holder: null,
    stays: table.seats.map((seat) => readStay(seat, state.earlier_positions[seat.position] ?? [])),
    seatsHidden: state.seats_hidden,
    lastHand: last_hand && readHand(last_hand),
    lastBets: last_bets && readHand(last_bets),
    warnings: last_hand && known?.lastHand?.number === last_hand.number ? known.warnings : [],
    terms: state.terms,
    chips: state.chips,
    held: held.map((entry) => ({ ...entry, seat: seatTakenBy(entry) })),
  };
  for (const entry of held) if (entry.body) play(adopted, entry);
  // The server has counted what is held, in order of time.
  adopted.holder = state.holder;
  watch(...held.map(({ id }) => id));
  storage.write(NAME, adopted);
}

// The server has the entry. `happened` is false if it is to have no effect, and `held` says that it waits there.
export function markDelivered(entry, { happened = true, warnings, held } = {}) {
  if (!outbox.find(entry.key)) return;
  const table = stored();
  if (happened) play(table, entry);
  if (warnings) table.warnings = warnings;
  if (held) table.held.push({ ...held, seat: happened ? seatTakenBy(entry) : null });
  storage.write(NAME, { ...table, edition: newKey() });
  outbox.remove(entry.key);
}

const readStay = ({ seat, position, behind, patron, chips, commission_owed, refund_owed }, positions) => ({
  seat: String(seat),
  position,
  positions,
  behind,
  patron,
  chips: fromApi(chips),
  owed: fromApi(commission_owed),
  refund: fromApi(refund_owed),
});

const readHand = (hand) => ({
  shoe: hand.shoe,
  number: hand.number,
  player: hand.player_cards,
  banker: hand.banker_cards,
  bets: hand.bets.map((bet) => ({
    ...bet,
    amount: fromApi(bet.amount),
    payout: fromApi(bet.payout),
    commission: fromApi(bet.commission),
  })),
});
