// Sending one entry of the outbox, and deciding what its answer means.

import { newKey, post, succeeded } from "./api.js";
import { now } from "./clock.js";
import { seatTakenBy } from "./effects.js";
import * as outbox from "./outbox.js";
import { watch } from "./outcomes.js";
import { learn, withRealPositions } from "./positions.js";
import { session } from "./session.js";
import { setup } from "./setup.js";
import { currentTable, markDelivered } from "./table.js";
import { say } from "./words.js";

// How often an entry is tried when its obstacle may pass, before it goes to the pit boss.
const TRIES = 5;
const LONGEST_DETAIL = 500;
const NO_ANSWER = { link: "down", stuck: true };

// Resolves to the state of the link, and to the `answer`, the `refusal`, or that the entry is `stuck` for now.
export async function deliver(entry) {
  if (entry.refusal) return handOver(entry);
  // Keys are scoped to the member of staff. A hand's number guards it all the same, but a buy-in has none.
  if (entry.path !== "hands" && entry.sentBy && entry.sentBy !== session.user.id) {
    return { link: "up", refusal: { cause: "unanswered", detail: "" } };
  }
  // A seat's patrons must reach the books in the order in which they had it.
  const seat = seatTakenBy(entry);
  if (seat && !entry.sentBy && currentTable().held.some((held) => held.seat === seat)) {
    return { link: "up", refusal: { code: "seat_taken", detail: say("seatIsHeld", { seat }) } };
  }
  outbox.amend(entry.key, { sentBy: session.user.id, sender: session.user.name });
  const answer = await send(entry.path, withRealPositions(entry.body), entry.key);
  const { status, body } = answer;
  if (succeeded(answer) || body.code === "answer_expired") {
    learn(entry.provisional, body.position ?? body.result_id);
    markDelivered(entry, { warnings: body.warnings });
    return { link: "up", answer: body };
  }
  if (status === 500) return tryAgain(entry, { detail: say("serverFault", { status }) });
  return unanswered(entry, answer) ?? refused(entry, body);
}

const send = (path, body, key) => post(setup.code, path, body, { key, csrf: session.csrf });

function unanswered(entry, { status, body }) {
  if (status === 401) return { link: "signedOut", stuck: true };
  // A stale CSRF token is denied permission; the next look at the table brings a new one.
  if (!body.code || status > 500 || status === 429 || body.code === "permission_denied") return NO_ANSWER;
  return body.code === "request_in_flight" ? wait(entry, null) : null;
}

function wait(entry, trouble) {
  outbox.amend(entry.key, { trouble });
  return { link: "up", stuck: true };
}

function tryAgain(entry, { code, detail }) {
  const tries = (entry.tries ?? 0) + 1;
  outbox.amend(entry.key, { tries });
  return tries < TRIES ? wait(entry, detail) : { link: "up", refusal: { code, detail } };
}

function refused(entry, { code, detail }) {
  // The next dealer has signed in here, and is about to take the table.
  if (code === "not_your_table" && entry.keyedBy.id !== session.user.id) return tryAgain(entry, { code, detail });
  if (code !== "dealt_in_future") return { link: "up", refusal: { code, detail } };
  // The device's clock has jumped. If this page does not know that yet, the next look at the table tells it.
  const field = entry.path === "hands" ? "dealt_at" : "occurred_at";
  if (entry.body[field] <= now()) return wait(entry, null);
  outbox.amend(entry.key, { body: { ...entry.body, [field]: now() } });
  return { link: "up" };
}

// The server holds it for the pit boss, unless it finds that the request took effect.
async function handOver(entry) {
  const { key, path, label, provisional, keyedBy, sender = keyedBy.name } = entry;
  const { cause = "refused", detail } = entry.refusal;
  const delivery = {
    key,
    route: path,
    request: withRealPositions(entry.body),
    cause,
    detail: [...detail].slice(0, LONGEST_DETAIL).join(""),
    keyed_by: keyedBy.name,
    sent_by: sender,
    provisional_position: provisional,
  };
  const answer = await send("held-entries", delivery, newKey());
  if (!succeeded(answer)) return unanswered(entry, answer) ?? wait(entry, answer.body.detail);
  const { id, state, result_id } = answer.body;
  const discarded = cause === "discarded";
  if (id) watch(id);
  learn(provisional, result_id);
  if (state === "waiting") markDelivered(entry, { happened: !discarded, held: { id, label, detail, discarded } });
  else markDelivered(entry, { happened: state !== "dismissed" });
  return { link: "up" };
}
