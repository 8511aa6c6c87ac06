// The page on which a dealer takes a table, or leaves one.

import { newKey, post, succeeded } from "./api.js";
import { byId, el, show } from "./dom.js";
import { readAll } from "./storage.js";
import { _, isolated } from "./words.js";

const tables = byId("tables");

const consoleUrl = (code) => `${tables.dataset.console}/${encodeURIComponent(code)}`;

// Only a table's own console sends its outbox, so point to any that has one.
function unsentNotices() {
  const codes = readAll("outbox:").map((entry) => entry.table);
  return [...new Set(codes)].map((code) => {
    const text = _("This device holds records for %(table)s that are not in the books yet: %(count)s.", {
      table: isolated(code),
      count: codes.filter((each) => each === code).length,
    });
    return el("p", { class: "notice warn" }, text, " ", el("a", { href: consoleUrl(code) }, _("Open the console")));
  });
}

tables.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-take], [data-release]");
  if (!button) return;
  const { take, release } = button.dataset;
  button.disabled = true;
  const path = take ? "dealer" : "dealer/release";
  const answer = await post(take ?? release, path, {}, { key: newKey(), csrf: tables.dataset.csrf });
  if (succeeded(answer) && take) return location.assign(consoleUrl(take));
  if (succeeded(answer) || answer.status === 401) return location.reload();
  button.disabled = false;
  show(
    byId("trouble"),
    el("p", { class: "notice bad" }, answer.body.detail ?? _("The server did not answer. Try again.")),
    unsentNotices(),
  );
});

show(byId("trouble"), unsentNotices());
