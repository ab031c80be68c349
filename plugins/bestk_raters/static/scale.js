// One rating: buttons or a slider, set by pointer, by the left and right keys or by a typed number.

import { make, number, study, word, worded } from "./page.js";
import { Finger } from "./scrolling.js";

// After this long, a digit starts a new number.
const TYPING_SECONDS = 1.5;
// What fits in one row of buttons on a narrow phone.
const ROW_CHARACTERS = 33;
// As in rate.css.
const THUMB_PIXELS = 28;

let groups = 0;

// `label` is what a screen reader calls it, if not the page's question. `isOneOfMany` saves room.
export const ratingScale = (scale, options) =>
  new (scale.slider ? Slider : Buttons)(scale, options);

class Scale {
  value = null;
  // What was typed, if it is no point of the scale.
  offScale = "";
  #typed = "";
  #typedAt = 0;

  constructor(scale, { onChange }) {
    Object.assign(this, { scale, onChange });
  }

  holds(value) {
    const { low, high, step } = this.scale;
    const steps = (value - low) / step;
    return low <= value && value <= high && Math.abs(steps - Math.round(steps)) < 1e-6;
  }

  // For a value that was not typed.
  choose(value) {
    this.#typed = "";
    this.#set(value);
  }

  // `key` is a digit, a minus, a decimal mark or Backspace.
  type(key) {
    if (key === "-" || (/\d/.test(key) && this.#startsAnew(key))) this.#typed = "";
    this.#typed =
      key === "Backspace" ? this.#typed.slice(0, -1) : this.#typed + key.replace(",", ".");
    this.#typedAt = performance.now();
    const value = this.#typed ? Number(this.#typed) : NaN;
    if (this.holds(value)) this.#set(value);
    else this.#set(null, /\d/.test(this.#typed) ? this.#typed : "");
    this.focus();
  }

  // Up to 10, a digit that cannot go on from the last corrects it: 5 and then 6 is 6.
  #startsAnew(digit) {
    if (!/\d$/.test(this.#typed)) return false;
    if (performance.now() - this.#typedAt > TYPING_SECONDS * 1000) return true;
    const reach = Math.max(this.scale.high, -this.scale.low);
    const longer = Math.abs(Number(this.#typed + digit));
    // Whoever types 11 or 100 for a scale that ends at 10 means neither 1 nor 0.
    const overshoots = reach === 10 && (longer === 11 || longer === 100);
    return /^-?\d+$/.test(this.#typed) && reach <= 10 && longer > reach && !overshoots;
  }

  #set(value, offScale = "") {
    Object.assign(this, { value, offScale });
    this.draw();
    this.onChange();
  }
}

class Buttons extends Scale {
  constructor(scale, options) {
    super(scale, options);
    const { low, high, points } = scale;
    const name = `rating${groups++}`;
    this.radios = points.map(({ value }) => make("input", { type: "radio", name, value }));
    const labels = points.map(({ value, label }, i) => {
      this.radios[i].addEventListener("input", () => this.choose(value));
      const face = make("span", { class: "face" }, number(value), " ", worded("span", label));
      return make("label", { class: "option" }, this.radios[i], face);
    });
    const labelled = points.filter((point) => point.label);
    const hasInnerLabel = labelled.some(({ value }) => value !== low && value !== high);
    const widest = Math.max(...points.map(({ value }) => String(value).length));
    // Among several scales the labels go below the row, so that more of them fit on a phone.
    const isWorded =
      (!options.isOneOfMany && (hasInnerLabel || labelled.length === points.length)) ||
      widest * points.length > ROW_CHARACTERS;
    const row = make(
      "div",
      { class: `points ${isWorded ? "worded" : "bare"}`, role: "radiogroup", ...named(options) },
      ...labels,
    );
    this.element = make("div", { class: "scale" }, row, !isWorded && marks(scale, labelled));
    this.element.style.setProperty("--inset", `${50 / points.length}%`);
  }

  draw() {
    for (const radio of this.radios) radio.checked = Number(radio.value) === this.value;
  }

  focus() {
    (this.radios.find((radio) => radio.checked) ?? this.radios[0]).focus();
  }
}

class Slider extends Scale {
  constructor(scale, options) {
    super(scale, options);
    const { low, high, step, points } = scale;
    this.reading = make("output", { "aria-hidden": true, dir: "ltr" });
    const input = make("input", { type: "range", min: low, max: high, step, ...named(options) });
    this.input = input;
    const take = () =>
      input.matches(":disabled") ? this.draw() : this.choose(Number(input.value));
    const finger = new Finger(input, {
      slide: (x) => {
        input.value = low + (high - low) * this.#shareAt(x); // The browser rounds it to a step.
        input.focus({ preventScroll: true });
        take();
      },
      mark: () => this.choose.bind(this, this.value),
    });
    // A click on the thumb, where it rests, is a choice too.
    for (const name of ["input", "click"])
      input.addEventListener(name, () => (finger.isDown ? this.draw() : take()));
    const at = (value) => points.find((point) => point.value === value) ?? { value, label: "" };
    const marked = [...new Set([low, ...points.map(({ value }) => value), high])].map(at);
    this.element = make(
      "div",
      { class: "scale slider" },
      this.reading,
      input,
      marks(scale, marked),
    );
    this.draw();
  }

  draw() {
    const { low, high, points } = this.scale;
    const label = points.find((point) => point.value === this.value)?.label;
    this.input.value = this.value ?? (low + high) / 2;
    this.reading.textContent = this.value ?? "–";
    this.input.classList.toggle("untouched", this.value === null);
    this.input.setAttribute(
      "aria-valuetext",
      [this.value ?? word("not_chosen"), ...(label ? [label] : [])].join(", "),
    );
  }

  focus() {
    this.input.focus();
  }

  #shareAt(x) {
    const { left, width } = this.input.getBoundingClientRect();
    const share = (x - left - THUMB_PIXELS / 2) / (width - THUMB_PIXELS);
    return study.direction === "rtl" ? 1 - share : share;
  }
}

const named = ({ label }) => (label ? { "aria-label": label } : { "aria-labelledby": "question" });

// Each label stands at its point, and has the room up to halfway to its neighbours.
function marks({ low, high, slider }, marked) {
  const places = marked.map(({ value }) => (value - low) / (high - low));
  const cells = marked.flatMap(({ value, label }, i) => {
    const at = places[i];
    const room = Math.min(1, at - (places[i - 1] ?? -1), (places[i + 1] ?? 2) - at);
    // Margins follow an element's own direction, so only what is inside these may have another.
    const words = make("span", { class: i % 2 ? "odd" : "" }, worded("bdi", label));
    const parts = slider ? [number(Number(value.toFixed(2))), words] : [words];
    for (const part of parts) {
      part.style.setProperty("--at", at);
      part.style.setProperty("--room", room);
      if (at === 0 || at === 1) part.classList.add(at ? "last" : "first");
    }
    return parts;
  });
  // Buttons are read out with their labels already.
  return make("div", { class: "marks", "aria-hidden": !slider }, ...cells);
}

// Where a word is wider than its room, every other label moves down a line.
export function fitMarks() {
  for (const each of document.querySelectorAll(".marks")) {
    each.classList.remove("crowded");
    const isTight = (span) => span.firstChild.offsetWidth > span.offsetWidth - 2;
    each.classList.toggle("crowded", [...each.querySelectorAll("span")].some(isTight));
  }
}

addEventListener("resize", fitMarks);
