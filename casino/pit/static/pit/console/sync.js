// Keeping in step with the server: send the outbox in order, then look at the table. One round runs at a time.

import { newKey, request, succeeded } from "./api.js";
import { now } from "./clock.js";
import { deliver } from "./delivery.js";
import * as outbox from "./outbox.js";
import { adoptDecisions, watched } from "./outcomes.js";
import { provisionalFor } from "./positions.js";
import { adoptSession, session, updateSession } from "./session.js";
import { setup } from "./setup.js";
import { adoptTable, currentTable, edition } from "./table.js";
import { Mistake, say } from "./words.js";

const PAUSE_MS = 3000;
// Refusals that may be due only to the books lacking an entry which is held.
const MAY_FOLLOW_FROM_HELD = [
  ...["commission_out_of_range", "commission_changed", "nothing_owed"],
  ...["seat_taken", "position_not_here", "shoe_under_way", "unknown_shoe"],
];

// By key: what a form that is still open has heard.
const awaited = new Map();
let latestRound = Promise.resolve();
let timer;
// A form has given up on the round under way, so the next one need not wait for it.
let overdue = false;

async function look() {
  const editionWhenAsked = edition();
  const answer = await request(`${location.pathname}?format=json&held=${watched()}`);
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

async function sendAndLook() {
  const before = session.link === "up" ? "up" : await look();
  if (before !== "up") return before;
  for (let entry; (entry = outbox.entries()[0]); ) {
    const { link, stuck, answer, refusal } = await deliver(entry);
    if (refusal) onRefusal(entry, refusal);
    else if (awaited.has(entry.key)) awaited.set(entry.key, { answer });
    if (link !== "up") return link;
    if (stuck) break;
  }
  return look();
}

async function round() {
  clearTimeout(timer);
  try {
    updateSession({ link: await sendAndLook() });
  } finally {
    overdue = false;
    timer = setTimeout(sync, PAUSE_MS);
  }
}

export const sync = () => (latestRound = latestRound.then(round, round));

// For what is best agreed with the server first: who has a seat, and what is owed at the end of a shoe.
export function requireConnection() {
  const heldUp = outbox.entries().some((entry) => entry.trouble);
  if (session.link !== "up" || heldUp) throw new Mistake(say("needsConnection"));
}

// Puts an action in the outbox, with its time. `takesSeat` gives it a provisional position.
export function enqueue({ path, body, label, takesSeat }) {
  const key = newKey();
  const entry = { key, path, body: { ...body, occurred_at: now() }, label };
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

export function keepInStep() {
  addEventListener("online", sync);
  document.addEventListener("visibilitychange", () => document.hidden || sync());
  sync();
}
