// Pitbook's pages use only what the oldest supported browsers have.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { parse } from "acorn";
import { cssFeatures } from "./css.js";
import { htmlFeatures } from "./html.js";
import { scriptFeatures } from "./javascript.js";
import { feature, lacking, OLDEST } from "./support.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

// Features that some supported browser lacks, each with the reason why nothing depends on it there.
const HARMLESS = {
  "api.Window.beforeunload_event": "It only adds a warning where the browser has one.",
  "css.properties.cursor.default": "A tablet has no pointer.",
  "css.properties.cursor.pointer": "A tablet has no pointer.",
  "css.properties.cursor.progress": "A tablet has no pointer.",
  "css.selectors.-moz-progress-bar": "It is for Firefox, in a rule of its own.",
  "html.elements.link.rel.icon": "The tab goes without an icon.",
  "html.elements.meta.name.viewport": "Only a desktop ignores it.",
  "html.global_attributes.autocapitalize": "Only a desktop ignores it.",
};

function sources(ending) {
  const names = ["casino", "reports", "tables"].flatMap((app) =>
    readdirSync(join(ROOT, app), { recursive: true }).map((name) => join(ROOT, app, name)),
  );
  const found = names.filter((name) => ending.test(name));
  assert.notEqual(found.length, 0);
  return Object.fromEntries(found.map((name) => [name, readFileSync(name, "utf8")]));
}

const each = (files, read) => Object.fromEntries(Object.entries(files).map(([name, text]) => [name, read(text)]));

const tooNew = (uses) => uses.filter((use) => lacking(use.path, use).length && !(use.path in HARMLESS));

function assertSupported(usesByFile) {
  const faults = Object.entries(usesByFile).flatMap(([name, uses]) =>
    tooNew(uses).map((use) => `${relative(ROOT, name)}:${use.line}: ${use.path} is not in ${lacking(use.path, use).join(", ")}`),
  );
  assert.ok(!faults.length, `\n${faults.join("\n")}`);
}

test("the style sheets", () => assertSupported(each(sources(/\.css$/), cssFeatures)));

test("the markup", () => assertSupported(each(sources(/\.(html|svg)$|casino\/pit\/.*\.py$/), htmlFeatures)));

test("the scripts", () => assertSupported(scriptFeatures(sources(/\.js$/))));

test("the scripts' syntax is ES2022, and the notice to old browsers is ES5", () => {
  for (const [name, text] of Object.entries(sources(/\.js$/))) {
    const options = name.endsWith("old_browser.js") ? { ecmaVersion: 5 } : { ecmaVersion: 2022, sourceType: "module" };
    assert.doesNotThrow(() => parse(text, options), name);
  }
});

test("the notice to old browsers tests for a feature that came with the oldest supported ones", () => {
  const [, name] = Object.values(sources(/old_browser\.js$/))[0].match(/"(\w+)" in String\.prototype/);
  const { support } = feature(`javascript.builtins.String.${name}`);
  for (const [browser, oldest] of Object.entries(OLDEST)) assert.equal(support[browser].version_added, oldest);
});

test("the check finds what is too new", () => {
  const names = (uses) => tooNew(uses).map(({ path }) => path.split(".").at(-1));
  const css = `:root { --ink: light-dark(#000, #fff); }
    p:popover-open { field-sizing: content; text-wrap: balance; height: 2rlh; width: 2cap; & b { user-select: none; } }
    @starting-style { p::after { content: "x" / ""; color: rgb(from red r g b); } }`;
  assert.deepEqual(new Set(names(cssFeatures(css))), new Set([
    "light-dark", "popover-open", "field-sizing", "content", "text-wrap", "balance", "cap", "nesting", "user-select",
    "starting-style", "alt_text", "relative_syntax",
  ]));
  const html = '<search><details name="a" {% if x %}popover{% endif %}></details></search>';
  assert.deepEqual(names(htmlFeatures(html)), ["search", "name", "popover"]);
  const script = `export function f(untyped) {
    Object.groupBy([], f); AbortSignal.any([]); new Set().union(untyped); new Map().keys().map(f);
    untyped.checkVisibility(); requestIdleCallback(f); addEventListener("scrollend", f); [].at(0);
  }`;
  assert.deepEqual(names(scriptFeatures({ "/sample.js": script })["/sample.js"]), [
    "groupBy", "any_static", "union", "map", "checkVisibility", "requestIdleCallback", "scrollend_event",
  ]);
});
