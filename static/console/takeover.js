// Working the phone from the page: its live screen, and taps, swipes, text and keys. See takeover.py.

import { giveKeysToPhone, takeKeysBack } from "./keyboard.js";
import { isAway, openSocket } from "./live.js";

const SWIPE_FROM_PX = 10;
const PROBLEM_SHOWN_MS = 5000;
const TYPING_PAUSE_MS = 700;

const [panel, screen, secure, problem, typing] = ["phone", "live-screen", "secure", "phone-problem", "typing"].map((id) =>
  document.getElementById(id),
);
const picture = screen.querySelector("img");
const left = document.querySelector("#left img");
const elements = screen.querySelector(".elements");

let socket = null;
let elementsShown = "";
let problemAt = 0;
let typed = ""; // on the screen itself, since the last tap
let unsent = null;

function say(text) {
  problem.textContent = text;
  problem.hidden = !text;
  problemAt = performance.now();
}

function pass(input) {
  const isShowing = socket?.readyState === WebSocket.OPEN && elementsShown !== "";
  if (isShowing) socket.send(JSON.stringify(input));
  return isShowing;
}

// The phone takes a field's whole text, not single keys. So all of it is sent, at a pause or before any other input.
function sendTyped() {
  if (unsent === null) return;
  clearTimeout(unsent);
  unsent = null;
  pass({ kind: "text", text: typed });
}

function type(text) {
  typed = text;
  clearTimeout(unsent);
  unsent = setTimeout(sendTyped, TYPING_PAUSE_MS);
}

function send(input) {
  sendTyped();
  typed = "";
  return pass(input);
}

function askForFrame() {
  if (isAway()) return handBack("You were away, so the phone was handed back.");
  if (!document.hidden && socket?.readyState === WebSocket.OPEN) socket.send("frame");
}

function takeOver({ target }) {
  say("");
  panel.classList.remove("left");
  panel.classList.add("live");
  giveKeysToPhone();
  socket = openSocket(target.dataset.path);
  socket.onopen = askForFrame;
  socket.onclose = () => handBack("The connection to the phone ended. Take over again to go on.");
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (news.ended) return handBack(news.ended);
    if (news.problem) return say(news.problem);
    show(news.screen);
    askForFrame();
  };
  document.getElementById("hand-back").focus({ preventScroll: true });
  panel.scrollIntoView({ block: "nearest" });
}

function handBack(reason) {
  if (!socket) return;
  const wasRefused = Boolean(reason) && elementsShown === "";
  if (unsent !== null) reason ||= "The phone was handed back before your last keys were sent.";
  clearTimeout(unsent);
  [typed, unsent] = ["", null];
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  panel.classList.remove("live");
  // The stored picture is from before the takeover, so the last live one stands in until there is a newer.
  if (!picture.hidden) {
    left.src = picture.src;
    panel.classList.add("left");
  }
  picture.removeAttribute("src");
  picture.hidden = secure.hidden = true;
  elements.replaceChildren();
  elementsShown = "";
  typing.reset();
  say(reason);
  if (wasRefused) problem.scrollIntoView({ block: "nearest" }); // it is below the picture, so the click would seem lost
}

function leave() {
  handBack("");
  takeKeysBack();
}

function show({ image, width, height, elements: found }) {
  if (performance.now() - problemAt > PROBLEM_SHOWN_MS) say("");
  screen.style.setProperty("--shape", width / height);
  screen.classList.toggle("secure", !image);
  secure.hidden = Boolean(image);
  picture.hidden = !image;
  if (image) picture.src = `data:image/jpeg;base64,${image}`;

  // The elements are all that a secure screen shows, and on any other they let a keyboard tap.
  const current = JSON.stringify([width, height, found]);
  if (current === elementsShown) return;
  elementsShown = current;
  elements.replaceChildren(...found.map((element) => buttonFor(element, width, height)));
}

function buttonFor({ label, bounds }, width, height) {
  const [left, top, right, bottom] = bounds.map((edge, index) => within(edge / (index % 2 ? height : width)));
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  if (!label) button.ariaLabel = "Unlabelled element";
  const box = { left, top, width: right - left, height: bottom - top };
  for (const [side, fraction] of Object.entries(box)) button.style[side] = `${100 * fraction}%`;
  button.onclick = () => send({ kind: "tap", x: (left + right) / 2, y: (top + bottom) / 2 });
  return button;
}

const within = (fraction) => Math.min(Math.max(fraction, 0), 1);

function placeOf({ clientX, clientY }) {
  const box = screen.getBoundingClientRect();
  return { x: within((clientX - box.left) / box.width), y: within((clientY - box.top) / box.height) };
}

let press = null;
screen.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  press = { event, from: placeOf(event) };
  screen.focus({ preventScroll: true });
  screen.setPointerCapture(event.pointerId);
});
screen.addEventListener("pointercancel", () => (press = null));
screen.addEventListener("pointerup", (event) => {
  if (press?.event.pointerId !== event.pointerId) return;
  const to = placeOf(event);
  const moved = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
  send(moved < SWIPE_FROM_PX ? { kind: "tap", ...press.from } : { kind: "swipe", ...press.from, to_x: to.x, to_y: to.y });
  press = null;
});

screen.addEventListener("keydown", (event) => {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (isShortcut || (event.target !== screen && event.key === "Enter")) return; // which taps the element
  if (event.key === "Enter") send({ kind: "key", key: "enter" });
  else if (event.key === "Backspace") type([...typed].slice(0, -1).join(""));
  else if ([...event.key].length === 1) type(typed + event.key);
  else return;
  event.preventDefault();
});
document.addEventListener("paste", ({ clipboardData }) => {
  if (screen.contains(document.activeElement)) type(typed + clipboardData.getData("text"));
});
screen.addEventListener("focusout", sendTyped);

typing.addEventListener("submit", (event) => {
  event.preventDefault();
  const [text] = typing.elements;
  if (send({ kind: "text", text: text.value })) text.value = "";
});
for (const button of panel.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => send({ kind: "key", key: button.dataset.key }));
}
document.getElementById("take-over").addEventListener("click", takeOver);
document.getElementById("hand-back").addEventListener("click", leave);
// Answering or resuming gives the phone back to its job, which would otherwise be reported as an error.
document.addEventListener("htmx:beforeRequest", ({ target }) => target.closest("[data-hands-back]") && leave());
new MutationObserver(() => panel.classList.remove("left")).observe(document.getElementById("still"), {
  subtree: true,
  childList: true,
  attributeFilter: ["src"],
});
document.addEventListener("visibilitychange", () => document.hidden || askForFrame());
