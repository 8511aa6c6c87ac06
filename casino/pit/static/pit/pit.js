// What every page shares. The pages work without it, except that they do not refresh themselves.
"use strict";

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) window.print();
  if (event.target.closest("[data-switch-theme]")) switchTheme();
  if (event.target.closest("[data-tick-findings]")) tickFindings();
  const menu = document.querySelector("details.menu[open]");
  if (menu && !menu.contains(event.target)) menu.open = false;
});

// Alerts and months are left out: each deserves a note of its own.
function tickFindings() {
  for (const box of document.querySelectorAll('[name="items"][value^="F"]')) box.checked = true;
}

function switchTheme() {
  const page = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = page.dataset.theme === "dark" || (page.dataset.theme !== "light" && systemIsDark);
  page.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `theme=${page.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

// A double tap sends a form once. It can be sent again after a while, in case the first got lost.
let lastSent = -Infinity;
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-once]")) return;
  if (performance.now() - lastSent < 5000) event.preventDefault();
  else lastSent = performance.now();
});
window.addEventListener("pageshow", () => (lastSent = -Infinity));

// A form whose answer can take long says that it is working. A second press would lose the answer to the first.
document.addEventListener("submit", (event) => {
  const working = event.target.querySelector("#working");
  if (!working) return;
  if (!working.hidden) event.preventDefault();
  else working.hidden = Boolean(event.submitter?.matches("[data-download]"));
});
window.addEventListener("pageshow", () => document.getElementById("working")?.setAttribute("hidden", ""));

// A refresh must not move a button from under a finger, nor take the keyboard's place away.
let lastTouch = -Infinity;
for (const kind of ["pointerdown", "keydown"]) {
  document.addEventListener(kind, () => (lastTouch = performance.now()), true);
}

const FOCUSABLE = "#live :is(a, button, summary)";
let kept = null;

// Nobody attends a public display, so nothing holds its refresh back.
function isInUse() {
  if (document.body.matches(".display")) return false;
  return performance.now() - lastTouch < 1500 || !getSelection().isCollapsed;
}

// A Wi-Fi portal answers 200 too. Swapping its page in would remove the element that asks for the next refresh.
const isOurs = (xhr) => xhr.status === 200 && xhr.responseText.includes('<div id="live"');

let lastRefresh = performance.now();

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "live") return;
  detail.shouldSwap = isOurs(detail.xhr) && !isInUse();
  if (detail.shouldSwap) lastRefresh = performance.now();
  document.getElementById("paused").hidden = !isInUse() || performance.now() - lastRefresh < 6000;
  const focused = document.activeElement.matches(FOCUSABLE) ? document.activeElement : null;
  kept = {
    open: [...document.querySelectorAll("#live details[open][id]")].map((details) => details.id),
    focused: focused && (focused.getAttribute("href") ?? focused.textContent),
  };
});

document.addEventListener("htmx:afterSwap", () => {
  if (!kept) return;
  for (const id of kept.open) document.getElementById(id)?.setAttribute("open", "");
  const same = (element) => (element.getAttribute("href") ?? element.textContent) === kept.focused;
  [...document.querySelectorAll(FOCUSABLE)].find(same)?.focus({ preventScroll: true });
  kept = null;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.elt.id === "live") document.getElementById("stale").hidden = isOurs(detail.xhr);
});

// The address follows a search as it is typed, so that Back and Reload find the same rows.
document.addEventListener("input", ({ target }) => {
  if (!target.closest("[data-search-as-typed]")) return;
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
});

// A running total for a count of chips. The server adds them up again.
function addUpSet(output) {
  const fields = output.parentElement.previousElementSibling;
  const digits = Number(output.dataset.digits);
  let total = 0n;
  for (const input of fields.querySelectorAll('[data-chip]:not([data-chip=""])')) {
    const howMany = input.value.replace(/[\s,]/g, "");
    if (/^\d+$/.test(howMany)) total += BigInt(howMany) * BigInt(input.dataset.chip);
  }
  const unit = 10n ** BigInt(digits);
  const decimals = digits ? "." + String(total % unit).padStart(digits, "0") : "";
  const others = fields.querySelector('[name$="other_count"]').value ? " + …" : "";
  output.value = (total / unit).toLocaleString("en") + decimals + others;
}

const addUpChips = () => document.querySelectorAll("[data-chip-total]").forEach(addUpSet);

document.addEventListener("input", addUpChips);
addUpChips();

// The rules form shows the limits and payouts of only those side bets that are ticked, or that hold a mistake.
function showTickedSideBets() {
  for (const input of document.querySelectorAll("[data-side-bet]:not([aria-invalid])")) {
    input.closest(".field").hidden = !input.form.querySelector(`[name=side_bets][value=${input.dataset.sideBet}]`).checked;
  }
}

document.addEventListener("change", showTickedSideBets);
showTickedSideBets();
