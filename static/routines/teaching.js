// Small comforts of the teaching page. See tasks/routines/pages/lessons.py.

const clicks = document.getElementById("clicks");
const phone = document.getElementById("taught-phone");

// A quick phone can show its next screen between the halves of a double click, or while a key is held.
clicks?.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
clicks?.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

// The pressed button is about to go, and the next Tab must lead into the new screen.
// Not sooner: htmx forgets which button was pressed once it loses the focus.
clicks?.addEventListener("htmx:beforeSend", () => phone.matches(":focus-within") && phone.focus({ preventScroll: true }));
// What was said of one click must not be said of the next by oversight.
clicks?.addEventListener("htmx:afterRequest", ({ detail }) => {
  const wasTaken = detail.successful && !detail.xhr.responseText.trim();
  if (wasTaken && detail.requestConfig.parameters.element) clicks.elements.mode.value = "tap";
});
if (clicks) phone.focus({ preventScroll: true });

const move = document.getElementById("move");
(move?.querySelector("[aria-invalid], input[type=text]:not(.seldom)") ?? move?.querySelector("select, :checked, button"))?.focus();
move?.addEventListener("input", ({ target }) => {
  if (target.dataset.chooses) move.querySelector(`[type=radio][value=${target.dataset.chooses}]`).click();
});

// Unlike a refusal, a preview must not pull the page away from the box that is being typed in.
document.getElementById("preview")?.addEventListener("htmx:afterSwap", (event) => event.stopPropagation());
