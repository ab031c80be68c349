// Calls to the server. Every call is safe to repeat, so each is tried until it is through.

import { sleep } from "./page.js";

const SLOW_SECONDS = 3;
const TIMEOUT_SECONDS = 20;

export class Refusal extends Error {
  // `refused` is why a rater's ID is not let in, if that is the cause.
  constructor(status, { error, refused }) {
    super(error);
    Object.assign(this, { status, refused });
  }
}

// `onState` is told "up", "slow" or "down".
export async function call(method, path, { body, token, onState }) {
  for (let pause = 0.25; ; pause = Math.min(2 * pause, 4)) {
    const slow = pause === 0.25 && setTimeout(onState, SLOW_SECONDS * 1000, "slow");
    const reply = await send(method, path, body, token).catch(() => null);
    clearTimeout(slow);
    onState(reply ? "up" : "down");
    if (reply?.status >= 400 && reply.status !== 410) throw new Refusal(reply.status, reply.data);
    if (reply) return reply;
    await sleep(pause * (0.5 + Math.random()));
  }
}

// The body of a GET, or nothing if it fails.
export async function callOnce(path) {
  const reply = await send("GET", path).catch(() => null);
  return reply?.status === 200 ? reply.data : null;
}

async function send(method, path, body, token) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(path, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        "Content-Type": "application/json",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      signal: timeout.signal,
    });
    const { status, headers } = response;
    if (status >= 500 || status === 408 || status === 429) return null;
    // A proxy's own error page is no JSON, and so leads to another try.
    return {
      status,
      data: status === 204 ? { wait: headers.get("Bestk-Wait") } : await response.json(),
    };
  } finally {
    clearTimeout(timer);
  }
}

// Lets the page be reloaded when the server has gone. Browsers allow it on HTTPS and on loopback.
export async function keepCopy() {
  const files = performance.getEntriesByType("resource").map(({ name }) => name);
  try {
    await navigator.serviceWorker.register("offline.js");
    await (
      await caches.open("bestk")
    ).addAll([location.href, ...new Set(files.filter((name) => name.includes("/static/")))]);
  } catch {
    // The page then needs its server to reload, as any other does.
  }
}
