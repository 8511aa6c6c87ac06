// Every action by name, and the one way to run it, whether by touch or by key.

import { abandonTyping, betActions, finishTyping } from "./bet_actions.js";
import { handActions } from "./hand_actions.js";
import { noticeActions } from "./notice_actions.js";
import { seatActions } from "./seat_actions.js";
import { session, tell } from "./session.js";
import { shoeActions } from "./shoe_actions.js";
import { situation } from "./situation.js";
import { Mistake } from "./words.js";

const actions = { ...betActions, ...handActions, ...seatActions, ...shoeActions, ...noticeActions };

export const isShown = (name, found) => !actions[name].shown || Boolean(actions[name].shown(found));

export function isPossible(name, found) {
  const { forAnyone, when = () => true } = actions[name];
  return Boolean((forAnyone || session.mayDeal) && when(found));
}

export async function act(name, value) {
  if (actions[name].dropsTyping) abandonTyping();
  if (!finishTyping()) return;
  const found = situation();
  try {
    if (isPossible(name, found)) await actions[name].run(found, value);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    tell(error.message);
  }
}
