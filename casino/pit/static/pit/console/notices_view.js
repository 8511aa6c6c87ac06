// What the dealer must know: the connection, what is unsent or refused, warnings, and what waits at the table.

import { actionButton, byId, classes, el, show } from "./dom.js";
import { face } from "./drawing.js";
import { short } from "./money.js";
import * as outbox from "./outbox.js";
import { session } from "./session.js";
import { titleOf } from "./settlement.js";
import { isFailing } from "./storage.js";
import { isolated, say } from "./words.js";

const OVERRIDABLE = ["outside_limits", "shoe_finished"];

const notice = (kind, text, ...buttons) => el("div", { class: classes("notice", kind) }, el("p", {}, text), buttons);

const button = (action, phrase, value) => actionButton(action, value, {}, say(phrase));

const link = (href, text) => el("a", { class: "button", href }, text);

function handInWords({ player, banker, bets }, terms) {
  const cards = say("handDetail", { player: player.map(face).join(" "), banker: banker.map(face).join(" ") });
  const stakes = bets.map(({ seat, on, amount }) => ({ seat, wager: titleOf(terms, on), amount: short(amount) }));
  return [cards, ...stakes.map((stake) => say("betDetail", stake))].join(" ");
}

function problemNotice({ key, label, hand, refusal, trouble, keyedBy }, table) {
  const details = [
    hand && handInWords(hand, table.terms),
    keyedBy.id !== session.user.id && say("keyedBy", { name: isolated(keyedBy.name) }),
  ];
  const text = [
    el("strong", {}, say(refusal ? "refused" : "held", { what: label })),
    ` ${refusal?.detail ?? trouble} `,
    el("span", { class: "details" }, details.filter(Boolean).join(" ")),
  ];
  const numberTaken = refusal?.code === "hand_exists" && hand.shoe === table.shoe?.number;
  return notice(
    "bad refused",
    text,
    OVERRIDABLE.includes(refusal?.code) && session.user.is_pit_boss && button("sendWithReason", "withReason", key),
    numberTaken ? button("sendAsNext", "sendAsNext", key) : refusal && button("sendAgain", "sendAgain", key),
    refusal && hand && !numberTaken && button("correct", "correct", key),
    button("discard", "discard", key),
  );
}

function dealerNotice() {
  if (!session.open) return notice("warn", say("tableClosed"));
  if (session.mayDeal) return null;
  const text = session.dealer ? say("dealtBy", { dealer: isolated(session.dealer) }) : say("unattended");
  return notice("warn", text, actionButton("takeTable", null, { class: "primary" }, say("takeTable")));
}

function showLink(waiting, refused) {
  const parts = [
    session.link !== "up" && say(session.link === "down" ? "offline" : "signedOut"),
    waiting.length && say("unsent", { count: waiting.length }),
    refused.length && say("refusedCount", { count: refused.length }),
  ].filter(Boolean);
  const kind = refused.length ? "bad" : session.link !== "up" ? "warn" : !waiting.length && "good";
  show(byId("link"), el("span", { class: classes("tag", kind) }, parts.join(" · ") || say("allSent")));
}

export function showNotices({ table }) {
  const [waiting, refused] = [outbox.waiting(), outbox.refused()];
  const troubled = waiting.filter((entry) => entry.trouble);
  const heldUp = troubled.length || (session.link !== "up" && waiting.length);
  showLink(waiting, refused);
  show(
    byId("notices"),
    isFailing() && notice("bad", say("cannotStore")),
    session.link === "signedOut" && notice("warn", say("signInAgain"), link(location.pathname, say("signIn"))),
    dealerNotice(),
    session.messages.map((message) => notice(null, message, button("dismiss", "dismiss"))),
    [...refused, ...troubled].map((entry) => problemNotice(entry, table)),
    heldUp && notice("warn", say("stillUnsent", { list: waiting.map((entry) => entry.label).join("; ") })),
    table.warnings.map((warning) => notice("warn", warning.message)),
    session.mayDeal && session.errands.map(({ text, url, button }) => notice(null, text, link(url, button))),
  );
}
