// The actions at a table whose device sends the cards: locking the bets for it to settle, and unlocking them.

import { newKey, post, succeeded } from "./api.js";
import { byId, openForm, setup, show } from "./dom.js";
import { betsForApi, changeDraft, clearDraft, currentDraft } from "./draft.js";
import { withinRules } from "./hand_actions.js";
import { askedForAMark } from "./rolling.js";
import { session, showMessages } from "./session.js";
import { aShoe, canLock, need } from "./state.js";
import { enqueue, requireConnection, sync } from "./sync.js";
import { _, Mistake } from "./words.js";

// The request names its hand, so bets that come too late go to the pit boss, and never onto the next hand.
function lock({ table, draft }, { shoe, number }, { reason, keptFor }) {
  // Another tab may have locked them while a form was open here.
  if (currentDraft().locked || !currentDraft().bets.length) return;
  enqueue({
    path: "deal/start",
    body: { shoe, number, bets: betsForApi(draft), override_reason: reason },
    refusal: keptFor && { cause: "kept", detail: keptFor },
    label: _("the bets on hand %(number)s of shoe %(shoe)s", { shoe, number }),
  });
  if (draft.cutCard && table.shoe.hands_left === null) {
    enqueue({ path: "shoe/cut-card", body: { shoe, first: draft.cutCardFirst || undefined }, label: _("cut card") });
  }
  clearDraft();
  showMessages();
  sync();
}

function askWhichHand(state, lockForNext) {
  const [{ upFor }, form] = [state.draft, byId("which-hand").querySelector("form")];
  const lead = _("Hand %(number)s was dealt while these bets were being entered.", upFor);
  show(form.querySelector("[data-dealt]"), _("Hand %(number)s: send them to the pit boss", upFor));
  openForm("which-hand", { lead }, ({ hand }) => {
    if (hand.value === "next") lockForNext();
    else lock(state, upFor, { keptFor: _("The hand was dealt before its bets were locked.") });
  });
}

export const lockActions = {
  lockBets: {
    shown: canLock,
    needs: [aShoe, need(({ draft }) => draft.bets.length, _("No bets are entered."))],
    run(state) {
      if (askedForAMark(state)) return;
      const next = { shoe: state.table.shoe.number, number: state.table.shoe.next_hand };
      const lockForNext = () => withinRules(state, (how) => lock(state, next, how));
      if (state.missedHand) askWhichHand(state, lockForNext);
      else lockForNext();
    },
  },
  unlock: {
    shown: ({ table }) => table.inProgress,
    needs: [need(({ table }) => table.inProgress, _("No bets are locked."))],
    run({ draft: { bets } }) {
      requireConnection();
      openForm("unlock", {}, async () => {
        await sync();
        const answer = await post(setup.code, "deal/cancel", {}, { key: newKey(), csrf: session.csrf });
        if (!succeeded(answer)) throw new Mistake(answer.body.detail ?? _("The server did not answer. Try again."));
        await sync();
        changeDraft({ bets });
      });
    },
  },
};
