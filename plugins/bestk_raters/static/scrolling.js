// Scrolling the page never changes a rating, whether it is done by finger or by key.

// A finger that has moved this far is no longer tapping.
const TAP_PIXELS = 10;
// A drag that strays this far up or down, and further than across, was meant to scroll.
const STRAY_PIXELS = 44;
// While a flung page is still moving, its scroll events are closer together than this.
const COASTING_MS = 100;

let swipedAt = -Infinity;
let coastedAt = -Infinity;
addEventListener("touchmove", () => (swipedAt = performance.now()), { passive: true });
addEventListener("scroll", () => {
  const now = performance.now();
  if (now - Math.max(swipedAt, coastedAt) < COASTING_MS) coastedAt = now;
});

// Browsers move a slider as soon as a finger lands on it, before they know that it will scroll.
// This waits for a tap or a sideways drag. While `isDown`, the slider's own events mean nothing.
export class Finger {
  isDown = false;
  #gesture = null;

  // `slide` gets a place on the screen. `mark` returns a function that undoes what follows it.
  constructor(input, { slide, mark }) {
    const on = (name, listener) => input.addEventListener(name, listener, { passive: true });
    on("pointerdown", ({ pointerType, pointerId, clientX, clientY }) => {
      this.isDown = pointerType !== "mouse";
      const stopsThePage = performance.now() - coastedAt < COASTING_MS;
      this.#gesture =
        this.isDown && !stopsThePage ? { pointerId, clientX, clientY, undo: mark() } : null;
    });
    const cancel = () => {
      if (this.#gesture?.isDrag) this.#gesture.undo();
      this.#gesture = null;
    };
    const follow = ({ type, pointerId, clientX, clientY }) => {
      const gesture = this.#gesture;
      if (gesture?.pointerId !== pointerId) return;
      const across = Math.abs(clientX - gesture.clientX);
      const down = Math.abs(clientY - gesture.clientY);
      const hasMoved = Math.max(across, down) > TAP_PIXELS;
      if (down > Math.max(across, STRAY_PIXELS)) return cancel();
      gesture.isDrag ||= hasMoved && across > down;
      if (gesture.isDrag || (type === "pointerup" && !hasMoved)) slide(clientX);
      if (type === "pointerup" || (hasMoved && !gesture.isDrag)) this.#gesture = null;
    };
    on("pointermove", follow);
    on("pointerup", follow);
    // The browser has taken the gesture for a scroll or a zoom after all.
    on("pointercancel", cancel);
    // The slider's last events come just after these.
    for (const name of ["touchend", "touchcancel"])
      on(name, () => setTimeout(() => (this.isDown = Boolean(this.#gesture))));
    on("keydown", () => (this.isDown = false));
  }
}

// On a slider or a radio button, the keys that scroll would change the value instead.
export function scrollByKey(event) {
  const page = 0.85 * (innerHeight - (document.querySelector(".reference")?.offsetHeight ?? 0));
  const all = document.documentElement.scrollHeight;
  const distance = {
    ArrowUp: -40,
    ArrowDown: 40,
    PageUp: -page,
    PageDown: page,
    Home: -all,
    End: all,
  }[event.key];
  if (!distance || !event.target.matches("input")) return;
  event.preventDefault();
  scrollBy(0, distance);
}
