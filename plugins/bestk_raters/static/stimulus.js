// One stimulus: its text, its image or clip, and whether the rater can have seen or heard it.

import { Clip } from "./clip.js";
import { enlarger } from "./enlarge.js";
import { $, lines, make, study, word } from "./page.js";

// Media is called a fault, until it does come, once nothing has arrived for this long.
const STALLED_SECONDS = 15;
// A browser has six connections to a server, and the page's own calls need some of them.
const FETCHED_AT_ONCE = 2;
// Chrome keeps a long clip's connection open, unless it was asked only for the clip's start.
const MOST_KEPT_OPEN = 3;

// Of any media on the page, since on a slow line each waits for the others.
let lastArrival = 0;
for (const name of ["progress", "load"]) {
  $("panels").addEventListener(name, () => (lastArrival = performance.now()), { capture: true });
}

// Starts to load as many as there is room for, in the order given.
export function fetchInTurn(stimuli) {
  const room = FETCHED_AT_ONCE - stimuli.filter((each) => each.isFetching).length;
  const queue = stimuli.filter((each) => each.isQueued);
  const isCrowded = stimuli.filter((each) => each.isPartial).length >= MOST_KEPT_OPEN;
  for (const each of queue.slice(0, Math.max(0, room))) each.fetch(isCrowded ? "metadata" : "auto");
}

export class Stimulus {
  // "loading", "fault", "unplayed" or "ready"
  state = "ready";
  player = null;
  isQueued = false;
  wasPlayed = false;
  #media = null;
  #clip = null;
  #hasFailed = false;
  #watch;

  // `name` is a letter or the word for the reference, and empty for a stimulus on its own.
  constructor(shown, name, onChange) {
    Object.assign(this, { shown, name, onChange });
    const retry = make("button", { type: "button" }, word("try_again"));
    retry.addEventListener("click", () => this.retry());
    this.fault = make(
      "p",
      { class: "banner warn", role: "alert", hidden: "" },
      word("media_fault"),
      " ",
      retry,
    );
    this.frame = shown.media && make("div", { class: "media" });
    // A browser that translates the page must leave what is rated alone.
    const text = shown.text && lines(shown.text, { class: "words", translate: "no" });
    if (text && !name) text.id = "text";
    this.element = make("div", { class: "stimulus" }, this.frame, this.fault, text);
    if (shown.media) this.#prepare();
  }

  get isPlaying() {
    return Boolean(this.player && !this.player.paused);
  }

  get isMissing() {
    return this.state === "loading" || this.state === "fault";
  }

  get isPartial() {
    return Boolean(this.#clip?.isPartial);
  }

  get isFetching() {
    if (!this.isMissing || this.isQueued || this.#hasFailed) return false;
    // A player that has just been told to load has yet to choose its source.
    const isStarting = this.player && this.player.networkState === this.player.NETWORK_NO_SOURCE;
    return isStarting || (this.#clip?.isFetching ?? true);
  }

  toggle() {
    if (this.isPlaying) this.player.pause();
    else this.player?.play().catch(() => {}); // The error event tells.
  }

  fetch(preload = "auto") {
    this.isQueued = false;
    lastArrival = performance.now();
    if (!this.player) return void (this.#media.src = this.#address);
    this.player.preload = preload;
    if (this.player.paused && !this.player.readyState) this.player.load();
  }

  retry() {
    if (this.state !== "fault") return;
    if (this.fault.contains(document.activeElement)) $("question").focus({ preventScroll: true });
    this.#prepare();
    this.fetch();
    this.onChange();
  }

  // A clip keeps its connection until it is emptied.
  release() {
    clearInterval(this.#watch);
    this.#media?.removeAttribute("src");
    this.player?.load();
    this.#media = null;
  }

  // A proxy may serve the study from a folder.
  get #address() {
    return `.${this.shown.media}`;
  }

  #prepare() {
    this.release();
    const { kind } = this.shown;
    const label = `${word(kind)} ${this.name}`.trim();
    const media = (this.#media = make(kind === "image" ? "img" : kind));
    const review = () => {
      if (media !== this.#media) return;
      this.#set(this.#assess());
      this.onChange();
    };
    media.addEventListener("error", () => {
      this.#hasFailed ||= media === this.#media;
      review();
    });
    if (kind === "image") {
      media.alt = label;
      media.addEventListener("load", review);
      this.frame.replaceChildren(media, enlarger(media));
    } else {
      const settings = { controls: true, preload: "none", playsInline: true, src: this.#address };
      this.player = Object.assign(media, settings);
      media.setAttribute("aria-label", label);
      media.setAttribute("controlslist", "nodownload noplaybackrate");
      media.addEventListener("play", () => this.isQueued && this.fetch());
      // However long ago the download ended, the wait for more begins now.
      media.addEventListener("waiting", () => this.isMissing || (lastArrival = performance.now()));
      this.#clip = new Clip(media, review);
      this.frame.replaceChildren(media);
    }
    this.#watch = setInterval(review, 1000);
    this.#hasFailed = false;
    this.isQueued = true;
    this.#set("loading");
  }

  #assess() {
    const clip = this.#clip;
    this.#hasFailed ||= Boolean(clip?.isBlank);
    if (this.#hasFailed) return "fault";
    this.wasPlayed ||= Boolean(clip?.wasPlayed);
    if (clip ? clip.isLoaded : !this.isQueued && this.#media.complete)
      return clip && study.play_to_end && !this.wasPlayed ? "unplayed" : "ready";
    const isStalled = performance.now() - lastArrival > STALLED_SECONDS * 1000;
    return isStalled && (this.isFetching || this.isPlaying) ? "fault" : "loading";
  }

  #set(state) {
    this.state = state;
    this.fault.hidden = state !== "fault";
  }
}
