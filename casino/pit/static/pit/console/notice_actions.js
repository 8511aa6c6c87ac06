// What the buttons in the notices do.

import { newKey, post, succeeded } from "./api.js";
import { ask } from "./dialogs.js";
import * as outbox from "./outbox.js";
import { markRead } from "./outcomes.js";
import { session, tell } from "./session.js";
import { setup } from "./setup.js";
import { sync } from "./sync.js";
import { Mistake, say } from "./words.js";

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
  markRead: { forAnyone: true, run: (_, id) => markRead(Number(id)) },
  showKeys: { forAnyone: true, run: () => ask("keys", {}, () => {}) },
  discard: {
    forAnyone: true,
    run(_, key) {
      const entry = outbox.find(key);
      if (!entry) return;
      ask("discard", { lead: say("notSent", { what: entry.label }) }, ({ reason }) => {
        if (!outbox.find(key)) throw new Mistake(say("alreadySent"));
        outbox.amend(key, { refusal: { cause: "discarded", detail: reason.value }, trouble: null });
        sync();
      });
    },
  },
};
