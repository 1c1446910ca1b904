// Single keys only ever move about. Answering takes two keys at once.

const enabled = document.getElementById("shortcuts-on");
enabled.checked = localStorage.getItem("shortcuts") !== "off";
enabled.addEventListener("change", () => localStorage.setItem("shortcuts", enabled.checked ? "on" : "off"));

// From a takeover on, keys are meant for the phone. It can end at any moment, as when a colleague answers, and the page
// may then reload. So they become shortcuts again only once the person has turned to the page.
const KEYS_ARE_THE_PHONES = "keys are the phone's";
export const giveKeysToPhone = () => sessionStorage.setItem(KEYS_ARE_THE_PHONES, "yes");
export const takeKeysBack = () => sessionStorage.removeItem(KEYS_ARE_THE_PHONES);

function turnToPage({ target }) {
  if (!document.querySelector(".phone.live") && !target.closest("#phone")) takeKeysBack();
}
document.addEventListener("pointerdown", turnToPage);
document.addEventListener("keydown", (event) => ["Tab", "Escape"].includes(event.key) && turnToPage(event));

function move(by, link) {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) => !item.closest("[inert]"));
  if (!items.length) return document.querySelector(link)?.click();
  const from = items.indexOf(document.activeElement);
  items[from < 0 ? 0 : from + by]?.focus();
}

const shortcuts = {
  j: () => move(1, "a[rel=next]"),
  k: () => move(-1, "a[rel=prev]"),
  o: () => (document.querySelector("[data-item]:focus") ?? document.querySelector("[data-item]"))?.click(),
  n: () => document.querySelector("#answer :is(textarea, input)")?.focus(),
  q: () => (document.querySelector("a[data-queue]") ?? document.querySelector(".brand")).click(),
  "?": () => document.getElementById("shortcuts").showModal(),
};

document.addEventListener("keydown", (event) => {
  if (!enabled.checked || event.isComposing || document.querySelector("dialog[open]")) return;
  // A form that has the focus keeps its own keys.
  if (sessionStorage.getItem(KEYS_ARE_THE_PHONES) && !event.target.closest("form")) return;
  if (event.ctrlKey || event.metaKey) {
    // A held key must not answer the next question too.
    if (event.key !== "Enter" || event.repeat || event.target.closest("a")) return;
    event.preventDefault();
    // With the focus on Decline, it must not be Approve that is pressed.
    const form = event.target.closest("form") ?? document;
    (event.target.closest("button") ?? form.querySelector("[data-submit]"))?.click();
  } else if (event.key === "Escape") {
    event.target.blur();
  } else if (!event.altKey && !event.target.matches("input, textarea, select") && shortcuts[event.key]) {
    if (document.querySelector(".phone.live")) return; // a stray key must not end a takeover
    event.preventDefault();
    shortcuts[event.key]();
  }
});
