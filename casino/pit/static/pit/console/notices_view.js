// What the dealer must know: the connection, what is unsent or held, warnings, and what waits at the table.

import { actionButton, byId, classes, el, show } from "./dom.js";
import * as outbox from "./outbox.js";
import { unread } from "./outcomes.js";
import { session } from "./session.js";
import { isFailing } from "./storage.js";
import { isolated, say } from "./words.js";

const notice = (kind, text, ...buttons) => el("div", { class: classes("notice", kind) }, el("p", {}, text), buttons);

const button = (action, phrase, value) => actionButton(action, value, {}, say(phrase));

const link = (href, text) => el("a", { class: "button", href }, text);

// For an entry that is still on this device, and is not simply waiting for the connection.
function problemNotice(entry) {
  const { key, label, refusal, trouble, keyedBy } = entry;
  const by = keyedBy.id !== session.user.id && say("keyedBy", { name: isolated(keyedBy.name) });
  const text = [
    el("strong", {}, say("notSent", { what: label })),
    ` ${trouble ?? refusal.detail} `,
    by && el("span", { class: "details" }, by),
  ];
  return notice("bad refused", text, button("discard", "discard", key));
}

function heldNotice({ label, detail, discarded, url }) {
  const text = [el("strong", {}, say(discarded ? "discarded" : "held", { what: label })), ` ${detail}`];
  return notice("warn", text, url && link(url, say("book")));
}

function dealerNotice({ seatsHidden }) {
  if (!session.open) return notice("warn", say("tableClosed"));
  if (session.mayDeal) return null;
  const text = session.dealer ? say("dealtBy", { dealer: isolated(session.dealer) }) : say("unattended");
  const take = actionButton("takeTable", null, { class: "primary" }, say("takeTable"));
  return notice("warn", seatsHidden ? `${text} ${say("seatsHidden")}` : text, take);
}

function showLink(unsent, held) {
  const parts = [
    session.link !== "up" && say(session.link === "down" ? "offline" : "signedOut"),
    unsent.length && say("unsent", { count: unsent.length }),
    held.length && say("heldCount", { count: held.length }),
  ].filter(Boolean);
  const kind = held.length || session.link !== "up" ? "warn" : !unsent.length && "good";
  show(byId("link"), el("span", { class: classes("tag", kind) }, parts.join(" · ") || say("allSent")));
}

export function showNotices({ table }) {
  const unsent = outbox.entries();
  const heldUp = unsent.some((entry) => entry.trouble) || (session.link !== "up" && unsent.length);
  const problems = unsent.filter((entry) => (entry.trouble || (heldUp && entry.refusal)) && !outbox.isDiscarded(entry));
  showLink(unsent, table.held);
  show(
    byId("notices"),
    session.keyMistake && notice("bad", session.keyMistake.text),
    isFailing() && notice("bad", say("cannotStore")),
    session.link === "signedOut" && notice("warn", say("signInAgain"), link(location.pathname, say("signIn"))),
    dealerNotice(table),
    session.messages.map((message) => notice(null, message, button("dismiss", "dismiss"))),
    problems.map(problemNotice),
    table.held.map(heldNotice),
    heldUp && notice("warn", say("stillUnsent", { list: unsent.map((entry) => entry.label).join("; ") })),
    table.warnings.map((warning) => notice("warn", warning.message)),
    session.mayDeal && session.errands.map(({ text, url, button }) => notice(null, text, link(url, button))),
    // What is settled comes last, so that it cannot push what still waits out of sight.
    [...unread()].reverse().map(({ id, text }) => notice(null, text, button("markRead", "dismiss", id))),
  );
}
