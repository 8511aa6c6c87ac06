// Who draws, what each bet pays and which limits it breaks. All of it is read from the charts that
// casino/pit/rule_charts.py generates, so that the dealer can go on with no connection.

import { setup } from "./dom.js";
import { short, sum } from "./money.js";
import { _, Mistake, who } from "./words.js";

const chart = setup.drawing;

// A card from the server may carry a suit after its rank.
const valueOf = (card) => chart.values[card[0]];

export const total = (cards) => sum(cards.map(valueOf)) % 10;

export const face = (card) => (card[0] === "T" ? "10" : card[0]);

function nextSide(player, banker) {
  if (banker.length < 2) return player.length > banker.length ? "banker" : "player";
  if (banker.length === 3) return null;
  const [p, b] = [total(player.slice(0, 2)), total(banker)];
  if (player.length === 3) return chart.banker_if_player_drew[p][b][valueOf(player[2])] ? "banker" : null;
  if (chart.player[p][b]) return "player";
  return chart.banker_if_player_stood[p][b] ? "banker" : null;
}

// Shares out cards, given in the order dealt. `next` is null once the hand is over.
export function progress(cards) {
  const sides = { player: [], banker: [] };
  for (const card of cards) sides[nextSide(sides.player, sides.banker)].push(card);
  return { ...sides, next: nextSide(sides.player, sides.banker) };
}

const valuesOf = ({ player, banker }) => [player, banker].map((cards) => cards.map(valueOf)).join(" ");

// Suits and the ranks of tens may be missing from either hand, so only the values are compared.
export const sameCards = (one, other) => one.player.length > 0 && valuesOf(one) === valuesOf(other);

const isPair = ([first, second]) => (first === "0" || second === "0" ? null : Number(first?.[0] === second?.[0]));

const hasSuit = (card) => card?.length > 1;

const isPerfectPair = ([first, second]) =>
  isPair([first, second]) !== null && hasSuit(first) && hasSuit(second) ? Number(first === second) : null;

// Returns the facts that wagers depend on, named as in tables.baccarat.Ending.
export function endingOf({ player, banker }) {
  const [p, b] = [total(player), total(banker)];
  return {
    winner: p === b ? "tie" : p > b ? "player" : "banker",
    player_total: p,
    banker_total: b,
    player_card_count: player.length,
    banker_card_count: banker.length,
    player_pair: isPair(player),
    banker_pair: isPair(banker),
    player_perfect_pair: isPerfectPair(player),
    banker_perfect_pair: isPerfectPair(banker),
  };
}

export const MAIN_WAGERS = ["banker", "player"];

// A coupon is paid, and counts towards the limits, together with the chips beside it.
export const withCoupon = ({ amount, coupon = 0 }) => amount + coupon;

export const inCashChips = ({ amount, chip_set }) => (chip_set === "rolling" ? 0 : amount);

export const wagerNamed = (tableRules, name) => tableRules.wagers.find((wager) => wager.name === name);

export const titleOf = (tableRules, name) => wagerNamed(tableRules, name)?.title ?? name;

export const needSuits = (bets, tableRules) => bets.some((bet) => wagerNamed(tableRules, bet.on)?.needs_suits);

// Returns the place, in the order dealt, of the first card whose suit a bet on suits lacks, or null.
export function placeLackingSuit(cards) {
  const place = cards.slice(0, 4).findIndex((card) => card !== "0" && !hasSuit(card));
  return place < 0 ? null : place;
}

// Returns the bets as they play. Where a bet settles at the maximum, `excess` is what the dealer hands back.
export function inAction(bets, tableRules) {
  if (!tableRules.settles_at_maximum) return bets;
  return bets.map((bet) => {
    const room = (wagerNamed(tableRules, bet.on)?.max ?? Infinity) - (bet.coupon ?? 0);
    return room >= 0 && bet.amount > room ? { ...bet, amount: room, excess: bet.amount - room } : bet;
  });
}

// Returns how many hands follow the one in which the cut card showed.
export const handsAfterCutCard = (cameFirst, tableRules) => (cameFirst && tableRules.first_cut_ends_shoe ? 0 : 1);

function commissionOn(winnings, { rate, step, rounding }) {
  const divisor = BigInt(rate[1]) * BigInt(step);
  const lift = { up: divisor - 1n, nearest: divisor / 2n, down: 0n }[rounding];
  return Math.min(Number((BigInt(winnings) * BigInt(rate[0]) + lift) / divisor) * step, winnings);
}

function settleBet(bet, ending, tableRules) {
  const wager = wagerNamed(tableRules, bet.on);
  if (!wager) throw new Mistake(_("This shoe does not take one of these bets. Clear it."));
  const facts = wager.needs.map((fact) => ending[fact]);
  if (facts.includes(null))
    throw new Mistake(
      _("%(wager)s needs the rank of each ten-value card. Take back the 0 and key 10, J, Q or K.", {
        wager: wager.title,
      }),
    );
  const pays = wager.pays[[ending.winner, ...facts].join(" ")];
  if (!pays?.[0]) return { ...bet, result: pays ? "push" : "lose", payout: 0, commission: 0 };
  const winnings = Number((BigInt(withCoupon(bet)) * BigInt(pays[0])) / BigInt(pays[1]));
  const commission = wager.commission ? commissionOn(winnings, wager.commission) : 0;
  return { ...bet, result: "win", payout: winnings - (tableRules.commission_from_payout ? commission : 0), commission };
}

export function settle(sides, bets, tableRules) {
  const ending = endingOf(sides);
  return bets.map((bet) => settleBet(bet, ending, tableRules));
}

function ownBreach(bet, tableRules) {
  const { min, max, title } = wagerNamed(tableRules, bet.on) ?? {};
  const stake = withCoupon(bet);
  const facts = (limit) => ({ who: who(bet), amount: short(stake), wager: title, limit: short(limit) });
  // A coupon by itself has no minimum.
  if (min && bet.amount && stake < min) {
    return _("%(who)s: %(amount)s on %(wager)s is below the minimum of %(limit)s.", facts(min));
  }
  if (max && stake > max) {
    return _("%(who)s: %(amount)s on %(wager)s is above the maximum of %(limit)s.", facts(max));
  }
  return null;
}

// Lists the limits that these bets break, so that the dealer hears of them before the server does.
export function breaches(bets, tableRules) {
  const broken = bets.map((bet) => ({ position: bet.position, message: ownBreach(bet, tableRules) }));
  const staked = (side) => sum(bets.filter((bet) => bet.on === side).map(withCoupon));
  const gap = Math.abs(staked("banker") - staked("player"));
  if (tableRules.max_difference !== null && gap > tableRules.max_difference) {
    broken.push({
      message: _("Banker and Player stakes differ by %(amount)s, and the table allows %(limit)s.", {
        amount: short(gap),
        limit: short(tableRules.max_difference),
      }),
    });
  }
  return broken.filter(({ message }) => message);
}
