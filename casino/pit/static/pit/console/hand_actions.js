// The actions that key a hand's cards and put the finished hand in the outbox.

import { byId, openForm } from "./dom.js";
import { changeDraft, clearDraft, currentDraft, setCards } from "./draft.js";
import { fromApi, toApi } from "./money.js";
import * as outbox from "./outbox.js";
import { now, session, showMessages } from "./session.js";
import { aShoe, aShoeOrHand, choose, need } from "./state.js";
import { sync } from "./sync.js";
import { currentTable } from "./table.js";
import { _ } from "./words.js";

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
  outbox.add({ key, path: "hands", body, refusal, label: _("hand %(number)s of shoe %(shoe)s", { shoe, number }) });
  clearDraft();
  showMessages();
  sync();
}

const aCardOut = need(({ draft }) => draft.cards.length, _("No card has been keyed."));

const roomForACard = [aShoeOrHand, need(({ sides }) => sides.next, _("The hand has all its cards."))];

export const handActions = {
  addCard: {
    needs: roomForACard,
    asksAboutDigits: true,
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
    needs: [need(({ draft }) => draft.cards.at(-1) === "A", _("No card has been keyed."))],
    run: ({ draft }) => setCards([...draft.cards.slice(0, -1), "T"]),
  },
  takeBack: { needs: [aCardOut], run: ({ draft }) => setCards(draft.cards.slice(0, -1)) },
  toggleCutCard: {
    needs: [aShoe, need(({ table }) => table.shoe?.hands_left === null, _("The cut card has already shown."))],
    run: ({ table, draft }) => changeDraft({ cutCardIn: draft.cutCard ? null : table.shoe.number }),
  },
  record: {
    needs: [
      need(({ sides }) => !sides.next, _("The hand needs more cards.")),
      need(({ settled }) => settled, _("A bet cannot be settled on these cards.")),
    ],
    run(state) {
      const causes = state.breaches.map((breach) => breach.message);
      if (state.pastLastHand) causes.push(_("The last hand has been dealt. End the shoe."));
      const lead = causes.join(" ");
      if (!lead) record(state);
      else if (!session.user.may_override) openForm("hold", { lead }, () => record(state, { keptFor: lead }));
      else openForm("override", { lead }, ({ reason }) => record(state, { reason: reason.value }));
    },
  },
};

// Enter also ends an amount, so it is a less certain way to record a hand than the button.
handActions.enter = { ...handActions.record, asksAboutDigits: true };

// Returns the hand's cards as they were typed, if they read as a round amount or as one that the table would take.
function possibleAmount() {
  const [{ cards, onlyDigits }, { seatedPatrons, tableRules }] = [currentDraft(), currentTable()];
  const digits = cards.map((card) => ({ A: "1", T: "10" })[card] ?? card).join("");
  if (!onlyDigits || !seatedPatrons.length || !/^[1-9]/.test(digits)) return null;
  const largestBet = Math.max(...tableRules.wagers.map(({ max }) => max ?? 0)) || Infinity;
  return /[05]$/.test(digits) || fromApi(digits) <= largestBet ? digits : null;
}

// Asks whether the cards were meant as an amount, if they could have been, and returns whether it asked.
export function askAboutDigits(ifCards) {
  const digits = possibleAmount();
  if (!digits) return false;
  const dialog = byId("digits");
  const { key } = currentDraft().place;
  function answer(areCards) {
    dialog.close();
    // Another tab may have recorded the hand meanwhile.
    if (currentDraft().place?.key !== key) return;
    if (areCards) {
      changeDraft({ onlyDigits: false });
      ifCards?.();
    } else {
      setCards([]);
      choose({ awaitsAmount: true });
    }
  }
  openForm(
    "digits",
    { lead: _("You typed %(digits)s, which could be an amount. Nothing has been recorded.", { digits }) },
    () => answer(true),
  );
  dialog.querySelector("[data-close]").onclick = () => answer(false);
  // The focus is on no button, so that the Enter which ends an amount cannot answer the question.
  dialog.onkeydown = (event) => {
    if (event.key !== "+" && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    answer(event.key === "+");
  };
  return true;
}
