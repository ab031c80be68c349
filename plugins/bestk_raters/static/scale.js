// One stimulus's scale: buttons or a slider, set by pointer, arrow keys or a typed number.

import { make, study, word } from "./page.js";

// After this long, a digit starts a new number.
const TYPING_SECONDS = 1.5;
// What fits in one row of buttons on a narrow phone.
const ROW_CHARACTERS = 33;

const { low, high, step, points } = study.scale;
const number = (value) => make("b", { dir: "ltr" }, String(value));

class Scale {
  value = null;
  // What was typed, if it is no point of the scale.
  offScale = "";
  #typed = "";
  #typedAt = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  choose(value, offScale = "") {
    Object.assign(this, { value, offScale });
    this.draw();
    this.onChange();
  }

  // `key` is a digit, a minus, a decimal mark or Backspace.
  type(key) {
    const isPaused = performance.now() - this.#typedAt > TYPING_SECONDS * 1000;
    const hasAllDigits = /^-?\d$/.test(this.#typed) && Math.max(high, -low) < 10;
    const isFinished = /\d$/.test(this.#typed) && (isPaused || hasAllDigits);
    if (key === "-" || (/\d/.test(key) && isFinished)) this.#typed = "";
    this.#typed =
      key === "Backspace" ? this.#typed.slice(0, -1) : this.#typed + key.replace(",", ".");
    this.#typedAt = performance.now();
    const value = this.#typed ? Number(this.#typed) : NaN;
    const steps = (value - low) / step;
    const isPoint = low <= value && value <= high && Math.abs(steps - Math.round(steps)) < 1e-6;
    if (isPoint) this.choose(value);
    else this.choose(null, /\d/.test(this.#typed) ? this.#typed : "");
    this.focus();
  }

  listen(input, ...events) {
    for (const name of events) {
      input.addEventListener(name, () => {
        if (input.matches(":disabled")) return;
        this.#typed = "";
        this.choose(Number(input.value));
      });
    }
  }
}

class Buttons extends Scale {
  constructor(name, onChange) {
    super(onChange);
    this.radios = points.map(({ value }) =>
      make("input", { type: "radio", name: `value${name}`, value }),
    );
    for (const radio of this.radios) this.listen(radio, "input");
    const labels = points.map(({ value, label }, i) => {
      const face = make(
        "span",
        { class: "face" },
        number(value),
        " ",
        make("span", { dir: "auto" }, label),
      );
      return make("label", { class: "option" }, this.radios[i], face);
    });
    const labelled = points.filter((point) => point.label);
    const hasInnerLabel = labelled.some(({ value }) => value !== low && value !== high);
    const widest = Math.max(...points.map(({ value }) => String(value).length));
    // Among several stimuli the labels go below the row, so that more of them fit on a phone.
    const isWorded =
      (!name && (hasInnerLabel || labelled.length === points.length)) ||
      widest * points.length > ROW_CHARACTERS;
    const row = make(
      "div",
      { class: `points ${isWorded ? "worded" : "bare"}`, role: "radiogroup", ...named(name) },
      ...labels,
    );
    this.element = make("div", { class: "scale" }, row, !isWorded && marks(labelled, false));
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
  constructor(name, onChange) {
    super(onChange);
    this.reading = make("output", { "aria-hidden": true, dir: "ltr" });
    this.input = make("input", { type: "range", min: low, max: high, step, ...named(name) });
    // A click or a tap on the thumb, where it rests, is a choice too. A tap there makes no click.
    this.listen(this.input, "input", "click", "pointerup");
    const at = (value) => points.find((point) => point.value === value) ?? { value, label: "" };
    const marked = [...new Set([low, ...points.map(({ value }) => value), high])].map(at);
    this.element = make(
      "div",
      { class: "scale slider" },
      this.reading,
      this.input,
      marks(marked, true),
    );
    this.draw();
  }

  draw() {
    const label = points.find((point) => point.value === this.value)?.label;
    if (this.value !== null) this.input.value = this.value;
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
}

export const PointScale = study.scale.slider ? Slider : Buttons;

const named = (name) => (name ? { "aria-label": name } : { "aria-labelledby": "question" });

// Each label stands at its point, and has the room up to halfway to its neighbours.
function marks(marked, withNumbers) {
  const places = marked.map(({ value }) => (value - low) / (high - low));
  const cells = marked.flatMap(({ value, label }, i) => {
    const at = places[i];
    const room = Math.min(1, at - (places[i - 1] ?? -1), (places[i + 1] ?? 2) - at);
    const words = make("span", { class: i % 2 ? "odd" : "" }, make("bdi", {}, label));
    const parts = withNumbers ? [number(Number(value.toFixed(2))), words] : [words];
    for (const part of parts) {
      part.style.setProperty("--at", at);
      part.style.setProperty("--room", room);
      if (at === 0 || at === 1) part.classList.add(at ? "last" : "first");
    }
    return parts;
  });
  // Buttons are read out with their labels already.
  return make("div", { class: "marks", "aria-hidden": !withNumbers }, ...cells);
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
