// A rater's side of the HTTP API, and what their browser remembers of the study.

import { call, callOnce } from "./connection.js";
import { study } from "./page.js";

// Browsers can forbid storage. The page then works as well, but forgets on a reload.
const remembered = new Map();
const storage = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(name)) ?? remembered.get(name);
    } catch {
      return remembered.get(name);
    }
  },
  set(name, value) {
    remembered.set(name, value);
    try {
      localStorage.setItem(name, JSON.stringify(value));
    } catch {
      // It is in `remembered`.
    }
  },
};

export class Session {
  #token;

  constructor(query, onState) {
    // A panel's placeholder that was never filled in says nothing. The server refuses it as an ID.
    const filled = (name) => (query.get(name) ?? "").trim().replace(/^\{\{.*\}\}$/, "");
    this.key = query.get("key");
    this.fromPanel = Boolean(filled(study.id_parameter));
    this.rater = filled(study.id_parameter) || guestId();
    this.parameters = Object.fromEntries(study.record.filter(filled).map((n) => [n, filled(n)]));
    this.onState = onState;
  }

  // One of: consent, declined, practised, draft, unsent, ending, comment, comment_draft.
  recall(what) {
    return storage.get(this.#named(what));
  }

  remember(what, value) {
    storage.set(this.#named(what), value);
  }

  // What the server says of this rater now. It stores nothing, and is tried only once.
  async look() {
    const query = new URLSearchParams(location.search);
    if (!this.fromPanel && !query.get(study.id_parameter))
      query.set(study.id_parameter, this.rater);
    const now = await callOnce(`api/study?${query}`);
    if (now?.id === study.id) {
      const { known, under_way, full, refused, no_consent } = now;
      Object.assign(study, { known, under_way, full, refused, no_consent });
    }
    return now?.id === study.id;
  }

  // Returns whether the rater has yet to get their first task.
  async open() {
    const { key, rater, parameters } = this;
    const { data } = await this.#call("POST", "api/sessions", {
      key,
      rater,
      parameters,
      study: study.id,
    });
    this.#token = data.token;
    const unsent = this.recall("unsent");
    if (unsent?.token === this.#token) await this.answer(unsent.task, unsent.body);
    return data.fresh;
  }

  // Ends the session of someone who has one.
  async decline() {
    return (await this.#call("POST", "api/declines", { key: this.key, rater: this.rater })).data;
  }

  next() {
    return this.#call("POST", "api/tasks");
  }

  async answer(task, body) {
    this.remember("unsent", { token: this.#token, task, body });
    try {
      await this.#call("PUT", `api/tasks/${task}`, body);
    } finally {
      this.remember("unsent", null);
    }
  }

  skip(task, isMediaMissing) {
    return this.#call("DELETE", `api/tasks/${task}${isMediaMissing ? "?reason=media" : ""}`);
  }

  async comment(text) {
    if (!this.#token) await this.open();
    await this.#call("PUT", "api/comment", { text });
  }

  #call(method, path, body) {
    return call(method, path, { body, token: this.#token, onState: this.onState });
  }

  #named(what) {
    return JSON.stringify(["bestk", study.id, this.rater, what]);
  }
}

function guestId() {
  if (!storage.get("bestk-guest")) {
    const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
    storage.set(
      "bestk-guest",
      `guest-${bytes.map((b) => b.toString(16).padStart(2, "0")).join("")}`,
    );
  }
  return storage.get("bestk-guest");
}

// Stands in for a session, and only ever reads.
export class Preview {
  static LENGTH = 5;
  #memory = {};
  #done = 0;
  #shown = null;
  rater = "–";

  constructor(query, onState) {
    this.path = `api/preview?${new URLSearchParams({ key: query.get("key") })}`;
    this.onState = onState;
  }

  recall(what) {
    return this.#memory[what];
  }

  remember(what, value) {
    this.#memory[what] = value;
  }

  async look() {
    return false;
  }

  async open() {
    return true;
  }

  async next() {
    const ending = { outcome: "preview_over", comment: Boolean(study.comment) };
    if (this.#done === Preview.LENGTH) return { status: 410, data: ending };
    this.#shown ??= (await call("GET", this.path, { onState: this.onState })).data;
    return { status: 200, data: { ...this.#shown, done: this.#done, most: Preview.LENGTH } };
  }

  async answer() {
    this.#done += 1;
    this.#shown = null;
  }

  skip() {
    return this.answer();
  }

  async comment() {}
}
