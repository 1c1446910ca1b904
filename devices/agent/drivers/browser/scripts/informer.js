// Runs among the page's own scripts, and tells the reader what only they can see: which elements listen for a tap, and
// whether an action is still having its effect, by a short timer or an animation.

const LONGEST_TIMER_MS = 1000;
const AFTER_AN_ACTION_MS = 50;
const LONGEST_CHAIN = 3; // of timers that set each other. A clock goes on for ever.
const TAPS = ["click", "mousedown", "mouseup", "pointerdown", "pointerup", "touchend", "dblclick"];

const listenersOf = getEventListeners; // the debugger's, which is here only while this script first runs
const { setTimeout: set, clearTimeout: clear, Event: PlainEvent } = window;
const now = performance.now.bind(performance);
const timers = new Set();
let actedAt = -Infinity;
let chain = null; // while a timer runs: how many led to it from an action, or Infinity if none did

for (const type of ["click", "keydown", "keyup", "input", "change", "scroll"]) {
  addEventListener(type, () => (actedAt = now()), { capture: true, passive: true });
}

window.setTimeout = function setTimeout(callback, delay, ...rest) {
  if (typeof callback !== "function") return set(callback, delay, ...rest);
  const place = (chain ?? (now() - actedAt < AFTER_AN_ACTION_MS ? 0 : Infinity)) + 1;
  const timer = set(() => {
    timers.delete(timer);
    chain = place;
    try {
      callback.apply(window, rest);
    } finally {
      chain = null;
    }
  }, delay);
  if (place <= LONGEST_CHAIN && !(delay > LONGEST_TIMER_MS)) timers.add(timer);
  return timer;
};

for (const name of ["clearTimeout", "clearInterval"]) {
  window[name] = (timer) => {
    timers.delete(timer);
    clear(timer);
  };
}

// A script animates by setting styles, again and again.
let styledAt = -Infinity;
let askedAt = -Infinity;
new MutationObserver(() => (styledAt = now())).observe(document, { subtree: true, attributeFilter: ["style"] });
const isAnimating = () =>
  now() - actedAt < LONGEST_TIMER_MS && styledAt > Math.min(askedAt, now() - AFTER_AN_ACTION_MS);

const tellOfListeners = (root) => {
  for (const element of root.querySelectorAll("*")) {
    if (element.shadowRoot) tellOfListeners(element.shadowRoot);
    if (element.localName === "a" && element.href) continue;
    const listeners = listenersOf(element);
    if (TAPS.some((type) => type in listeners))
      element.dispatchEvent(new PlainEvent(`${SIGNAL}-tap`, { composed: true }));
  }
};

// Not on the window, whose listeners `document.open()` drops.
visualViewport.addEventListener(SIGNAL, (question) => {
  if (timers.size || isAnimating()) question.preventDefault();
  askedAt = now();
  tellOfListeners(document);
});
