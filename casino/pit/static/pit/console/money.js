// Money is an integer of minor units. It becomes text, and comes from text, without passing through a fraction.

import { setup } from "./dom.js";
import { _, Mistake } from "./words.js";

const { digits } = setup;
const LARGEST = 10 ** 13;

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

export function fromApi(text) {
  if (text === null) return null;
  const [whole, fraction = ""] = text.split(".");
  return Number(whole + fraction.padEnd(digits, "0"));
}

// Reads the amounts of a bet as the API writes it.
export const readBet = (bet) => ({ ...bet, amount: fromApi(bet.amount), coupon: fromApi(bet.coupon ?? "0") });

export function toApi(minor) {
  const text = String(minor).padStart(digits + 1, "0");
  return digits ? `${text.slice(0, -digits)}.${text.slice(-digits)}` : text;
}

export const grouped = (minor) => toApi(minor).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

// Formats a bet, a chip or a limit, leaving out decimals that are all zero.
export const short = (minor) => grouped(minor).replace(/\.0+$/, "");

const PATTERNS = setup.amount_patterns.map((pattern) => new RegExp(pattern));

function readings(typed) {
  // Normalising would turn 10² into 102.
  if (/\p{No}/u.test(typed)) return new Set();
  const text = typed.normalize("NFKC").trim().toUpperCase();
  const matches = PATTERNS.map((pattern) => pattern.exec(text)).filter(Boolean);
  return new Set(matches.map(([, whole, fraction = ""]) => fromApi(`${whole.replace(/\D/g, "")}.${fraction}`)));
}

export const notAnAmount = (text, example) =>
  new Mistake(_("“%(text)s” is not an amount. Write it like %(example)s.", { text, example }));

// Reads an amount as the pages do, by the server's own patterns. Nothing typed is null.
export function parseTyped(typed) {
  if (!typed.trim()) return null;
  const [minor, ...others] = readings(typed);
  if (minor <= LARGEST && !others.length) return minor;
  const [, whole, three] = /^([1-9]\d{0,2})[.,](\d{3})$/.exec(typed.trim()) ?? [];
  const facts = { text: typed, small: Number(`${whole}.${three}`), large: whole + three };
  throw whole
    ? new Mistake(_("“%(text)s” could be %(small)s or %(large)s. Write the one that you mean.", facts))
    : notAnAmount(typed, grouped(1250 * 10 ** digits));
}
