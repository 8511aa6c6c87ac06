// Sending one entry of the outbox, and deciding what its answer means.

import { post, request, succeeded, tableUrl } from "./api.js";
import { now } from "./clock.js";
import * as outbox from "./outbox.js";
import { session } from "./session.js";
import { setup } from "./setup.js";
import { markDelivered } from "./table.js";
import { say } from "./words.js";

// Resolves to the state of the link, and to whether the entry is `stuck`, holding up those behind it.
export async function deliver(entry) {
  // Keys are scoped to the member of staff. A hand's number guards it all the same, but a buy-in has none.
  if (!entry.hand && entry.sentBy && entry.sentBy !== session.user.id) {
    return refuse(entry, { code: "in_doubt", detail: say("inDoubt") });
  }
  outbox.amend(entry.key, { sentBy: session.user.id });
  const answer = await post(setup.code, entry.path, entry.body, { key: entry.key, csrf: session.csrf });
  const { status, body } = answer;
  if (succeeded(answer) || body.code === "answer_expired") return delivered(entry, body);
  if (status === 401) return { link: "signedOut", stuck: true };
  if (status === 500) return wait(entry, say("serverFault", { status }));
  // A stale CSRF token is denied permission; the next look at the table brings a new one.
  if (!body.code || status > 500 || status === 429 || body.code === "permission_denied") return NO_ANSWER;
  if (body.code === "request_in_flight") return wait(entry, null);
  return entry.hand ? handRefused(entry, body) : refuse(entry, body);
}

const NO_ANSWER = { link: "down", stuck: true };

function delivered(entry, answer) {
  markDelivered(entry, answer);
  return { link: "up", answer };
}

function wait(entry, trouble) {
  outbox.amend(entry.key, { trouble });
  return { link: "up", stuck: true };
}

function refuse(entry, { code, detail }) {
  outbox.amend(entry.key, { refusal: { code, detail }, trouble: null });
  return { link: "up" };
}

async function handRefused(entry, problem) {
  // This passes once someone takes the table, or the hand is old enough to go in as its own dealer's.
  if (problem.code === "not_your_table") return wait(entry, problem.detail);
  if (problem.code === "dealt_in_future") {
    // The device's clock has jumped. If this page does not know that yet, the next look at the table tells it.
    if (entry.body.dealt_at <= now()) return wait(entry, null);
    outbox.amend(entry.key, { body: { ...entry.body, dealt_at: now() } });
    return { link: "up" };
  }
  if (problem.code === "hand_exists" || problem.code === "idempotency_key_reused") {
    const stored = await request(tableUrl(setup.code, `shoes/${entry.body.shoe}/hands?limit=1000`));
    if (!succeeded(stored)) return NO_ANSWER;
    if (stored.body.hands.some((hand) => essence(hand) === essence(entry.body))) return delivered(entry, {});
  }
  return refuse(entry, problem);
}

function essence({ number, player_cards, banker_cards, bets }) {
  const stakes = bets.map(({ position, on, amount }) => `${position} ${on} ${amount}`).sort();
  return JSON.stringify([number, player_cards, banker_cards, stakes]);
}
