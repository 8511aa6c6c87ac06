// Every action by name, and the one way to run it, whether by touch or by key.

import { abandonTyping, betActions, finishTyping } from "./bet_actions.js";
import { choose } from "./choice.js";
import { askAboutDigits } from "./digits.js";
import { handActions } from "./hand_actions.js";
import { noticeActions } from "./notice_actions.js";
import { seatActions } from "./seat_actions.js";
import { session, tell } from "./session.js";
import { shoeActions } from "./shoe_actions.js";
import { situation } from "./situation.js";
import { Mistake, say } from "./words.js";

const actions = { ...betActions, ...handActions, ...seatActions, ...shoeActions, ...noticeActions };

export const isShown = (name, found) => !actions[name].shown || Boolean(actions[name].shown(found));

// Why an action cannot be done, as the name of a phrase. Each of its `needs` gives one, or nothing if it is met.
function obstacle(name, found) {
  const { forAnyone, needs = [] } = actions[name];
  if (!forAnyone && !session.mayDeal) return session.open ? "takeTableFirst" : "tableClosed";
  return needs.map((need) => need(found)).find(Boolean);
}

export const isPossible = (name, found) => !obstacle(name, found);

function tellMistake(error) {
  if (!(error instanceof Mistake)) throw error;
  tell(error.message);
}

// Returns why it could not begin, if it could not. It does so at once, since the next key may depend on it.
export function act(name, value) {
  if (actions[name].dropsTyping) abandonTyping();
  if (!finishTyping()) return session.stakeMistake;
  if (actions[name].mayEndAmount && askAboutDigits(() => act(name, value))) return undefined;
  const found = situation();
  const phrase = obstacle(name, found);
  if (phrase) return say(phrase);
  if (!actions[name].forAnyone) choose({ awaitsAmount: false });
  try {
    Promise.resolve(actions[name].run(found, value)).catch(tellMistake);
    return undefined;
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return error.message;
  }
}
