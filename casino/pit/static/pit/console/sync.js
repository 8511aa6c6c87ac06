// Keeping in step with the server: send the outbox in order, then look at the table. One round runs at a time.

import { newKey, request, succeeded } from "./api.js";
import { deliver } from "./delivery.js";
import * as outbox from "./outbox.js";
import { adoptSession, session, updateSession } from "./session.js";
import { adoptTable, edition } from "./table.js";
import { Mistake, say } from "./words.js";

const PAUSE_MS = 3000;

// The answers that a form is waiting for, by key.
const awaited = new Map();
let latestRound = Promise.resolve();
let timer;

async function look() {
  const editionWhenAsked = edition();
  const answer = await request(`${location.pathname}?format=json`);
  if (!succeeded(answer)) return answer.status === 401 || answer.status === 403 ? "signedOut" : "down";
  // Someone else has signed in from another tab, and the masthead should say so.
  if (answer.body.user.id !== session.user.id) location.reload();
  adoptSession(answer.body);
  adoptTable(answer.body, editionWhenAsked);
  return "up";
}

async function sendAndLook() {
  const before = session.link === "up" ? "up" : await look();
  if (before !== "up") return before;
  for (let entry; (entry = outbox.waiting()[0]); ) {
    const { link, stuck, answer } = await deliver(entry);
    if (awaited.has(entry.key)) awaited.set(entry.key, answer);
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
    timer = setTimeout(sync, PAUSE_MS);
  }
}

export const sync = () => (latestRound = latestRound.then(round, round));

// For what cannot be played ahead of the server: it hands out positions and shoes.
export function requireConnection() {
  const heldUp = outbox.waiting().some((entry) => entry.trouble);
  if (session.link !== "up" || heldUp) throw new Mistake(say("needsConnection"));
}

// Resolves to the server's answer, or to nothing if the entry has to wait in the outbox. A refusal is thrown.
export async function perform(entry) {
  const key = newKey();
  outbox.add({ ...entry, key });
  if (session.link !== "up") return undefined;
  awaited.set(key, undefined);
  await sync();
  const [answer, refusal] = [awaited.get(key), outbox.find(key)?.refusal];
  awaited.delete(key);
  if (!refusal) return answer;
  outbox.remove(key);
  throw new Mistake(refusal.detail);
}

export function keepInStep() {
  addEventListener("online", sync);
  document.addEventListener("visibilitychange", () => document.hidden || sync());
  sync();
}
