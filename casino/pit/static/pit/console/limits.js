// Naming the bets that the server would refuse, before they are sent.

import { short, sum } from "./money.js";
import { wagerNamed } from "./settlement.js";
import { say, who } from "./words.js";

function ownBreach(bet, terms) {
  const { min, max, title } = wagerNamed(terms, bet.on) ?? {};
  const breach = (phrase, limit) => ({
    position: bet.position,
    message: say(phrase, { who: who(bet), amount: short(bet.amount), wager: title, limit: short(limit) }),
  });
  if (min && bet.amount < min) return [breach("belowMinimum", min)];
  return max && bet.amount > max ? [breach("aboveMaximum", max)] : [];
}

export function breaches(bets, terms) {
  const found = bets.flatMap((bet) => ownBreach(bet, terms));
  const staked = (side) => sum(bets.filter((bet) => bet.on === side).map((bet) => bet.amount));
  const gap = Math.abs(staked("banker") - staked("player"));
  if (terms.max_difference !== null && gap > terms.max_difference) {
    found.push({ message: say("gapTooWide", { amount: short(gap), limit: short(terms.max_difference) }) });
  }
  return found;
}
