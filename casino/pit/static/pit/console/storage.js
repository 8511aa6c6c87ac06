// The browser's storage, which outlives a reload. Nothing is cached, so every tab sees the same hand and outbox.

const PREFIX = "pitbook:";

// What the browser would not save, kept for as long as the page lives.
const unsaved = new Map();

function withLocalStorage(use, otherwise) {
  try {
    return use(localStorage);
  } catch {
    return otherwise;
  }
}

export function read(name) {
  return unsaved.has(name)
    ? unsaved.get(name)
    : withLocalStorage((store) => JSON.parse(store.getItem(PREFIX + name)), null);
}

export function write(name, value) {
  unsaved.set(name, value);
  withLocalStorage((store) => {
    store.setItem(PREFIX + name, JSON.stringify(value));
    unsaved.delete(name);
  });
  announceChange();
}

export function remove(name) {
  unsaved.delete(name);
  withLocalStorage((store) => store.removeItem(PREFIX + name));
  announceChange();
}

export function readAll(beginning) {
  const saved = withLocalStorage(Object.keys, []).filter((key) => key.startsWith(PREFIX));
  const names = new Set([...saved.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...names]
    .filter((name) => name.startsWith(beginning))
    .map(read)
    .filter(Boolean);
}

export const isFailing = () => unsaved.size > 0;

const listeners = [];
let announcing = false;

export const onChange = (listener) => listeners.push(listener);

// Several writes in one step are announced once, when the step is over.
export function announceChange() {
  if (announcing) return;
  announcing = true;
  queueMicrotask(() => {
    announcing = false;
    for (const listener of listeners) listener();
  });
}

addEventListener("storage", announceChange);
