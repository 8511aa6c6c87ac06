// What each bet pays, from the server's pay charts, so that the dealer can pay before any answer comes.

import { endingOf } from "./drawing.js";
import { Mistake, say } from "./words.js";

export const wagerNamed = (terms, name) => terms.wagers.find((wager) => wager.name === name);

export const titleOf = (terms, name) => wagerNamed(terms, name)?.title ?? name;

function commissionOn(winnings, { rate, step, rounding }) {
  const divisor = BigInt(rate[1]) * BigInt(step);
  const lift = { up: divisor - 1n, nearest: divisor / 2n, down: 0n }[rounding];
  return Math.min(Number((BigInt(winnings) * BigInt(rate[0]) + lift) / divisor) * step, winnings);
}

function settleBet(bet, ending, terms) {
  const wager = wagerNamed(terms, bet.on);
  if (!wager) throw new Mistake(say("notOffered"));
  const facts = wager.needs.map((fact) => ending[fact]);
  if (facts.includes(null)) throw new Mistake(say("rankNeeded", { wager: wager.title }));
  const pays = wager.pays[[ending.winner, ...facts].join(" ")];
  if (!pays?.[0]) return { ...bet, result: pays ? "push" : "lose", payout: 0, commission: 0 };
  const winnings = Number((BigInt(bet.amount) * BigInt(pays[0])) / BigInt(pays[1]));
  const commission = wager.commission ? commissionOn(winnings, wager.commission) : 0;
  return { ...bet, result: "win", payout: winnings - (terms.commission_from_payout ? commission : 0), commission };
}

export function settle(sides, bets, terms) {
  const ending = endingOf(sides);
  return bets.map((bet) => settleBet(bet, ending, terms));
}
