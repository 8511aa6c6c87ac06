// The actions of a rated table: a result in one tap, flagging a wrong one, and a buy-in with no seat.

import { newKey } from "./api.js";
import { byId, openForm } from "./dom.js";
import { recordHand, withinRules } from "./hand_actions.js";
import { grouped, toApi } from "./money.js";
import { face } from "./rules.js";
import { askingAboutNewCards, requiredAmount } from "./seat_actions.js";
import { aShoe, need, noCardsOut } from "./state.js";
import { enqueue, perform, requireConnection, sync } from "./sync.js";
import { _, Mistake } from "./words.js";

const isRated = ({ rated }) => rated;

function flagWrongResult({ table: { lastHand } }) {
  const { shoe, number, player, banker } = lastHand;
  const hasCards = player.length > 0;
  for (const part of byId("wrong-result").querySelectorAll("[data-cards]")) {
    part.hidden = part.dataset.cards !== String(hasCards);
  }
  const values = { player_cards: player.map(face).join(" "), banker_cards: banker.map(face).join(" ") };
  const lead = _("Hand %(number)s of shoe %(shoe)s", { shoe, number });
  openForm("wrong-result", { lead, values }, ({ winner, player_cards, banker_cards, never }) => {
    const cards = { player_cards: player_cards.value.trim(), banker_cards: banker_cards.value.trim() };
    const isChanged = hasCards
      ? Object.keys(cards).some((side) => cards[side] !== values[side])
      : winner.value && winner.value !== lastHand.winner;
    if (!never.checked && !isChanged) throw new Mistake(_("Say what the hand really was."));
    const really = hasCards ? cards : { winner: winner.value };
    enqueue({
      path: "wrong-result",
      body: { shoe, number, ...(never.checked ? {} : really) },
      refusal: { cause: "kept", detail: never.checked ? _("It was never dealt.") : _("It was recorded wrongly.") },
      label: _("the correction of hand %(number)s of shoe %(shoe)s", { shoe, number }),
    });
    sync();
  });
}

function buyIn({ amount, patron }) {
  const bought = requiredAmount(amount, { least: 1 });
  return perform({
    path: "buy-ins",
    body: { amount: toApi(bought), patron: patron.value.trim() || undefined },
    label: _("buy-in of %(amount)s", { amount: grouped(bought) }),
  });
}

export const ratedActions = {
  result: {
    shown: isRated,
    needs: [aShoe, noCardsOut],
    run(state, winner) {
      const place = { key: newKey(), shoe: state.table.shoe.number, number: state.table.shoe.next_hand };
      withinRules(state, (how) => recordHand(state, place, { winner }, how));
    },
  },
  wrongResult: {
    shown: isRated,
    needs: [need(({ table }) => table.lastHand?.bets.length === 0, _("This shoe has no result yet."))],
    run: flagWrongResult,
  },
  unpaidCommission: {
    shown: isRated,
    run(_state, address) {
      requireConnection();
      location.assign(address);
    },
  },
  buyInWithNoSeat: { shown: isRated, run: () => openForm("buy-in-no-seat", {}, askingAboutNewCards(buyIn)) },
};
