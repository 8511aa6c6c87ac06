// The dealer's console. Actions change what is stored, and the page is drawn again from that.

import { isPossible, isShown } from "./actions.js";
import { listen } from "./controls.js";
import { byId } from "./dom.js";
import { showHand } from "./hand_view.js";
import { showNotices } from "./notices_view.js";
import * as outbox from "./outbox.js";
import { showSeats } from "./seats_view.js";
import { beginSession, session } from "./session.js";
import { setup } from "./setup.js";
import { situation } from "./situation.js";
import { isFailing, onChange } from "./storage.js";
import { keepInStep } from "./sync.js";
import { adoptTable, edition } from "./table.js";

function draw() {
  // The browser's data was cleared under the page, and a fresh look at the table is on its way.
  if (!edition()) return;
  const found = situation();
  showNotices(found);
  showSeats(found);
  showHand(found);
  for (const button of byId("console").querySelectorAll("[data-action]")) {
    button.hidden = !isShown(button.dataset.action, found);
    button.disabled = !isPossible(button.dataset.action, found);
    if (button.dataset.key) button.ariaKeyShortcuts ??= button.dataset.key;
  }
}

// Only a courtesy, which iOS lacks: each entry is saved as it is keyed, and a notice says so if it cannot be.
addEventListener("beforeunload", (event) => {
  if (outbox.entries().length && (isFailing() || session.link === "down")) event.preventDefault();
});

if (beginSession(setup.state) || !edition()) adoptTable(setup.state);
onChange(draw);
draw();
byId("console").hidden = false;
listen();
keepInStep();
