// Who gets the next card, read from the chart that the server generates.

import { sum } from "./money.js";
import { setup } from "./setup.js";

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

// From cards in the order dealt. `next` is null once the hand is over.
export function progress(cards) {
  const sides = { player: [], banker: [] };
  for (const card of cards) sides[nextSide(sides.player, sides.banker)].push(card);
  return { ...sides, next: nextSide(sides.player, sides.banker) };
}

const isPair = ([first, second]) => (first === "0" || second === "0" ? null : Number(first?.[0] === second?.[0]));

// The facts that wagers depend on, named as in tables.baccarat.Ending.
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
  };
}
