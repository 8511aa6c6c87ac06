// Money is an integer of minor units. It becomes text, and comes from text, without passing through a fraction.

import { setup } from "./setup.js";
import { Mistake, say } from "./words.js";

const { digits } = setup;
const LARGEST = 10 ** 13;

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

export function fromApi(text) {
  if (text === null) return null;
  const [whole, fraction = ""] = text.split(".");
  return Number(whole + fraction.padEnd(digits, "0"));
}

export function toApi(minor) {
  const text = String(minor).padStart(digits + 1, "0");
  return digits ? `${text.slice(0, -digits)}.${text.slice(-digits)}` : text;
}

export const grouped = (minor) => toApi(minor).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

// A bet, a chip or a limit: with no decimals, if it has none.
export const short = (minor) => grouped(minor).replace(/\.0+$/, "");

function reading(text, decimalMark, thousandsMarks) {
  const [whole, fraction = "", ...more] = text.split(decimalMark);
  const groups = whole.replace(thousandsMarks, "_");
  const wellFormed = /^(\d*|[1-9]\d{0,2}(_\d{3})+)$/.test(groups) && /^\d*$/.test(fraction) && !more.length;
  if (!wellFormed || !/\d/.test(text) || fraction.length > digits) return null;
  return fromApi(`${groups.replaceAll("_", "")}.${fraction}`);
}

// Takes 1,250.50 and 1 250,5 alike, and refuses what could mean two amounts. Nothing typed is null.
export function parseTyped(typed) {
  const text = typed.normalize("NFKC").trim();
  if (!text) return null;
  const meanings = new Set([reading(text, ".", /[,'’ ]/g), reading(text, ",", /[.'’ ]/g)]);
  meanings.delete(null);
  const [minor] = meanings;
  if (meanings.size === 1 && minor <= LARGEST) return minor;
  throw new Mistake(say("notAnAmount", { text: typed, example: toApi(1250 * 10 ** digits) }));
}
