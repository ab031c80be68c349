// What every part of the raters' page needs: the study, its words, and elements.

export const $ = (id) => document.getElementById(id);

export const study = JSON.parse($("study").textContent);

export const word = (name, values = {}) =>
  study.words[name].replace(/\{(\w+)\}/g, (_, blank) => values[blank]);

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));

// Strings among the children become text, so nothing from a study is ever read as markup.
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

// A screen reader announces a live region whenever it is written, even with the same text.
export function write(element, text) {
  if (element.textContent !== text)
    Object.assign(element, { textContent: text, dir: direction(text) });
}

// A sign stays in front of its number on a page that reads from the right.
export const number = (value) => make("b", {}, make("bdi", { dir: "ltr" }, String(value)));

const RIGHT_TO_LEFT = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}]/u;

// By all of a text's words. dir="auto" goes by the first letter, which may be a Latin name's.
export function direction(text) {
  const words = text.split(/\s+/).filter((each) => /\p{L}/u.test(each));
  if (!words.length) return study.direction;
  const share = words.filter((each) => RIGHT_TO_LEFT.test(each)).length / words.length;
  const isExpected = study.direction === "rtl" || RIGHT_TO_LEFT.test(words[0]);
  return share >= (isExpected ? 0.2 : 0.4) ? "rtl" : "ltr";
}

// An element for a study's own text.
export const worded = (tag, text, attributes = {}) =>
  make(tag, { ...attributes, dir: direction(text) }, text);

// The same for text whose line breaks are kept. Each line has a direction of its own.
export function lines(text, attributes = {}) {
  const parts = text.match(/[^\n]*\n|[^\n]+/g).map((line) => worded("span", line));
  return make("p", { ...attributes, dir: direction(text) }, ...parts);
}
