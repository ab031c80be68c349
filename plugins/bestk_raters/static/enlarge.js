// An image at the screen's width, or at its actual size.

import { $, make, word } from "./page.js";

export function enlarger(image) {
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
