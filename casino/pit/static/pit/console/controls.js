// Turning taps and keys into actions.

import { beginTyping, finishTyping } from "./bet_actions.js";
import { choose } from "./choice.js";
import { byId } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { situation } from "./situation.js";
import { listenForTaps } from "./taps.js";

export function listen() {
  const [root, stake] = [byId("console"), byId("stake")];
  // With the focus here, Enter records the hand, and does not press the last button touched.
  const rest = () => root.focus({ preventScroll: true });
  listenForTaps(root, rest);
  listenForKeys(root, rest);
  stake.addEventListener("input", () => beginTyping(situation()));
  stake.addEventListener("focus", () => choose({ awaitsAmount: true }));
  stake.addEventListener("blur", finishTyping);
  document.addEventListener("focusin", ({ target }) => target.matches("input.amount") && target.select());
  rest();
}
