// Brings an element up to date in place, so focus, typed text, open details and loaded pictures all stay.

import { Idiomorph } from "../vendor/idiomorph.js";

const STILL_FOR_MS = 15_000;
const FILLED_IN = "input:not([type=hidden]), textarea, option";

let pointerMovedAt = -Infinity;
addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse") pointerMovedAt = performance.now();
});

export function morph(old, fresh) {
  if (fresh.hasAttribute("data-keep")) fresh.replaceChildren(...old.cloneNode(true).childNodes);
  const pointedAt = steadyListIn(old);
  if (pointedAt?.matches(":hover") && performance.now() - pointerMovedAt < STILL_FOR_MS) holdStill(pointedAt, steadyListIn(fresh));
  Idiomorph.morph(old, fresh, { callbacks: { beforeAttributeUpdated: (name, element) => !isTheReaders(name, element) } });
}

const steadyListIn = (region) => (region.matches("[data-steady]") ? region : region.querySelector("[data-steady]"));
const isTheReaders = (name, element) => name === "open" || (["value", "checked", "selected"].includes(name) && element.matches(FILLED_IN));

// Under the pointer nothing shifts: what is over is struck out where it stands, and only the end may grow.
function holdStill(old, fresh) {
  if (!fresh) return;
  const current = [...fresh.children];
  const standing = [...old.children].map((item) => current.find(({ id }) => id === item.id) ?? struckOut(item));
  const arrivals = current.slice(current.findLastIndex((item) => standing.includes(item)) + 1);
  fresh.replaceChildren(...standing, ...arrivals);
}

function struckOut(item) {
  const copy = item.cloneNode(true);
  copy.classList.add("gone");
  copy.inert = true;
  return copy;
}
