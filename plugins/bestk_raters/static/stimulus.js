// One stimulus: its text, its image or clip, and whether the rater can have seen or heard it.

import { $, make, study, word } from "./page.js";

// Media is called a fault, until it does come, once nothing has arrived for this long.
const STALLED_SECONDS = 15;
// Browsers report a little less than was played.
const PLAYED_SHARE = 0.95;

// Of any media on the page, since on a slow line each waits for the others.
let lastArrival = 0;
for (const name of ["progress", "load"]) {
  $("panels").addEventListener(name, () => (lastArrival = performance.now()), { capture: true });
}

export class Stimulus {
  // "loading", "fault", "unplayed" or "ready"
  state = "ready";
  player = null;
  #media = null;
  #stalled;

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
    const text =
      shown.text && make("p", { class: "words", dir: "auto", translate: "no" }, shown.text);
    if (text && !name) text.id = "text";
    this.element = make("div", { class: "stimulus" }, this.frame, this.fault, text);
    if (shown.media) this.#load();
  }

  get isPlaying() {
    return Boolean(this.player && !this.player.paused);
  }

  get isMissing() {
    return this.state === "loading" || this.state === "fault";
  }

  toggle() {
    if (this.isPlaying) this.player.pause();
    else this.player?.play().catch(() => {}); // The error event tells.
  }

  retry() {
    if (this.state !== "fault") return;
    if (this.fault.contains(document.activeElement)) $("question").focus({ preventScroll: true });
    this.#load();
    this.onChange();
  }

  // A clip keeps its connection until it is emptied, and a browser has only six.
  release() {
    clearInterval(this.#stalled);
    this.#media?.removeAttribute("src");
    this.player?.load();
    this.#media = null;
  }

  #load() {
    this.release();
    const { kind } = this.shown;
    const label = `${word(kind)} ${this.name}`.trim();
    const media = (this.#media = make(kind === "image" ? "img" : kind));
    const become = (state) => {
      if (media !== this.#media) return;
      this.#set(state);
      this.onChange();
    };
    media.addEventListener("error", () => become("fault"));
    if (kind === "image") {
      media.alt = label;
      media.addEventListener("load", () => become("ready"));
      this.frame.replaceChildren(media, enlarger(media));
    } else {
      this.player = Object.assign(media, { controls: true, preload: "auto", playsInline: true });
      media.setAttribute("aria-label", label);
      media.setAttribute("controlslist", "nodownload noplaybackrate");
      watch(media, become);
      this.frame.replaceChildren(media);
    }
    // An iPhone loads no clip until it is played, and is idle meanwhile.
    const isIdle = () => this.player?.paused && media.networkState === media.NETWORK_IDLE;
    const isStalled = () => performance.now() - lastArrival > STALLED_SECONDS * 1000;
    lastArrival = performance.now();
    this.#stalled = setInterval(() => {
      if (this.state === "loading" && !isIdle() && isStalled()) become("fault");
    }, 1000);
    this.#set("loading");
    media.src = `.${this.shown.media}`; // A proxy may serve the study from a folder.
  }

  #set(state) {
    this.state = state;
    this.fault.hidden = state !== "fault";
  }
}

function watch(clip, become) {
  // A browser that lacks a video's codec plays its sound, and reports no error.
  const isBlank = () => clip.videoWidth === 0;
  clip.addEventListener("loadeddata", () => {
    become(isBlank() ? "fault" : study.play_to_end ? "unplayed" : "ready");
  });
  clip.addEventListener("ended", () => !isBlank() && wasPlayed(clip) && become("ready"));
  clip.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio, video"))
      if (other !== clip) other.pause();
  });
}

// Seeking to the end is not playing to it.
function wasPlayed({ played, duration }) {
  let seconds = 0;
  for (let i = 0; i < played.length; i++) seconds += played.end(i) - played.start(i);
  return seconds >= PLAYED_SHARE * duration - 0.1;
}

function enlarger(image) {
  const button = make("button", { type: "button", class: "enlarge" }, word("enlarge"));
  for (const each of [button, image]) {
    each.addEventListener("click", () => {
      $("canvas").replaceChildren(image.cloneNode());
      setActualSize(false);
      // Safari has no dialogs before 15.4.
      if ($("enlarged").showModal) $("enlarged").showModal();
      else $("enlarged").setAttribute("open", "");
    });
  }
  return button;
}

function setActualSize(isActual) {
  $("actual-size").setAttribute("aria-pressed", isActual);
  $("canvas").classList.toggle("actual", isActual);
}

export function closeEnlarged() {
  $("enlarged").close?.();
  $("enlarged").removeAttribute("open");
}

$("close").addEventListener("click", closeEnlarged);
$("actual-size").addEventListener("click", () => setActualSize(!$("canvas").matches(".actual")));
