// The translated phrases in console/words.html.

const phrases = document.getElementById("words").content;

export function say(name, facts = {}) {
  return phrases.getElementById(name).textContent.replace(/\{(\w+)\}/g, (_, fact) => facts[fact]);
}

// Keeps a name that runs right to left from rearranging the sentence around it.
export const isolated = (text) => `\u2068${text}\u2069`;

export const who = ({ seat, behind }) => say(behind ? "behind" : "seat", { seat });

// An error whose message is meant for the dealer.
export class Mistake extends Error {}
