// Keying a hand's cards, and putting the finished hand in the outbox.

import { now } from "./clock.js";
import { ask } from "./dialogs.js";
import { changeDraft, clearDraft, currentDraft, setCards } from "./draft.js";
import { toApi } from "./money.js";
import * as outbox from "./outbox.js";
import { session, tell } from "./session.js";
import { sync } from "./sync.js";
import { say } from "./words.js";

export function handEntry(key, hand, { dealt_at, override_reason }) {
  const { shoe, number } = hand;
  const body = {
    shoe,
    number,
    dealt_at,
    override_reason,
    player_cards: hand.player,
    banker_cards: hand.banker,
    cut_card: hand.cutCard,
    bets: hand.bets.map(({ seat, position, on, amount }) => ({ seat, position, on, amount: toApi(amount) })),
  };
  return { key, path: "hands", body, hand, label: say("handLabel", { shoe, number }) };
}

function record({ table, draft, sides: { player, banker }, settled }, reason) {
  const { key, shoe, number, dealtAt } = draft.place;
  // Another tab may have recorded it while a form was open here.
  if (currentDraft().place?.key !== key) return;
  const cutCard = draft.cutCard && table.shoe?.hands_left === null;
  const hand = { shoe, number, player, banker, cards: draft.cards, cutCard, bets: settled };
  outbox.add(handEntry(key, hand, { dealt_at: dealtAt ?? now(), override_reason: reason }));
  clearDraft();
  tell();
  sync();
}

export const handActions = {
  addCard: {
    when: ({ table, draft, sides }) => sides.next && (table.shoe || draft.place),
    run: ({ draft }, card) => setCards([...draft.cards, card]),
  },
  takeBack: { when: ({ draft }) => draft.cards.length, run: ({ draft }) => setCards(draft.cards.slice(0, -1)) },
  toggleCutCard: {
    when: ({ table }) => table.shoe?.hands_left === null,
    run: ({ draft }) => changeDraft({ cutCard: !draft.cutCard }),
  },
  record: {
    when: ({ settled }) => settled,
    run(found) {
      const causes = found.breaches.map((breach) => breach.message);
      if (found.pastLastHand) causes.push(say("shoeFinished"));
      const lead = causes.join(" ");
      if (!lead) record(found);
      else if (session.user.is_pit_boss) ask("override", { lead }, ({ reason }) => record(found, reason.value));
      else ask("hold", { lead }, () => record(found));
    },
  },
};
