// What each request does to the table on screen. It is the same whether the request is sent, waiting or held.

import { fromApi, readBet } from "./money.js";
import { seatedAt } from "./positions.js";
import { endingOf, handsAfterCutCard, inCashChips, sameCards, settle } from "./rules.js";
import { Mistake } from "./words.js";

const minor = (text) => (text == null ? null : fromApi(text));

function routeOf(path) {
  const parts = path.split("/");
  return { action: path === "deal/start" ? "lock" : parts.at(-1), seat: parts.length === 3 ? decodeURIComponent(parts[1]) : null };
}

// Returns the seat that a seating or a move takes, if any.
export function seatTakenBy({ path, body }) {
  const { action, seat } = routeOf(path);
  if (!body || body.behind) return null;
  return { sit: seat, move: String(body.to) }[action] ?? null;
}

export function applyRequest(table, { path, body, provisional }) {
  const { action, seat } = routeOf(path);
  const seated = body.position
    ? seatedAt(table, body.position)
    : table.seatedPatrons.find((s) => s.seat === seat && !s.behind);
  if (seated) table.warnings = table.warnings.filter((warning) => warning.position !== seated.position);
  EFFECTS[action]?.(table, body, { seat, seated, provisional });
}

const EFFECTS = {
  hands: applyHand,
  lock: applyLock,
  misdeal: (table, body) => isUnderWay(table, body) && (table.inProgress = null),
  sit(table, { patron = null, behind = false, buy_in, chips_in }, { seat, provisional }) {
    const chips = buy_in ? minor(buy_in) + minor(chips_in) : minor(chips_in);
    if (!provisional || isTaken(table, seat, behind)) return;
    occupy(table, { seat, position: provisional, positions: [], behind, patron, chips, owed: 0, refund: 0 });
  },
  move(table, { to, behind = false }, { seated, provisional }) {
    if (!seated || !provisional || isTaken(table, String(to), behind)) return;
    vacate(table, seated);
    const positions = [seated.position, ...(seated.positions ?? [])];
    occupy(table, { ...seated, seat: String(to), behind, position: provisional, positions });
  },
  "buy-in"(_state, { amount }, { seated }) {
    if (seated) seated.chips += minor(amount);
  },
  commission: (_state, { amount }, { seated }) => seated && pay(seated, minor(amount) ?? seated.owed),
  leave: (table, _, { seated }) => seated && vacate(table, seated),
  pass: (table) => passShoe(table, 1),
  start(table) {
    table.shoe ??= { number: table.nextShoe++, next_hand: 1, last_hand: null, hands_left: null };
  },
  "cut-card"(table, body) {
    if (!isUnderWay(table, body)) return;
    setLastHand(table.shoe, table.shoe.next_hand + handsAfterCutCard(body.first, table.tableRules));
  },
  end(table, body) {
    for (const { position, amount } of body.paid ?? []) {
      const seated = seatedAt(table, position);
      if (seated) pay(seated, minor(amount));
    }
    if (isUnderWay(table, body)) Object.assign(table, { shoe: null, lastHand: null, lastBets: null, warnings: [] });
  },
};

const isUnderWay = ({ shoe }, body) => shoe && (body.shoe ?? shoe.number) === shoe.number;

const isTaken = ({ seatedPatrons }, seat, behind) =>
  !behind && seatedPatrons.some((seated) => seated.seat === seat && !seated.behind);

function gain(seated, amount) {
  if (seated.chips !== null) seated.chips = Math.max(0, seated.chips + amount);
}

function pay(seated, amount) {
  gain(seated, -amount);
  seated.owed = Math.max(0, seated.owed - amount);
}

function charge(seated, commission) {
  const setOff = Math.min(seated.refund, commission);
  seated.refund -= setOff;
  seated.owed += commission - setOff;
}

function occupy(table, seated) {
  const place = (each) => 2 * table.labels.indexOf(each.seat) + each.behind;
  table.seatedPatrons = [...table.seatedPatrons, seated].sort((a, b) => place(a) - place(b));
  passShoe(table, 0);
}

function vacate(table, seated) {
  table.seatedPatrons = table.seatedPatrons.filter((each) => each !== seated);
  passShoe(table, 0);
}

// Gives the shoe to the first seated patron, going round from `skipping` seats after its holder.
function passShoe(table, skipping) {
  if (table.kind !== "full") return;
  const start = table.holder === null ? 0 : table.labels.indexOf(table.holder) + skipping;
  const round = [...table.labels.slice(start), ...table.labels.slice(0, start)];
  table.holder = round.find((seat) => isTaken(table, seat, false)) ?? null;
}

function setLastHand(shoe, number) {
  shoe.last_hand ??= number;
  shoe.hands_left = shoe.last_hand === null ? null : Math.max(0, shoe.last_hand + 1 - shoe.next_hand);
}

// Returns a hand's request with its bets settled, or unsettled if these rules cannot settle them.
function handOf({ shoe, number, winner, player_cards: player = [], banker_cards: banker = [], bets = [] }, tableRules) {
  const hand = { shoe, number, player, banker, winner: winner ?? endingOf({ player, banker }).winner };
  const stakes = bets.map((bet) => ({ ...readBet(bet), payout: 0, commission: 0 }));
  if (!player.length) return { ...hand, bets: stakes };
  try {
    return { ...hand, bets: settle({ player, banker }, stakes, tableRules) };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return { ...hand, bets: stakes };
  }
}

function moveChips(table, hand) {
  for (const bet of hand.bets) {
    const seated = seatedAt(table, bet.position);
    if (!seated) continue;
    if (bet.amount) seated.stakes = [[bet.on, bet.amount], ...(seated.stakes ?? [])];
    gain(seated, bet.result === "lose" ? -inCashChips(bet) : bet.payout);
    if (!table.tableRules.commission_from_payout) charge(seated, bet.commission);
  }
}

const isLastHand = ({ lastHand }, { shoe, number }) => lastHand?.shoe === shoe && lastHand.number === number;

// Bets that missed their hand are settled on its cards, so that the dealer sees what to pay.
function applyLock(table, body) {
  const { lastHand: last, shoe } = table;
  if (isUnderWay(table, body) && body.number === shoe.next_hand) {
    const bets = body.bets.map(readBet);
    table.inProgress = { bets, cards: table.inProgress?.cards ?? [] };
  } else if (isLastHand(table, body) && !last.bets.length) {
    const cards = { winner: last.winner, player_cards: last.player, banker_cards: last.banker };
    table.lastHand = table.lastBets = handOf({ ...body, ...cards }, table.tableRules);
    moveChips(table, table.lastHand);
  }
}

function applyHand(table, body) {
  const hand = handOf(body, table.tableRules);
  // The device has sent this hand too, so only bets that it lacks are new.
  if (table.hasDevice && isLastHand(table, hand) && sameCards(hand, table.lastHand)) {
    return applyLock(table, { bets: [], ...body });
  }
  moveChips(table, hand);
  if (hand.winner === "player") passShoe(table, 1);
  const { shoe } = table;
  if (!shoe || shoe.number !== hand.shoe || !hand.number) return;
  if (hand.number >= shoe.next_hand) table.inProgress = null;
  shoe.next_hand = Math.max(shoe.next_hand, hand.number + 1);
  setLastHand(shoe, body.cut_card ? hand.number + handsAfterCutCard(body.cut_card_first, table.tableRules) : null);
  if (hand.number > (table.lastHand?.number ?? 0)) Object.assign(table, { lastHand: hand, warnings: [] });
  if (hand.bets.length && hand.number > (table.lastBets?.number ?? 0)) table.lastBets = hand;
}
