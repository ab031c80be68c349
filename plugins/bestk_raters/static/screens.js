// The two ways to answer a task: rate each stimulus, or choose one. Both have the same members.

import { make, study, word } from "./page.js";
import { PointScale } from "./scale.js";

export const panel = (stimulus, control) =>
  make(
    "div",
    { class: `panel ${stimulus.shown.kind}` },
    stimulus.name && make("h2", {}, stimulus.name),
    stimulus.element,
    control,
  );

export class Ratings {
  constructor(stimuli, onChange) {
    this.rows = stimuli.map((stimulus) => {
      const scale = new PointScale(stimulus.name, onChange);
      const row = { stimulus, scale, element: panel(stimulus, scale.element) };
      // Safari gives no focus to what is clicked.
      for (const name of ["focusin", "pointerdown"])
        row.element.addEventListener(name, () => (this.current = row));
      return row;
    });
    this.current = this.rows[0];
    this.elements = this.rows.map((row) => row.element);
  }

  get answer() {
    return { values: this.rows.map(({ scale }) => scale.value) };
  }

  // What the answer still lacks, as a hint.
  get lack() {
    const { offScale } = this.current.scale;
    if (offScale) return word("hint_off_scale", { value: offScale });
    const letter = this.#unrated()?.stimulus.name;
    return letter === undefined ? "" : word(letter ? "hint_rate_each" : "hint_rate", { letter });
  }

  // Goes to what is lacking.
  focus() {
    (this.#unrated() ?? this.current).scale.focus();
  }

  // Returns whether the key means anything here.
  press(key) {
    if (key === "p") this.current.stimulus.toggle();
    else if (/^([\d.,-]|Backspace)$/.test(key)) this.current.scale.type(key);
    else return false;
    return true;
  }

  #unrated() {
    const onward = [...this.rows.slice(this.rows.indexOf(this.current)), ...this.rows];
    return onward.find(({ scale }) => scale.value === null);
  }
}

export class Choice {
  static KEYS = { a: "A", 1: "A", b: "B", 2: "B", 0: "none" };
  #turn = 0;

  constructor(stimuli, onChange) {
    this.clips = stimuli.filter((stimulus) => stimulus.player);
    this.radios = [];
    const option = (value, text) => {
      const radio = make("input", { type: "radio", name: "choice", value });
      radio.addEventListener("input", onChange);
      this.radios.push(radio);
      return make("label", { class: "option" }, radio, make("span", { class: "face" }, text));
    };
    this.elements = stimuli.map((each) =>
      panel(each, option(each.name, word("prefer", { letter: each.name }))),
    );
    if (study.no_preference) this.elements.push(option("none", word("no_preference")));
  }

  get answer() {
    return { choice: this.radios.find((radio) => radio.checked)?.value };
  }

  get lack() {
    return this.answer.choice ? "" : word("hint_choose");
  }

  focus() {
    (this.radios.find((radio) => radio.checked) ?? this.radios[0]).focus();
  }

  press(key) {
    const radio = this.radios.find(({ value }) => value === Choice.KEYS[key]);
    if (radio) {
      radio.focus();
      radio.click();
    } else if (key === "p") {
      this.clips[this.#turn++ % this.clips.length]?.toggle();
    } else return false;
    return true;
  }
}
