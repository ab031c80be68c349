// The two ways to answer a task: rate each stimulus, or choose one. Either may ask several questions.

import { make, study, word, worded } from "./page.js";
import { ratingScale } from "./scale.js";

const isNamed = study.questions?.length > 0;
// A study without [[questions]] holds its one question's fields itself.
export const questions = isNamed ? study.questions : [study];
const isSeveral = questions.length > 1;

export const panel = (stimulus, control) =>
  make(
    "div",
    { class: `panel ${stimulus.shown.kind}`, tabindex: -1 },
    stimulus.name && make("h2", {}, stimulus.name),
    stimulus.element,
    control,
  );

// The page's heading is the question, if there is only one.
const asked = ({ question }, control) =>
  isSeveral ? make("div", { class: "asked" }, worded("p", question), control) : control;

// A field takes one answer. It has its `question`, and a `control` with value, choose and focus.
class Screen {
  fields = [];
  #current = null;

  // The field that the keys are for.
  get current() {
    return this.#current ?? this.fields[0];
  }

  get values() {
    return this.fields.map(({ control }) => control.value);
  }

  set values(values) {
    this.fields.forEach(({ control }, i) => control.holds(values[i]) && control.choose(values[i]));
  }

  get answer() {
    const to = (question) =>
      this.fields
        .filter((field) => field.question === question)
        .map(({ control }) => control.value);
    if (!isNamed)
      return study.screen === "choice" ? { choice: to(study)[0] } : { values: to(study) };
    const given = (question) => (study.screen === "side-by-side" ? to(question) : to(question)[0]);
    return { answers: Object.fromEntries(questions.map((each) => [each.name, given(each)])) };
  }

  // The next field without an answer.
  get open() {
    const onward = [...this.fields.slice(this.fields.indexOf(this.current)), ...this.fields];
    return onward.find(({ control }) => control.value === null);
  }

  // Goes to what is lacking.
  focus() {
    (this.open ?? this.current).control.focus();
  }

  // Using `element` makes `field` the current one. An element inside it has the last word.
  follow(element, field) {
    // Safari gives no focus to what is clicked.
    for (const name of ["focusin", "pointerdown"])
      element.addEventListener(name, () => (this.#current = field), { capture: true });
  }
}

export class Ratings extends Screen {
  constructor(stimuli, onChange) {
    super();
    this.elements = stimuli.map((stimulus) => {
      const fields = questions.map((question) => {
        const label = [stimulus.name, isSeveral && question.question].filter(Boolean).join(": ");
        const control = ratingScale(question.scale, { label, isOneOfMany: !!label, onChange });
        return { question, stimulus, control };
      });
      const scales = fields.map((field) => asked(field.question, field.control.element));
      const element = panel(stimulus, make("div", { class: "scales" }, ...scales));
      this.follow(element, fields[0]);
      fields.forEach((field, i) => this.follow(scales[i], field));
      this.fields.push(...fields);
      return element;
    });
  }

  // What the answer still lacks, as a hint.
  get lack() {
    const { offScale } = this.current.control;
    if (offScale) return word("hint_off_scale", { value: offScale });
    const letter = this.open?.stimulus.name;
    if (letter === undefined) return "";
    if (isSeveral) return word(letter ? "hint_answer_each" : "hint_answer", { letter });
    return word(letter ? "hint_rate_each" : "hint_rate", { letter });
  }

  // Returns whether the key means anything here.
  press(key) {
    const lettered = this.fields.find(({ stimulus }) => stimulus.name.toLowerCase() === key);
    if (key === "p") this.current.stimulus.toggle();
    else if (/^([\d.,-]|Backspace)$/.test(key)) this.current.control.type(key);
    else if (lettered) {
      lettered.control.focus();
      lettered.stimulus.toggle();
    } else return false;
    return true;
  }
}

class Options {
  value = null;

  // `texts` has the text of each value.
  constructor(name, texts, onChange) {
    this.onChange = onChange;
    this.radios = Object.keys(texts).map((value) => make("input", { type: "radio", name, value }));
    this.elements = this.radios.map((radio) => {
      radio.addEventListener("input", () => this.choose(radio.value));
      const face = make("span", { class: "face" }, texts[radio.value]);
      return make("label", { class: "option" }, radio, face);
    });
  }

  holds(value) {
    return this.radios.some((radio) => radio.value === value);
  }

  choose(value) {
    this.value = value;
    for (const radio of this.radios) radio.checked = radio.value === value;
    this.onChange();
  }

  focus() {
    (this.radios.find((radio) => radio.checked) ?? this.radios[0]).focus();
  }
}

export class Choice extends Screen {
  static KEYS = { a: "A", 1: "A", b: "B", 2: "B", 0: "none" };
  #turn = 0;

  constructor(stimuli, onChange) {
    super();
    this.clips = stimuli.filter((stimulus) => stimulus.player);
    // "I prefer A" is no answer to "Which is louder?".
    const text = (letter) => (isSeveral ? letter : word("prefer", { letter }));
    this.fields = questions.map((question, i) => {
      const none = question.no_preference && { none: word("no_preference") };
      const texts = { A: text("A"), B: text("B"), ...none };
      return { question, control: new Options(`choice${i}`, texts, onChange) };
    });
    if (isSeveral) {
      const rows = this.fields.map((field) => this.#row(field));
      this.elements = [...stimuli.map((each) => panel(each)), ...rows];
    } else {
      const [a, b, ...none] = this.fields[0].control.elements;
      this.elements = [panel(stimuli[0], a), panel(stimuli[1], b), ...none];
    }
  }

  get lack() {
    return this.open ? word(isSeveral ? "hint_answer" : "hint_choose") : "";
  }

  press(key) {
    const { control } = this.current;
    if (control.holds(Choice.KEYS[key])) {
      control.choose(Choice.KEYS[key]);
      control.focus();
    } else if (key === "p") {
      this.clips[this.#turn++ % this.clips.length]?.toggle();
    } else return false;
    return true;
  }

  #row(field) {
    const group = { class: "points", role: "radiogroup", "aria-label": field.question.question };
    const row = asked(field.question, make("div", group, ...field.control.elements));
    this.follow(row, field);
    return row;
  }
}
