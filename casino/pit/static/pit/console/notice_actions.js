// What the buttons in the notices do: taking the table, and dealing with an entry that the server refused.

import { newKey, post, succeeded } from "./api.js";
import { ask } from "./dialogs.js";
import { changeDraft } from "./draft.js";
import { handEntry } from "./hand_actions.js";
import * as outbox from "./outbox.js";
import { session, tell } from "./session.js";
import { setup } from "./setup.js";
import { sync } from "./sync.js";
import { nextHandNumber } from "./table.js";
import { Mistake, say } from "./words.js";

// The key stays the same, so that if an earlier attempt was stored after all, this one cannot be.
function resend(key, changes = {}) {
  outbox.amend(key, { ...changes, refusal: null, sentBy: null });
  sync();
}

const onEntry = (run) => (found, key) => outbox.find(key) && run(found, outbox.find(key));

export const noticeActions = {
  takeTable: {
    forAnyone: true,
    // Not through the outbox: the hands waiting there may be waiting for this.
    async run() {
      const answer = await post(setup.code, "dealer", {}, { key: newKey(), csrf: session.csrf });
      if (!succeeded(answer)) throw new Mistake(answer.body.detail ?? say("noAnswer"));
      await sync();
    },
  },
  dismiss: { forAnyone: true, run: () => tell() },
  showKeys: { forAnyone: true, run: () => ask("keys", {}, () => {}) },
  sendAgain: { forAnyone: true, run: (_, key) => resend(key) },
  sendAsNext: {
    when: ({ table, draft }) => table.shoe && !draft.cards.length,
    run: onEntry(({ table }, { key, hand, body, refusal }) => {
      if (refusal) resend(key, handEntry(key, { ...hand, number: nextHandNumber(table) }, body));
    }),
  },
  sendWithReason: {
    forAnyone: true,
    run: onEntry((_, { key, body, refusal }) => {
      ask("override", { lead: refusal.detail }, ({ reason }) => {
        resend(key, { body: { ...body, override_reason: reason.value } });
      });
    }),
  },
  correct: {
    when: ({ draft }) => !draft.cards.length && !draft.bets.length,
    run: onEntry((_, { key, body, hand: { shoe, number, cards, bets, cutCard } }) => {
      const stakes = bets.map(({ result, payout, commission, ...bet }) => bet);
      changeDraft({ cards, bets: stakes, cutCard, place: { key, shoe, number, dealtAt: body.dealt_at } });
      outbox.remove(key);
    }),
  },
  discard: {
    forAnyone: true,
    run: onEntry((_, { key, label }) => {
      ask("discard", { lead: say("refused", { what: label }) }, () => {
        outbox.remove(key);
        sync();
      });
    }),
  },
};
