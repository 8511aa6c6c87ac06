// The dealer's console. Actions change what is stored, and the page is drawn again from that.

import { noteLink } from "../saved_copy.js";
import { isPossible, isShown } from "./actions.js";
import { byId, setup } from "./dom.js";
import { listen } from "./input.js";
import * as outbox from "./outbox.js";
import { beginSession, session, showMessages } from "./session.js";
import { currentState } from "./state.js";
import { isFailing, onChange } from "./storage.js";
import { startSyncing } from "./sync.js";
import { adoptTable, edition } from "./table.js";
import { showHand, showNotices, showSeats } from "./view.js";

function draw() {
  // The browser's data was cleared under the page, and the table is about to be fetched again.
  if (!edition()) return;
  const state = currentState();
  showNotices(state);
  showSeats(state);
  showHand(state);
  for (const button of byId("console").querySelectorAll("[data-action]")) {
    button.hidden = !isShown(button.dataset.action, state);
    button.disabled = !isPossible(button.dataset.action, state);
    if (button.dataset.key) button.ariaKeyShortcuts ??= button.dataset.key;
  }
}

// iOS has no such warning, and nothing depends on it: each entry is saved as it is keyed.
addEventListener("beforeunload", (event) => {
  if (outbox.entries().length && (isFailing() || session.link === "down")) event.preventDefault();
});

if (beginSession(setup.state) || !edition()) adoptTable(setup.state);
showMessages(...setup.messages);
onChange(draw);
onChange(() => noteLink(session.link));
draw();
byId("console").hidden = false;
listen();
startSyncing();
