// The actions that key a hand's cards and put the finished hand in the outbox.

import { byId, openForm, setup } from "./dom.js";
import { betsForApi, changeDraft, clearDraft, currentDraft, setCards } from "./draft.js";
import { fromApi } from "./money.js";
import * as outbox from "./outbox.js";
import { askedForAMark } from "./rolling.js";
import { sameCards } from "./rules.js";
import { now, session, showMessages } from "./session.js";
import { aShoe, aShoeOrHand, canLock, choose, currentState, need } from "./state.js";
import { enqueue, sync } from "./sync.js";
import { currentTable } from "./table.js";
import { _ } from "./words.js";

// Calls `act` at once or, if a rule is broken, after a form. It gets a pit boss's `reason` for the override, or
// `keptFor`, the broken rule for which a dealer keeps the entry for the pit boss.
export function withinRules({ breaches, pastLastHand }, act) {
  const causes = breaches.map((breach) => breach.message);
  if (pastLastHand) causes.push(_("The last hand has been dealt. End the shoe."));
  const lead = causes.join(" ");
  if (!lead) act({});
  else if (!session.user.may_override) openForm("hold", { lead }, () => act({ keptFor: lead }));
  else openForm("override", { lead }, ({ reason }) => act({ reason: reason.value }));
}

// Puts a hand in the outbox. `play` is its cards and bets, or only its winner.
export function recordHand({ table, draft, rated }, { key, shoe, number }, play, { reason, keptFor }) {
  const cut_card = draft.cutCard && (table.shoe?.number !== shoe || table.shoe.hands_left === null);
  const cut_card_first = (cut_card && draft.cutCardFirst) || undefined;
  const body = { shoe, number, dealt_at: now(), override_reason: reason, cut_card, cut_card_first, ...play };
  const refusal = keptFor && { cause: "kept", detail: keptFor };
  const label = _("hand %(number)s of shoe %(shoe)s", { shoe, number });
  // No press confirms a rated table's hand, so it waits a little, with what is needed to take it back.
  const recall = rated && { sendAfter: Date.now() + setup.take_back_ms, draft };
  outbox.add({ key, path: "hands", body, refusal, label, ...recall });
  clearDraft();
  showMessages();
  sync();
  if (rated) setTimeout(sync, setup.take_back_ms + 20);
}

function record(state) {
  if (askedForAMark(state)) return;
  const { table, draft, sides } = state;
  const play = { player_cards: sides.player, banker_cards: sides.banker, bets: betsForApi(draft) };
  // Cards that the device has just sent are that hand, and not one more.
  const isCopy = table.hasDevice && table.lastHand && !draft.locked && sameCards(sides, table.lastHand);
  const place = isCopy ? { ...draft.place, number: table.lastHand.number } : draft.place;
  if (isCopy && !draft.bets.length) {
    setCards([]);
    showMessages(_("The device has already recorded hand %(number)s with these cards.", place));
    return;
  }
  withinRules({ ...state, pastLastHand: state.pastLastHand && !isCopy }, (how) => {
    // Another tab may have recorded it while a form was open here.
    if (currentDraft().place?.key === place.key) recordHand(state, place, play, how);
  });
}

// At a rated table, the last card records the hand.
function deal(cards, how) {
  setCards(cards, how);
  const state = currentState();
  if (state.rated && !state.sides.next && !possibleAmount()) record(state);
}

// Returns the cards that can be changed: the draft's, or those of a hand that has only just been recorded.
const cardsOut = ({ draft }) => (draft.cards.length ? draft.cards : outbox.recallable()?.draft.cards);

// Brings back the hand that has only just been recorded, if no other has been begun.
function reopen() {
  const entry = !currentDraft().cards.length && outbox.recallable();
  if (!entry) return;
  outbox.remove(entry.key);
  changeDraft(entry.draft);
}

const roomForACard = [
  aShoeOrHand,
  need(({ suitFor }) => suitFor === null, _("A bet needs the suit of the card before it.")),
  need(({ sides }) => sides.next, _("The hand has all its cards.")),
];

// Makes the action that marks the cut card, or takes the mark off. `first` is before the hand's first card.
const cutCardAction = (first) => ({
  needs: [aShoe, need(({ table }) => table.shoe?.hands_left === null, _("The cut card has already shown."))],
  run({ table, draft }) {
    if (draft.locked && !draft.place) {
      const body = { shoe: table.shoe.number, first: first || undefined };
      enqueue({ path: "shoe/cut-card", body, label: _("cut card") });
      sync();
    } else {
      const isMarked = draft.cutCard && draft.cutCardFirst === first;
      changeDraft({ cutCardIn: isMarked ? null : table.shoe.number, cutCardFirst: first });
    }
  },
});

export const handActions = {
  addCard: {
    needs: roomForACard,
    asksAboutDigits: true,
    run: ({ draft }, card) => deal([...draft.cards, card], { onlyDigits: false }),
  },
  typeCard: {
    needs: roomForACard,
    run({ draft }, key) {
      const onlyDigits = /\d/.test(key) && (draft.onlyDigits || !draft.cards.length);
      deal([...draft.cards, key === "1" ? "A" : key], { onlyDigits });
    },
  },
  addSuit: {
    shown: ({ needsSuits }) => needsSuits,
    needs: [need(({ suitFor }) => suitFor !== null, _("No card is waiting for its suit."))],
    run({ draft, suitFor }, suit) {
      deal(draft.cards.map((card, place) => (place === suitFor ? card + suit : card)), { onlyDigits: false });
    },
  },
  // The 0 of a typed 10, whose 1 has dealt an ace.
  makeTen: {
    needs: [need((state) => cardsOut(state)?.at(-1) === "A", _("No card has been keyed."))],
    run() {
      reopen();
      deal([...currentDraft().cards.slice(0, -1), "T"]);
    },
  },
  takeBack: {
    needs: [need(cardsOut, _("No card has been keyed."))],
    run() {
      reopen();
      setCards(currentDraft().cards.slice(0, -1));
    },
  },
  toggleCutCard: cutCardAction(false),
  toggleCutCardFirst: { ...cutCardAction(true), shown: ({ table }) => table.tableRules.first_cut_ends_shoe },
  record: {
    shown: (state) => (state.rated ? !state.sides.next : !canLock(state)),
    needs: [
      need(({ sides }) => !sides.next, _("The hand needs more cards.")),
      need(({ settled }) => settled, _("A bet cannot be settled on these cards.")),
    ],
    run: record,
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
