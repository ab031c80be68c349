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
  if (element.textContent !== text) element.textContent = text;
}
