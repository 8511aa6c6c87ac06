// What the oldest supported browsers have, according to MDN.

import { createRequire } from "node:module";

export const data = createRequire(import.meta.url)("@mdn/browser-compat-data");

export const OLDEST = { safari: "16.4", safari_ios: "16.4", chrome: "111", chrome_android: "111" };

// A feature is named by its path in the data, such as "css.types.color.light-dark".
export function feature(path) {
  return path.split(".").reduce((node, key) => (node && Object.hasOwn(node, key) ? node[key] : undefined), data)?.__compat;
}

export const firstKnown = (...paths) => paths.find(feature);

// The paths of all features below this one.
export function* below(path) {
  const node = path.split(".").reduce((parent, key) => parent[key], data);
  for (const key of Object.keys(node).filter((each) => each !== "__compat")) {
    yield `${path}.${key}`;
    yield* below(`${path}.${key}`);
  }
}

const reached = (version, oldest) =>
  typeof version === "string" && version.replace("≤", "").localeCompare(oldest, "en", { numeric: true }) <= 0;

// The browsers that lack a feature. One that has it in part, as most have at first, counts as having it.
export function lacking(path, { prefixes = [] } = {}) {
  const works = (entry, oldest) =>
    reached(entry.version_added, oldest) &&
    !reached(entry.version_removed, oldest) &&
    !entry.flags &&
    !entry.alternative_name &&
    (!entry.prefix || prefixes.includes(entry.prefix));
  const { support } = feature(path);
  return Object.entries(OLDEST)
    .filter(([browser, oldest]) => ![support[browser] ?? []].flat().some((entry) => works(entry, oldest)))
    .map(([browser]) => browser);
}

// Where a name may stand for several features, the one that most browsers have.
export const likeliest = (paths) => paths.toSorted((a, b) => lacking(a).length - lacking(b).length)[0];
