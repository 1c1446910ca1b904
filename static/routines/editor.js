// The editor is a plain textarea over a copy of its lines, which numbers them, marks mistakes and gives it its height.

const source = document.getElementById("source");
const backdrop = document.getElementById("backdrop");
const mistakes = document.getElementById("mistakes");

function draw() {
  const wrong = new Set([...mistakes.querySelectorAll("[data-line]")].map(({ dataset }) => Number(dataset.line)));
  const line = (textContent, place) => Object.assign(document.createElement("li"), { textContent, className: wrong.has(place + 1) ? "wrong" : "" });
  backdrop.replaceChildren(...source.value.split("\n").map(line));
}

function goTo(number) {
  const lines = source.value.split("\n").slice(0, number);
  const end = lines.join("\n").length;
  source.focus({ preventScroll: true });
  source.setSelectionRange(end, end);
  backdrop.children[lines.length - 1].scrollIntoView({ block: "center" });
}

draw();
source.addEventListener("input", draw);
document.addEventListener("click", ({ target }) => {
  const pointer = target.closest("[data-line]");
  if (pointer) goTo(Number(pointer.dataset.line));
});

// The second half of a double click would be refused, since the phone is then busy with the first.
document.getElementById("rehearse").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

// A check must not pull the page away from the line that is being typed.
mistakes.addEventListener("htmx:afterSwap", (event) => {
  event.stopPropagation();
  draw();
});
document.getElementById("rehearsal").addEventListener("htmx:afterSwap", (event) => {
  if (event.detail.requestConfig.verb === "get") event.stopPropagation();
  else document.getElementById("refusal").replaceChildren();
});

// A new line keeps its indent. Unlike setting the value, this can be undone.
source.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const line = source.value.slice(0, source.selectionStart).split("\n").at(-1);
  event.preventDefault();
  document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}${line.endsWith(":") ? "    " : ""}`);
});

// Back and a reload bring the text back, but closing the tab would not.
let isSaved = false;
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => (isSaved ||= Boolean(detail.xhr.getResponseHeader("HX-Redirect"))));
addEventListener("beforeunload", (event) => !isSaved && source.value !== source.defaultValue && event.preventDefault());
