// Brings an element up to date in place, so focus, typed text, open details and loaded pictures all stay.

const STILL_FOR_MS = 15_000;
let pointerMovedAt = -Infinity;
addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse") pointerMovedAt = performance.now();
});

const isPointedAt = (list) => list.matches("[data-steady]:hover") && performance.now() - pointerMovedAt < STILL_FOR_MS;
const isSame = (old, fresh) => old.nodeName === fresh.nodeName && old.id === fresh.id;

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.hasAttribute("data-keep")) return;
  (isPointedAt(old) ? morphWithoutMoving : morphChildren)(old, fresh);
}

function morphChildren(old, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();

  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = place;
    // Skipping ahead to an id, rather than moving it back, keeps its focus.
    while (child.id && match && !isSame(match, child)) match = match.nextSibling;
    if (match && isSame(match, child)) {
      while (place !== match) place = removeAndStep(place);
      morph(match, child);
      place = match.nextSibling;
    } else {
      old.insertBefore(child, place);
    }
  }
  while (place) place = removeAndStep(place);
}

function removeAndStep(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// Under the pointer nothing shifts: what is over is struck out where it stands, and only the end may grow.
function morphWithoutMoving(old, fresh) {
  const byId = new Map([...fresh.children].map((child) => [child.id, child]));
  let arrivals = [...fresh.children];
  for (const item of old.children) {
    const current = byId.get(item.id);
    if (current) {
      arrivals = arrivals.slice(arrivals.indexOf(current) + 1);
      morph(item, current);
    } else {
      item.classList.add("gone");
      item.inert = true;
    }
  }
  old.append(...arrivals.filter((item) => !document.getElementById(item.id)));
}
