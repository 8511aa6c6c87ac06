// The table as the dealer sees it: what the server last said, with the held and unsent entries applied on top.

import { newKey } from "./api.js";
import { setup } from "./dom.js";
import { applyRequest, seatTakenBy } from "./effects.js";
import { fromApi, readBet } from "./money.js";
import * as outbox from "./outbox.js";
import { learnPosition } from "./positions.js";
import * as storage from "./storage.js";

const NAME = `table:${setup.identity}`;

// The edition changes whenever an entry is delivered, so an answer that was asked for before then is out of date.
export const edition = () => storage.read(NAME)?.edition;

// Release 0.1.0 stored two fields under other names, and its table stays in use until its outbox has been sent.
function stored() {
  const { stays, terms, ...table } = structuredClone(storage.read(NAME)) ?? {};
  return { held: [], seatedPatrons: stays, tableRules: terms, ...table };
}

export function currentTable() {
  const table = stored();
  for (const entry of outbox.entries()) if (!outbox.isDiscarded(entry)) applyRequest(table, entry);
  return table;
}

// Stores the server's table, unless an entry is unsent: the server may or may not have counted that entry.
export function adoptTable(state, editionWhenAsked = edition()) {
  const { table, last_hand, last_bets, held } = state;
  const known = storage.read(NAME);
  for (const [provisional, position] of state.provisional_positions) learnPosition(provisional, position);
  if (known && (outbox.entries().length || known.edition !== editionWhenAsked)) return;
  const adopted = {
    edition: editionWhenAsked ?? newKey(),
    kind: table.kind,
    labels: table.seat_labels.map(String),
    shoe: table.shoe && { ...table.shoe, last_hand: state.shoes_last_hand },
    nextShoe: state.next_shoe,
    holder: null,
    seatedPatrons: table.seats.map((seat) => readSeated(seat, state)),
    rated: table.tracking === "ratings",
    hasPremiumPlay: state.has_premium_play,
    cashInTray: table.tray === null ? null : fromApi(table.tray) - fromApi(table.rolling_tray),
    hasDevice: state.has_device,
    inProgress: state.in_progress && { ...state.in_progress, bets: state.in_progress.bets.map(readBet) },
    scannerCodes: state.scanner_codes,
    seatsHidden: state.seats_hidden,
    lastHand: last_hand && readHand(last_hand),
    lastBets: last_bets && readHand(last_bets),
    warnings: last_hand && known?.lastHand?.number === last_hand.number ? known.warnings : [],
    tableRules: state.terms,
    chips: state.chips,
    held: held.map((entry) => ({ ...entry, seat: seatTakenBy(entry) })),
  };
  for (const entry of held) if (entry.body) applyRequest(adopted, entry);
  // The server has counted what is held, in order of time.
  adopted.holder = state.holder;
  watchHeld(...held.map(({ id }) => id));
  storage.write(NAME, adopted);
}

// Notes that the server has the entry. `happened` is false if it is to have no effect, and `held` is set if it waits.
export function markDelivered(entry, { happened = true, warnings, held } = {}) {
  if (!outbox.find(entry.key)) return;
  const table = stored();
  if (happened) applyRequest(table, entry);
  if (warnings) table.warnings = warnings;
  if (held) table.held.push({ ...held, seat: happened ? seatTakenBy(entry) : null });
  storage.write(NAME, { ...table, edition: newKey() });
  outbox.remove(entry.key);
}

const readSeated = ({ seat, position, behind, patron, chips, commission_owed, refund_owed }, state) => ({
  seat: String(seat),
  position,
  positions: state.earlier_positions[position] ?? [],
  stakes: state.recent_stakes?.[position] ?? [],
  rolling: state.rolling?.[position],
  onTrip: state.trips?.[position] !== undefined,
  newRoll: state.trips?.[position],
  behind,
  patron,
  chips: fromApi(chips),
  owed: fromApi(commission_owed),
  refund: fromApi(refund_owed),
  adjustment: state.adjustments?.[position],
});

const readHand = (hand) => ({
  shoe: hand.shoe,
  number: hand.number,
  winner: hand.winner,
  player: hand.player_cards,
  banker: hand.banker_cards,
  bets: hand.bets.map((bet) => ({
    ...readBet(bet),
    payout: fromApi(bet.payout),
    commission: fromApi(bet.commission),
  })),
});

// What the pit boss decides about a held entry that this device has seen stays on show until it is read.
const [WATCHED, UNREAD] = [`watched:${setup.identity}`, `outcomes:${setup.identity}`];

export const watchedHeld = () => storage.read(WATCHED) ?? [];

export const unreadDecisions = () => storage.read(UNREAD) ?? [];

export function watchHeld(...ids) {
  if (ids.some((id) => !watchedHeld().includes(id))) storage.write(WATCHED, [...new Set([...watchedHeld(), ...ids])]);
}

export function adoptDecisions(decided) {
  const news = decided.filter(({ id }) => watchedHeld().includes(id));
  if (!news.length) return;
  storage.write(UNREAD, [...unreadDecisions().filter((old) => !news.some(({ id }) => id === old.id)), ...news]);
  storage.write(WATCHED, watchedHeld().filter((id) => !news.some((each) => each.id === id)));
}

export const markRead = (id) =>
  storage.write(UNREAD, unreadDecisions().filter((each) => each.id !== id));
