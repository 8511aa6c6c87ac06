// The cards, the call and the state of the shoe.

import { byId, classes, el, show } from "./dom.js";
import { endingOf, face, total } from "./drawing.js";
import { grouped, short, sum } from "./money.js";
import { session } from "./session.js";
import { say } from "./words.js";

function sideBox(side, cards, { next, winner }) {
  const slots = [0, 1, 2].map((index) => {
    if (cards[index]) return el("span", { class: "card" }, face(cards[index]));
    return el("span", { class: classes("slot", next === side && index === cards.length && "next") });
  });
  const score = el("strong", {}, cards.length && String(total(cards)));
  const heading = el("p", {}, el("span", { class: `side ${side}` }, say(side)), score);
  return el("div", { class: classes("box", winner === side && "won") }, heading, el("div", {}, slots));
}

function result(sides) {
  if (!sides.player.length) return "";
  const totals = [total(sides.player), total(sides.banker)];
  return say(`wins_${endingOf(sides).winner}`, { high: Math.max(...totals), low: Math.min(...totals) });
}

function call({ table, draft, sides }) {
  if (!table.shoe && !draft.place) return say("startAShoe");
  if (!sides.next) return result(sides);
  if (draft.cards.length < 4) return say(`cardTo_${sides.next}`);
  return say(sides.next === "banker" && sides.player.length === 2 ? "playerStands" : `draws_${sides.next}`);
}

function totals(bets) {
  return say("totals", {
    paid: short(sum(bets.map((bet) => bet.payout))),
    taken: short(sum(bets.filter((bet) => bet.result === "lose").map((bet) => bet.amount))),
    commission: grouped(sum(bets.map((bet) => bet.commission))),
  });
}

function largestPlayerBet({ labels }, bets) {
  const bySize = (a, b) => b.amount - a.amount || labels.indexOf(a.seat) - labels.indexOf(b.seat);
  return bets.filter((bet) => bet.on === "player").sort(bySize)[0];
}

// Each is [text, class].
function remarks({ table, draft, settled, previous, breaches, snag, pastLastHand }) {
  const { bets } = draft;
  const mistakes = [session.stakeMistake, snag, ...breaches.map(({ message }) => message)];
  const found = mistakes.map((text) => [text, "bad"]);
  if (pastLastHand) found.push([say("shoeFinished"), "warn"]);
  else if (table.shoe?.hands_left === 1) found.push([say("lastOfShoe"), "warn"]);
  else if (draft.cutCard || table.shoe?.hands_left) found.push([say("cutCardOut"), "warn"]);

  if (previous) {
    found.push([say("lastHand", { number: previous.number, call: result(previous) })]);
    if (previous.bets.length) found.push([totals(previous.bets)]);
  } else if (!bets.length) found.push([draft.cards.length && say("noBets"), "warn"]);
  else if (settled) found.push([totals(settled)]);
  else {
    found.push([say("staked", { count: bets.length, amount: short(sum(bets.map((bet) => bet.amount))) })]);
    const largest = table.kind === "full" && largestPlayerBet(table, bets);
    if (largest) found.push([say("playerCardsTo", largest)]);
  }
  return found.filter(([text]) => text);
}

export function showHand(found) {
  const { table, draft, sides } = found;
  const next = (table.shoe || draft.place) && sides.next;
  const winner = !sides.next && endingOf(sides).winner;
  show(byId("cards"), ["player", "banker"].map((side) => sideBox(side, sides[side], { next, winner })));
  show(byId("call"), el("span", { class: classes("side", winner || next) }, call(found)));
  show(byId("outcome"), remarks(found).map(([text, kind]) => el("p", { class: kind }, text)));

  const place = draft.place ?? (table.shoe && { shoe: table.shoe.number, number: table.shoe.next_hand });
  show(byId("shoe"), place ? say("shoeAndHand", { shoe: place.shoe, hand: place.number }) : say("noShoe"));
  document.querySelector("[data-action=toggleCutCard]").ariaPressed = String(draft.cutCard);
}
