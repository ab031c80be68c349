// One task on the page: its stimuli, and when the rater may go on.

import { $, study, word, write } from "./page.js";
import { fitMarks } from "./scale.js";
import { Choice, Ratings, panel } from "./screens.js";
import { Stimulus, closeEnlarged } from "./stimulus.js";

export class TaskView {
  task = null;
  #stimuli = [];
  #reference = null;
  #screen = null;
  #shownAt = 0;
  #isOffline = false;

  // `onAnswer` gets the task and the answer's body. `onSkip` gets it, and whether media is missing.
  constructor(onAnswer, onSkip) {
    const finish = (act, detail) => {
      const { task } = this;
      this.lock();
      act(task, detail);
    };
    $("form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.task) return;
      if (!this.#obstacle()) finish(onAnswer, this.#screen.answer);
      else if (this.#screen.lack) this.#screen.focus();
    });
    $("skip").addEventListener("click", () => {
      if (this.task)
        finish(
          onSkip,
          this.#stimuli.some((each) => each.isMissing),
        );
    });
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  get isPlaying() {
    return this.#stimuli.some((each) => each.isPlaying);
  }

  // Call it once the screen is visible, since labels are measured.
  show(task, note) {
    for (const each of this.#stimuli) each.release();
    const refresh = () => this.#refresh();
    const isAlone = task.stimuli.length === 1 && !task.reference;
    const rated = task.stimuli.map(
      (shown, i) => new Stimulus(shown, isAlone ? "" : String.fromCharCode(65 + i), refresh),
    );
    this.#reference = task.reference && new Stimulus(task.reference, word("reference"), refresh);
    this.#stimuli = [this.#reference, ...rated].filter(Boolean);
    this.#screen = new (study.screen === "choice" ? Choice : Ratings)(rated, refresh);
    this.task = task;
    this.#shownAt = performance.now();

    $("count").textContent = word(task.practice ? "practice_count" : "count", {
      number: task.done + 1,
      most: task.most,
    });
    $("bar").value = task.done / task.most;
    $("note").textContent = note;
    $("panels").className = isAlone ? "single" : study.screen;
    $("panels").replaceChildren(...this.#screen.elements);
    if (this.#reference) {
      $("panels").prepend(panel(this.#reference));
      $("panels").firstChild.classList.add("reference");
    }
    refresh();
    fitMarks();
    if (task.wait) setTimeout(refresh, task.wait * 1000 + 20);
  }

  // What is shown stays what was sent.
  lock() {
    for (const each of this.#stimuli) each.player?.pause();
    closeEnlarged();
    this.task = null;
    this.#refresh();
  }

  setOffline(isOffline) {
    if (this.task && this.#isOffline && !isOffline) for (const each of this.#stimuli) each.retry();
    this.#isOffline = isOffline;
    this.#refresh();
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
    write($("hint"), hint);
    $("panels").disabled = !this.task;
    $("next").setAttribute("aria-disabled", Boolean(hint));
    $("skip").setAttribute("aria-disabled", !this.task);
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
