// One task on the page: its stimuli, and when the rater may go on.

import { areEquallyLong, takeOver } from "./clip.js";
import { closeEnlarged } from "./enlarge.js";
import { $, lines, make, study, word, write } from "./page.js";
import { fitMarks } from "./scale.js";
import { Choice, Ratings, panel, questions } from "./screens.js";
import { scrollByKey } from "./scrolling.js";
import { Stimulus, fetchInTurn } from "./stimulus.js";

// What has the focus is scrolled clear of the reference, which stays at the top of the window.
const keepClear = new ResizeObserver(([{ target }]) =>
  document.documentElement.style.setProperty("--reference-height", `${target.offsetHeight}px`),
);

// A player's own buttons keep every key to themselves, so the focus leaves one that is clicked.
let isPointing = false;
addEventListener("pointerover", () => (isPointing = true), { capture: true });
addEventListener("pointermove", () => (isPointing = true), { capture: true });
addEventListener("keydown", () => (isPointing = false), { capture: true });

function leavePlayer({ target }) {
  if (isPointing && target === document.activeElement && target.matches("audio, video"))
    target.closest(".panel").focus({ preventScroll: true });
}

export class TaskView {
  task = null;
  #stimuli = [];
  #reference = null;
  #screen = null;
  #shownAt = 0;
  #isOffline = false;
  #isSkipping = false;
  #hasSetInPlace = false;
  #onDraft;
  #draft = "";

  // Each gets the task: `onAnswer` with the answer's body, `onSkip` with whether media is missing,
  // and `onDraft` with what `show` needs to bring the rater's work back.
  constructor({ onAnswer, onSkip, onDraft }) {
    this.#onDraft = onDraft;
    const finish = (act, detail) => {
      const { task } = this;
      this.lock();
      act(task, detail);
    };
    $("form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.task) return;
      this.#isSkipping = false;
      if (!this.#obstacle()) return finish(onAnswer, this.#screen.answer);
      if (this.#screen.lack) this.#screen.focus();
      this.#refresh();
    });
    $("skip").addEventListener("click", () => {
      if (!this.task) return;
      const isMissing = this.#stimuli.some((each) => each.isMissing);
      const given = this.#screen.values.filter((value) => value !== null);
      if (this.#isSkipping || isMissing || given.length < 2) return finish(onSkip, isMissing);
      this.#isSkipping = true;
      this.#refresh();
    });
    $("in-place").addEventListener("input", () => (this.#hasSetInPlace = true));
    const onPlay = ({ target }) => takeOver(target, this.#players, $("in-place").checked);
    $("panels").addEventListener("play", onPlay, { capture: true });
    for (const name of ["focusin", "play", "pause", "seeked"])
      $("panels").addEventListener(name, leavePlayer, { capture: true });
    $("panels").addEventListener("keydown", scrollByKey);
    document.addEventListener("keydown", (event) => this.#onKey(event));
    write($("question"), questions.length > 1 ? word("questions") : questions[0].question);
  }

  get isPlaying() {
    return this.#stimuli.some((each) => each.isPlaying);
  }

  get #players() {
    return this.#stimuli.map(({ player }) => player).filter(Boolean);
  }

  // Call it once the screen is visible, since labels are measured.
  show(task, note, draft) {
    for (const each of this.#stimuli) each.release();
    this.task = null;
    const refresh = () => this.#refresh();
    const isAlone = task.stimuli.length === 1 && !task.reference;
    const rated = task.stimuli.map(
      (shown, i) => new Stimulus(shown, isAlone ? "" : String.fromCharCode(65 + i), refresh),
    );
    this.#reference = task.reference && new Stimulus(task.reference, word("reference"), refresh);
    this.#stimuli = [this.#reference, ...rated].filter(Boolean);
    this.#screen = new (study.screen === "choice" ? Choice : Ratings)(rated, () => {
      this.#isSkipping = false;
      refresh();
    });
    if (draft) {
      this.#screen.values = draft.values;
      this.#stimuli.forEach((each, i) => (each.wasPlayed = draft.played[i]));
    }
    this.task = task;
    this.#isSkipping = false;
    this.#shownAt = performance.now();

    $("count").textContent = word(task.practice ? "practice_count" : "count", {
      number: task.done + 1,
      most: task.most,
    });
    $("bar").value = task.done / task.most;
    $("note").replaceChildren(...(note ? [lines(note)] : []));
    $("in-place-box").hidden = this.#players.length < 2;
    this.#layOut(isAlone ? "single" : study.screen);
    refresh();
    fitMarks();
    if (task.wait) setTimeout(refresh, task.wait * 1000 + 20);
  }

  // What is shown stays what was sent.
  lock() {
    for (const each of this.#players) each.pause();
    closeEnlarged();
    this.task = null;
    this.#refresh();
  }

  setOffline(isOffline) {
    if (this.task && this.#isOffline && !isOffline) for (const each of this.#stimuli) each.retry();
    this.#isOffline = isOffline;
    this.#refresh();
  }

  #layOut(kind) {
    $("panels").className = kind;
    $("panels").replaceChildren(make("div", { class: "rated" }, ...this.#screen.elements));
    if (!this.#reference) return;
    const reference = panel(this.#reference);
    reference.classList.add("reference");
    $("panels").classList.add(`with-${this.#reference.shown.kind}`);
    $("panels").prepend(reference);
    keepClear.disconnect();
    keepClear.observe(reference);
  }

  // Why the rater cannot go on yet, or nothing.
  #obstacle() {
    const first = (state) => this.#stimuli.find((each) => each.state === state);
    if (first("fault")) return word("hint_fault");
    if (first("loading")) return word(first("loading").player ? "hint_loading" : "loading");
    const letter = first("unplayed")?.name;
    if (letter !== undefined) return word(letter ? "hint_play_each" : "hint_play", { letter });
    const isHasty = performance.now() - this.#shownAt < this.task.wait * 1000;
    return this.#screen.lack || (isHasty ? word("hint_wait") : "");
  }

  #refresh() {
    const hint = this.task ? this.#obstacle() : word(this.#isOffline ? "unsent" : "saving");
    write($("hint"), this.task && this.#isSkipping ? word("hint_skip") : hint);
    $("panels").disabled = !this.task;
    $("next").setAttribute("aria-disabled", Boolean(hint));
    $("skip").setAttribute("aria-disabled", !this.task);
    if (!this.task) return;
    fetchInTurn(this.#stimuli);
    if (!this.#hasSetInPlace) $("in-place").checked = areEquallyLong(this.#players);
    const draft = { values: this.#screen.values, played: this.#stimuli.map((s) => s.wasPlayed) };
    // A tab in which nothing happens must not write over another's work.
    if (JSON.stringify(draft) !== this.#draft) this.#onDraft(this.task, draft);
    this.#draft = JSON.stringify(draft);
  }

  #onKey(event) {
    if (!this.task || $("enlarged").hasAttribute("open")) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    // Keyboards without Latin letters still have their places.
    const letter =
      /^\p{L}$/u.test(event.key) &&
      (/[a-z]/i.test(event.key) ? event.key : event.code.replace("Key", ""));
    const key = letter ? letter.toLowerCase() : event.key;
    if (key === "Enter" && !event.target.closest("button, summary, a, audio, video"))
      $("next").click();
    else if (/^Arrow(Left|Right)$/.test(key) && event.target === $("question"))
      return this.#screen.focus();
    else if (key === "r") this.#reference?.toggle();
    else if (!this.#screen.press(key)) return;
    event.preventDefault();
  }
}
