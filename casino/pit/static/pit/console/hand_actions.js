// Keying a hand's cards, and putting the finished hand in the outbox.

import { now } from "./clock.js";
import { ask } from "./dialogs.js";
import { changeDraft, clearDraft, currentDraft, setCards } from "./draft.js";
import { toApi } from "./money.js";
import { aShoe, aShoeOrHand, need } from "./needs.js";
import * as outbox from "./outbox.js";
import { session, tell } from "./session.js";
import { sync } from "./sync.js";
import { say } from "./words.js";

// `reason` is a pit boss's override. `keptFor` is the broken rule for which a dealer keeps it for the pit boss.
function record({ table, draft, sides }, { reason, keptFor } = {}) {
  const { key, shoe, number } = draft.place;
  // Another tab may have recorded it while a form was open here.
  if (currentDraft().place?.key !== key) return;
  const body = {
    shoe,
    number,
    dealt_at: now(),
    override_reason: reason,
    player_cards: sides.player,
    banker_cards: sides.banker,
    cut_card: draft.cutCard && (table.shoe?.number !== shoe || table.shoe.hands_left === null),
    bets: draft.bets.map(({ seat, position, on, amount }) => ({ seat, position, on, amount: toApi(amount) })),
  };
  const refusal = keptFor && { cause: "kept", detail: keptFor };
  outbox.add({ key, path: "hands", body, refusal, label: say("handLabel", { shoe, number }) });
  clearDraft();
  tell();
  sync();
}

const aCardOut = need(({ draft }) => draft.cards.length, "noCardOut");

const roomForACard = [aShoeOrHand, need(({ sides }) => sides.next, "handIsComplete")];

export const handActions = {
  addCard: {
    needs: roomForACard,
    mayEndAmount: true,
    run: ({ draft }, card) => setCards([...draft.cards, card], { onlyDigits: false }),
  },
  typeCard: {
    needs: roomForACard,
    run({ draft }, key) {
      const onlyDigits = /\d/.test(key) && (draft.onlyDigits || !draft.cards.length);
      setCards([...draft.cards, key === "1" ? "A" : key], { onlyDigits });
    },
  },
  // The 0 of a typed 10, whose 1 has dealt an ace.
  makeTen: {
    needs: [need(({ draft }) => draft.cards.at(-1) === "A", "noCardOut")],
    run: ({ draft }) => setCards([...draft.cards.slice(0, -1), "T"]),
  },
  takeBack: { needs: [aCardOut], run: ({ draft }) => setCards(draft.cards.slice(0, -1)) },
  toggleCutCard: {
    needs: [aShoe, need(({ table }) => table.shoe?.hands_left === null, "cutCardShown")],
    run: ({ table, draft }) => changeDraft({ cutCardIn: draft.cutCard ? null : table.shoe.number }),
  },
  record: {
    needs: [need(({ sides }) => !sides.next, "cardsMissing"), need(({ settled }) => settled, "cannotSettle")],
    run(found) {
      const causes = found.breaches.map((breach) => breach.message);
      if (found.pastLastHand) causes.push(say("shoeFinished"));
      const lead = causes.join(" ");
      if (!lead) record(found);
      else if (!session.user.may_override) ask("hold", { lead }, () => record(found, { keptFor: lead }));
      else ask("override", { lead }, ({ reason }) => record(found, { reason: reason.value }));
    },
  },
};

// Enter also ends an amount, so it is a less certain way to record a hand than the button.
handActions.enter = { ...handActions.record, mayEndAmount: true };
