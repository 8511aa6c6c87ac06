// The console's service worker. It asks the server first, and falls back on the copy that saved_copy.js made.
"use strict";

const TIMEOUT_MS = 3000;
const COPIED_FILE = /\/copy\/(static\/|console-words\.js$)/;

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.method !== "GET") return;
  if (request.mode === "navigate") event.respondWith(pageOrCopy(request, pathname));
  else if (pathname.startsWith("/static/")) event.respondWith(currentFile(request));
  else if (COPIED_FILE.test(pathname)) event.respondWith(caches.match(pathname));
});

async function pageOrCopy(request, pathname) {
  const asked = fetch(request);
  const copy = await caches.match(pathname);
  if (!copy) return asked;
  const answered = asked.then(
    async (answer) => {
      if (answer.status >= 500) return copy;
      // A redirect to the sign-in page, or a refusal: this person may no longer see the console.
      if (!answer.ok) await caches.delete(pathname);
      return answer;
    },
    () => copy,
  );
  return Promise.race([answered, new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS, copy))]);
}

// The browser would keep a script for a minute, and so could run old code in an upgraded page.
async function currentFile(request) {
  const answer = await fetch(request, { cache: "no-cache" });
  const headers = new Headers(answer.headers);
  headers.set("Cache-Control", "no-cache");
  return new Response(answer.body, { status: answer.status, headers });
}
