// Every action by name, and the one way to run it, whether by touch or by key. An action has these fields:
//
//   run(state, value)  does it.
//   needs              lists the conditions without which its button is disabled.
//   shown(state)       says whether its button is on the page.
//   forAnyone          lets someone who has not taken the table do it.
//   dropsTyping        discards an amount that is being typed, which other actions first place as a bet.
//   asksAboutDigits    marks what a dealer might do after typing an amount, so cards that look like one are queried.

import { newKey, post, succeeded } from "./api.js";
import { abandonTyping, betActions, finishTyping } from "./bet_actions.js";
import { openForm, setup } from "./dom.js";
import { askAboutDigits, handActions } from "./hand_actions.js";
import { lockActions } from "./lock_actions.js";
import * as outbox from "./outbox.js";
import { ratedActions } from "./rated_actions.js";
import { seatActions } from "./seat_actions.js";
import { session, showMessages } from "./session.js";
import { shoeActions } from "./shoe_actions.js";
import { choose, currentState } from "./state.js";
import { sync } from "./sync.js";
import { markRead } from "./table.js";
import { _, Mistake } from "./words.js";

const noticeActions = {
  takeTable: {
    forAnyone: true,
    // Not through the outbox: the hands waiting there may be waiting for this.
    async run() {
      const answer = await post(setup.code, "dealer", {}, { key: newKey(), csrf: session.csrf });
      if (!succeeded(answer)) throw new Mistake(answer.body.detail ?? _("The server did not answer. Try again."));
      await sync();
    },
  },
  dismiss: { forAnyone: true, run: () => showMessages() },
  markRead: { forAnyone: true, run: (_state, id) => markRead(Number(id)) },
  showKeys: { forAnyone: true, run: () => openForm("keys", {}, () => {}) },
  discard: {
    forAnyone: true,
    run(_state, key) {
      const entry = outbox.find(key);
      if (!entry) return;
      openForm("discard", { lead: _("Not sent yet: %(what)s.", { what: entry.label }) }, ({ reason }) => {
        if (!outbox.find(key)) throw new Mistake(_("It has just reached the server. Tell the pit boss."));
        outbox.amend(key, { refusal: { cause: "discarded", detail: reason.value }, trouble: null });
        sync();
      });
    },
  },
};

const actions = {
  ...betActions,
  ...handActions,
  ...lockActions,
  ...ratedActions,
  ...seatActions,
  ...shoeActions,
  ...noticeActions,
};

export const isShown = (name, state) => !actions[name].shown || Boolean(actions[name].shown(state));

// Returns the sentence that says why an action cannot be done, or nothing if it can.
function obstacle(name, state) {
  const { forAnyone, needs = [] } = actions[name];
  if (!forAnyone && !session.mayDeal) return session.open ? _("Take the table first.") : _("This table is closed.");
  return needs.map((need) => need(state)).find(Boolean);
}

export const isPossible = (name, state) => !obstacle(name, state);

function showMistake(error) {
  if (!(error instanceof Mistake)) throw error;
  showMessages(error.message);
}

// Runs an action, or returns why it cannot begin. It returns at once, since the next key may depend on the answer.
export function runAction(name, value) {
  if (actions[name].dropsTyping) abandonTyping();
  if (!finishTyping()) return session.stakeMistake;
  if (actions[name].asksAboutDigits && askAboutDigits(() => runAction(name, value))) return undefined;
  const state = currentState();
  const reason = obstacle(name, state);
  if (reason) return reason;
  if (!actions[name].forAnyone) choose({ awaitsAmount: false });
  try {
    Promise.resolve(actions[name].run(state, value)).catch(showMistake);
    return undefined;
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return error.message;
  }
}
