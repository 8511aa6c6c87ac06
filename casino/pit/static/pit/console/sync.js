// Sending the outbox in order, and then fetching the table. One such round runs at a time.

import { newKey, post, request, succeeded } from "./api.js";
import { setup } from "./dom.js";
import { seatTakenBy } from "./effects.js";
import * as outbox from "./outbox.js";
import { learnPosition, provisionalFor, withRealPositions } from "./positions.js";
import { adoptSession, now, session, updateSession } from "./session.js";
import { adoptDecisions, adoptTable, currentTable, edition, markDelivered, watchedHeld, watchHeld } from "./table.js";
import { _, Mistake } from "./words.js";

const PAUSE_MS = 3000;
// The dealer is waiting to see the hand that a device sends.
const PAUSE_WITH_DEVICE_MS = 1000;
// Refusals that may be due only to the books lacking an entry which is held.
const MAY_FOLLOW_FROM_HELD = [
  ...["commission_out_of_range", "commission_changed", "nothing_owed"],
  ...["seat_taken", "position_not_here", "shoe_under_way", "unknown_shoe"],
];

// The answer or refusal for each entry whose form is still open, by the entry's key.
const awaited = new Map();
let latestRound = Promise.resolve();
let timer;
// A form has given up on the round under way, so the next one need not wait for it.
let overdue = false;

async function fetchTable() {
  const editionWhenAsked = edition();
  const answer = await request(`${location.pathname}?format=json&held=${watchedHeld()}`);
  if (!succeeded(answer)) return answer.status === 401 || answer.status === 403 ? "signedOut" : "down";
  // Someone else has signed in from another tab, and the masthead should say so.
  if (answer.body.user.id !== session.user.id) location.reload();
  adoptSession(answer.body);
  adoptTable(answer.body, editionWhenAsked);
  adoptDecisions(answer.body.decided);
  return "up";
}

// An open form shows its refusal, and the dealer keys it again. Any other goes to the pit boss.
function onRefusal({ key }, refusal) {
  const someAreHeld = currentTable().held.some((held) => !held.discarded);
  if (awaited.has(key) && !(someAreHeld && MAY_FOLLOW_FROM_HELD.includes(refusal.code))) {
    awaited.set(key, { refusal });
    outbox.remove(key);
  } else if (!outbox.find(key)?.refusal) outbox.amend(key, { refusal, trouble: null });
}

async function sendAndFetch() {
  const before = session.link === "up" ? "up" : await fetchTable();
  if (before !== "up") return before;
  for (let entry; (entry = outbox.entries()[0]);) {
    if (entry.key === outbox.recallable()?.key) break;
    const { link, stuck, answer, refusal } = await deliver(entry);
    if (refusal) onRefusal(entry, refusal);
    else if (awaited.has(entry.key)) awaited.set(entry.key, { answer });
    if (link !== "up") return link;
    if (stuck) break;
  }
  return fetchTable();
}

async function round() {
  clearTimeout(timer);
  try {
    updateSession({ link: await sendAndFetch() });
  } finally {
    overdue = false;
    timer = setTimeout(sync, currentTable().hasDevice ? PAUSE_WITH_DEVICE_MS : PAUSE_MS);
  }
}

export const sync = () => (latestRound = latestRound.then(round, round));

// Who has a seat, and what is owed at the end of a shoe, are best agreed with the server first.
export function requireConnection() {
  const heldUp = outbox.entries().some((entry) => entry.trouble);
  if (session.link !== "up" || heldUp) {
    throw new Mistake(_("This needs the connection, and everything unsent to have gone first."));
  }
}

// Puts an action in the outbox, with its time. `takesSeat` gives it a provisional position.
export function enqueue({ path, body, label, takesSeat, refusal }) {
  const key = newKey();
  const entry = { key, path, body: { ...body, occurred_at: now() }, label, refusal };
  if (takesSeat) entry.provisional = provisionalFor(key);
  outbox.add(entry);
  return entry;
}

// Resolves to the server's answer, or to nothing if that is slow to come or the entry is held. A refusal is thrown.
export async function answerTo({ key }) {
  if (session.link !== "up" || overdue) return undefined;
  awaited.set(key, {});
  const tooLong = new Promise((resolve) => setTimeout(resolve, setup.form_wait_ms, true));
  overdue = await Promise.race([sync().then(() => false), tooLong]);
  const { answer, refusal } = awaited.get(key);
  awaited.delete(key);
  if (refusal) throw new Mistake(refusal.detail);
  return answer;
}

export const perform = (action) => answerTo(enqueue(action));

export function startSyncing() {
  addEventListener("online", sync);
  document.addEventListener("visibilitychange", () => document.hidden || sync());
  sync();
}

// How often an entry is tried when its obstacle may pass, before it goes to the pit boss.
const TRIES = 5;
const LONGEST_DETAIL = 500;
const NO_ANSWER = { link: "down", stuck: true };

// Resolves to the state of the link, and to the `answer`, the `refusal`, or that the entry is `stuck` for now.
async function deliver(entry) {
  if (entry.refusal) return sendToPitBoss(entry);
  // Keys are scoped to the member of staff. A hand's number guards it all the same, but a buy-in has none.
  if (entry.path !== "hands" && entry.sentBy && entry.sentBy !== session.user.id) {
    return { link: "up", refusal: { cause: "unanswered", detail: "" } };
  }
  // A seat's patrons must reach the books in the order in which they had it.
  const seat = seatTakenBy(entry);
  if (seat && !entry.sentBy && currentTable().held.some((held) => held.seat === seat)) {
    return {
      link: "up",
      refusal: {
        code: "seat_taken",
        detail: _("An earlier patron of seat %(seat)s is not in the books yet.", { seat }),
      },
    };
  }
  outbox.amend(entry.key, { sentBy: session.user.id, sender: session.user.name });
  const answer = await send(entry.path, withRealPositions(entry.body), entry.key);
  const { status, body } = answer;
  if (succeeded(answer) || body.code === "answer_expired") {
    learnPosition(entry.provisional, body.position ?? body.result_id);
    markDelivered(entry, { warnings: body.warnings });
    return { link: "up", answer: body };
  }
  if (status === 500) return tryAgain(entry, { detail: _("The server had an error (%(status)s).", { status }) });
  return unanswered(entry, answer) ?? refused(entry, body);
}

const send = (path, body, key) => post(setup.code, path, body, { key, csrf: session.csrf });

function unanswered(entry, { status, body }) {
  if (status === 401) return { link: "signedOut", stuck: true };
  // A stale CSRF token is denied permission; the next fetch of the table brings a new one.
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
  // The device's clock has jumped. If this page does not know that yet, the next fetch of the table tells it.
  const field = entry.path === "hands" ? "dealt_at" : "occurred_at";
  if (entry.body[field] <= now()) return wait(entry, null);
  outbox.amend(entry.key, { body: { ...entry.body, [field]: now() } });
  return { link: "up" };
}

// The server holds the entry for the pit boss, unless it finds that the request took effect.
async function sendToPitBoss(entry) {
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
  if (id) watchHeld(id);
  learnPosition(provisional, result_id);
  if (state === "waiting") markDelivered(entry, { happened: !discarded, held: { id, label, detail, discarded } });
  else markDelivered(entry, { happened: state !== "dismissed" });
  return { link: "up" };
}
