// A service worker. When the server has gone or hangs, it gives the copy that the page has kept.

const PATIENCE_SECONDS = 3;
// Having waited in vain for the page, it does not wait again for each of the page's files.
const GIVEN_UP_SECONDS = 10;

let failedAt = 0;

addEventListener("install", () => skipWaiting());
addEventListener("fetch", (event) => {
  const { url, destination } = event.request;
  // The page's own fetches have no destination. They renew the copy, so they must not get it.
  if (destination && /^(\?|static\/)/.test(url.slice(registration.scope.length)))
    event.respondWith(respond(event.request));
});

async function respond(request) {
  const copy = await caches.match(request, { cacheName: "bestk" });
  if (!copy) return fetch(request);
  if (request.mode !== "navigate" && Date.now() < failedAt + GIVEN_UP_SECONDS * 1000) return copy;
  const patience = new Promise((end) => setTimeout(end, PATIENCE_SECONDS * 1000));
  const fresh = await Promise.race([fetch(request).catch(() => {}), patience]);
  failedAt = fresh?.status < 500 ? 0 : Date.now();
  return failedAt ? copy : fresh;
}
