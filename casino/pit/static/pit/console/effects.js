// What each request does to the table on screen. It is the same whether the request is sent, waiting or held.

import { endingOf } from "./drawing.js";
import { fromApi } from "./money.js";
import { stayWith } from "./positions.js";
import { settle } from "./settlement.js";
import { Mistake } from "./words.js";

const minor = (text) => (text == null ? null : fromApi(text));

function routeOf(path) {
  const parts = path.split("/");
  return { action: parts.at(-1), seat: parts.length === 3 ? decodeURIComponent(parts[1]) : null };
}

// The seat that a seating or a move takes, if any.
export function seatTakenBy({ path, body }) {
  const { action, seat } = routeOf(path);
  if (!body || body.behind) return null;
  return { sit: seat, move: String(body.to) }[action] ?? null;
}

export function play(table, { path, body, provisional }) {
  const { action, seat } = routeOf(path);
  const stay = body.position ? stayWith(table, body.position) : table.stays.find((s) => s.seat === seat && !s.behind);
  if (stay) table.warnings = table.warnings.filter((warning) => warning.position !== stay.position);
  EFFECTS[action]?.(table, body, { seat, stay, provisional });
}

const EFFECTS = {
  hands: playHand,
  sit(table, { patron = null, behind = false, buy_in, chips_in }, { seat, provisional }) {
    const chips = buy_in ? minor(buy_in) + minor(chips_in) : minor(chips_in);
    if (!provisional || isTaken(table, seat, behind)) return;
    occupy(table, { seat, position: provisional, positions: [], behind, patron, chips, owed: 0, refund: 0 });
  },
  move(table, { to, behind = false }, { stay, provisional }) {
    if (!stay || !provisional || isTaken(table, String(to), behind)) return;
    vacate(table, stay);
    const positions = [stay.position, ...(stay.positions ?? [])];
    occupy(table, { ...stay, seat: String(to), behind, position: provisional, positions });
  },
  "buy-in"(_, { amount }, { stay }) {
    if (stay) stay.chips += minor(amount);
  },
  commission: (_, { amount }, { stay }) => stay && pay(stay, minor(amount) ?? stay.owed),
  leave: (table, _, { stay }) => stay && vacate(table, stay),
  pass: (table) => handOn(table, 1),
  start(table) {
    table.shoe ??= { number: table.nextShoe++, next_hand: 1, last_hand: null, hands_left: null };
  },
  "cut-card": (table, body) => isUnderWay(table, body) && setLastHand(table.shoe, table.shoe.next_hand + 1),
  end(table, body) {
    for (const { position, amount } of body.paid ?? []) {
      const stay = stayWith(table, position);
      if (stay) pay(stay, minor(amount));
    }
    if (isUnderWay(table, body)) Object.assign(table, { shoe: null, lastHand: null, lastBets: null, warnings: [] });
  },
};

const isUnderWay = ({ shoe }, body) => shoe && (body.shoe ?? shoe.number) === shoe.number;

const isTaken = ({ stays }, seat, behind) => !behind && stays.some((stay) => stay.seat === seat && !stay.behind);

function gain(stay, amount) {
  if (stay.chips !== null) stay.chips = Math.max(0, stay.chips + amount);
}

function pay(stay, amount) {
  gain(stay, -amount);
  stay.owed = Math.max(0, stay.owed - amount);
}

function charge(stay, commission) {
  const setOff = Math.min(stay.refund, commission);
  stay.refund -= setOff;
  stay.owed += commission - setOff;
}

function occupy(table, stay) {
  const place = (each) => 2 * table.labels.indexOf(each.seat) + each.behind;
  table.stays = [...table.stays, stay].sort((a, b) => place(a) - place(b));
  handOn(table, 0);
}

function vacate(table, stay) {
  table.stays = table.stays.filter((each) => each !== stay);
  handOn(table, 0);
}

// Gives the shoe to the first seated patron, going round from `skipping` seats after its holder.
function handOn(table, skipping) {
  if (table.kind !== "full") return;
  const start = table.holder === null ? 0 : table.labels.indexOf(table.holder) + skipping;
  const round = [...table.labels.slice(start), ...table.labels.slice(0, start)];
  table.holder = round.find((seat) => isTaken(table, seat, false)) ?? null;
}

function setLastHand(shoe, number) {
  shoe.last_hand ??= number;
  shoe.hands_left = shoe.last_hand === null ? null : Math.max(0, shoe.last_hand + 1 - shoe.next_hand);
}

// A hand's request with its bets settled, or unsettled if these rules cannot settle them.
function handOf({ shoe, number, player_cards: player, banker_cards: banker, bets }, terms) {
  const stakes = bets.map((bet) => ({ ...bet, amount: minor(bet.amount), payout: 0, commission: 0 }));
  try {
    return { shoe, number, player, banker, bets: settle({ player, banker }, stakes, terms) };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return { shoe, number, player, banker, bets: stakes };
  }
}

function playHand(table, body) {
  const hand = handOf(body, table.terms);
  for (const bet of hand.bets) {
    const stay = stayWith(table, bet.position);
    if (!stay) continue;
    gain(stay, bet.result === "lose" ? -bet.amount : bet.payout);
    if (!table.terms.commission_from_payout) charge(stay, bet.commission);
  }
  if (endingOf(hand).winner === "player") handOn(table, 1);
  const { shoe } = table;
  if (!shoe || shoe.number !== hand.shoe || !hand.number) return;
  shoe.next_hand = Math.max(shoe.next_hand, hand.number + 1);
  setLastHand(shoe, body.cut_card ? hand.number + 1 : null);
  if (hand.number > (table.lastHand?.number ?? 0)) Object.assign(table, { lastHand: hand, warnings: [] });
  if (hand.bets.length && hand.number > (table.lastBets?.number ?? 0)) table.lastBets = hand;
}
