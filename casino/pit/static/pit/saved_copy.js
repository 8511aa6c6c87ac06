// A copy of the console and its files, which console_worker.js serves while the server cannot be reached.
// Each copy is a cache named after its page's path. Browsers offer caches only over HTTPS and on localhost.

const page = document.documentElement;
const { user, idleSeconds, worker } = document.getElementById("console")?.dataset ?? {};
const PATH = location.pathname;
const FILES = `${PATH}/copy`;
const PAUSE_MS = 10_000;

const isCopy = page.dataset.copy === "unchecked";

// The copy lasts as long as the sign-in would. Like the sign-in's cookie, this one ends when the browser closes.
const COOKIE = "console_copy";

function signedInUser() {
  const [, id, idleMs, lastUse] = document.cookie.match(`(?:^|; )${COOKIE}=(\\d+):(\\d+):(\\d+)`) ?? [];
  return Date.now() - lastUse < idleMs ? { id, idleMs } : undefined;
}

function noteUse({ id, idleMs }) {
  document.cookie = `${COOKIE}=${id}:${idleMs}:${Date.now()}; path=/; samesite=strict`;
}

let lastTouch = -Infinity;
for (const kind of ["pointerdown", "keydown"]) {
  document.addEventListener(kind, noteTouch, true);
}

function noteTouch() {
  lastTouch = performance.now();
  const signedIn = signedInUser();
  if (signedIn) noteUse(signedIn);
}

async function dropCopies() {
  document.cookie = `${COOKIE}=; path=/; max-age=0`;
  if (isSecureContext) await Promise.all((await caches.keys()).map((name) => caches.delete(name)));
}

async function download(path) {
  const answer = await fetch(path, { cache: "no-cache", redirect: "error" });
  if (!answer.ok) throw new Error(`${path} answered ${answer.status}`);
  const headers = new Headers(answer.headers);
  headers.delete("Content-Length");
  return { text: await answer.text(), headers };
}

const LINKED = / (src|href)="(\/static\/[^"]+|\/console-words\.js)"/g;
const SERVER_TIME = /"now": \d+/;
const IMPORTED = /\b(?:from|import) ?\(?"(\.[^"]+\.js)"/g;

// The copy has its files at addresses of its own, so that it never mixes with a newer release's.
// The page goes in last, so that a copy is served only once it is whole.
async function save() {
  await caches.delete(PATH);
  const markup = await download(PATH);
  const cache = await caches.open(PATH);
  const seen = new Set();
  async function saveFile(path) {
    if (seen.has(path)) return;
    seen.add(path);
    const { text, headers } = await download(path);
    const imports = [...text.matchAll(IMPORTED)].map(([, name]) => new URL(name, location.origin + path).pathname);
    await Promise.all([cache.put(FILES + path, new Response(text, { headers })), ...imports.map(saveFile)]);
  }
  await Promise.all([...markup.text.matchAll(LINKED)].map(([, , path]) => saveFile(path)));
  // The copy takes this page's time, so that the console resumes from any later answer that it has stored.
  const [loadedAt] = document.getElementById("setup").textContent.match(SERVER_TIME);
  const text = markup.text
    .replace(SERVER_TIME, loadedAt)
    .replace("<html ", '<html data-copy="unchecked" ')
    .replace(LINKED, (_, attribute, path) => ` ${attribute}="${FILES}${path}"`);
  await cache.put(PATH, new Response(text, { headers: markup.headers }));
  await navigator.serviceWorker.register(worker, { scope: PATH.replace(/[^/]*$/, "") });
  await navigator.serviceWorker.ready;
  if (signedInUser()?.id === user) page.dataset.copy = "saved";
  else await caches.delete(PATH);
}

async function isOutdated() {
  const cache = await caches.open(PATH);
  for (const file of await cache.keys()) {
    const { pathname } = new URL(file.url);
    if (pathname === PATH) continue;
    const current = await fetch(pathname.slice(FILES.length), { cache: "no-cache" });
    if (current.status >= 500) throw new Error(`${pathname} answered ${current.status}`);
    if ((await current.text()) !== (await (await cache.match(file)).text())) return true;
  }
  return false;
}

async function reloadIfOutdated() {
  if (!(await isOutdated())) return;
  const isBusy = () => performance.now() - lastTouch < PAUSE_MS || document.querySelector("dialog[open], input:focus");
  while (isBusy()) await new Promise((resolve) => setTimeout(resolve, 1000));
  // With no copy to fall back on, the reload waits for a slow server.
  await caches.delete(PATH);
  location.reload();
}

let lastLink;

// The console reports its link: "up", "down" or "signedOut". What an outage cuts short is tried again after it.
export function noteLink(link) {
  if (link === lastLink || !isSecureContext) return;
  lastLink = link;
  if (link === "signedOut") dropCopies();
  if (link === "up" && page.dataset.copy !== "saved") (isCopy ? reloadIfOutdated() : save()).catch(console.warn);
}

if (isCopy) {
  // pit.css hides the page until here.
  if (signedInUser()?.id === user) page.dataset.copy = "in-use";
  else dropCopies().then(() => location.reload());
} else if (user) {
  noteUse({ id: user, idleMs: idleSeconds * 1000 });
}

// Every change of user passes through the sign-in page. Signing out drops the copies even with no connection.
const isSignInPage = "signInPage" in page.dataset;
if (isSignInPage) dropCopies();
document.addEventListener("submit", ({ target }) => {
  if (isSignInPage || target.getAttribute("action") === page.dataset.signOut) dropCopies();
});
