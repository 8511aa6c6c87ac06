// The table as the dealer sees it: the server's last word, with what is still unsent played on top.

import { newKey } from "./api.js";
import { endingOf } from "./drawing.js";
import { fromApi } from "./money.js";
import * as outbox from "./outbox.js";
import { setup } from "./setup.js";
import * as storage from "./storage.js";

const NAME = `table:${setup.identity}`;

// Changes whenever an entry is delivered, which shows that a state asked for before then is out of date.
export const edition = () => storage.read(NAME)?.edition;

export function currentTable() {
  const table = structuredClone(storage.read(NAME));
  for (const entry of outbox.waiting()) play(table, entry);
  return table;
}

export function nextHandNumber({ shoe }) {
  const refused = outbox.refused().filter(({ hand }) => hand?.shoe === shoe.number);
  return Math.max(shoe.next_hand, ...refused.map(({ hand }) => hand.number + 1));
}

// While an entry waits, the server may or may not have counted it, so its figures cannot be used.
export function adoptTable({ table, terms, chips, last_hand }, editionWhenAsked = edition()) {
  const known = storage.read(NAME);
  if (known && (outbox.waiting().length || known.edition !== editionWhenAsked)) return;
  storage.write(NAME, {
    edition: editionWhenAsked ?? newKey(),
    kind: table.kind,
    labels: table.seat_labels.map(String),
    shoe: table.shoe,
    holder: table.shoe_holder === null ? null : String(table.shoe_holder),
    stays: table.seats.map(readStay),
    lastHand: last_hand && readHand(last_hand),
    warnings: last_hand && known?.lastHand?.number === last_hand.number ? known.warnings : [],
    terms,
    chips,
  });
}

export function markDelivered(entry, answer) {
  if (!outbox.find(entry.key)) return;
  const table = structuredClone(storage.read(NAME));
  play(table, entry);
  if (answer.warnings) table.warnings = answer.warnings;
  storage.write(NAME, { ...table, edition: newKey() });
  outbox.remove(entry.key);
}

const readStay = ({ seat, position, behind, patron, chips, commission_owed, refund_owed }) => ({
  seat: String(seat),
  position,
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

function play(table, { hand, effect }) {
  if (hand) playHand(table, hand);
  if (effect) playEffect(table, effect);
}

function playHand(table, hand) {
  for (const bet of hand.bets) {
    const stay = table.stays.find(({ position }) => position === bet.position);
    if (!stay) continue;
    if (stay.chips !== null) stay.chips = Math.max(0, stay.chips + (bet.result === "lose" ? -bet.amount : bet.payout));
    if (!table.terms.commission_from_payout) stay.owed += bet.commission;
  }
  const { shoe } = table;
  if (shoe?.number !== hand.shoe || hand.number < shoe.next_hand) return;
  shoe.next_hand = hand.number + 1;
  if (hand.cutCard) shoe.hands_left = 1;
  else if (shoe.hands_left) shoe.hands_left -= 1;
  Object.assign(table, { lastHand: hand, warnings: [] });
  if (endingOf(hand).winner === "player") passShoe(table);
}

function playEffect(table, { position, bought = 0, paid = 0, leaves, passesShoe, endsShoe }) {
  if (passesShoe) passShoe(table);
  if (endsShoe) Object.assign(table, { shoe: null, lastHand: null, warnings: [] });
  const stay = table.stays.find((each) => each.position === position);
  if (!stay) return;
  table.warnings = table.warnings.filter((warning) => warning.position !== position);
  if (bought || stay.chips !== null) stay.chips = Math.max(0, (stay.chips ?? 0) + bought - paid);
  stay.owed = Math.max(0, stay.owed - paid);
  if (!leaves) return;
  table.stays = table.stays.filter((each) => each !== stay);
  if (!stay.behind && table.holder === stay.seat) passShoe(table);
}

function passShoe(table) {
  if (table.holder === null) return;
  const after = table.labels.indexOf(table.holder) + 1;
  const round = [...table.labels.slice(after), ...table.labels.slice(0, after)];
  table.holder = round.find((seat) => table.stays.some((stay) => stay.seat === seat && !stay.behind)) ?? null;
}
