// Small behaviours that a page asks for with an attribute, since no script may be inline.

// Answering opens the next question with its buttons in the same place. The rest of a double click must miss them.
const ARMING_MS = 600;
setTimeout(() => document.querySelectorAll("[data-arming]").forEach((button) => (button.disabled = false)), ARMING_MS);
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("[data-arming]")) event.preventDefault();
  },
  true,
);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-filters] select")) target.form.requestSubmit();
  if (target.matches("[data-reveals]")) {
    for (const input of target.form.querySelectorAll("[autocomplete=one-time-code]")) {
      input.type = target.checked ? "text" : "password";
    }
  }
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});

export function showProblem(place, textContent) {
  place.replaceChildren(Object.assign(document.createElement("p"), { textContent, className: "notice error", role: "alert" }));
}

// A form that got no proper reply says so, and keeps what was typed.
const CAUSES = {
  403: "The server did not accept this form. Reload the page, and log in again if it asks.",
  413: "That is too large. A file of rows may be 20 MB at most, a routine’s file 2 MB, and any other form 512 KB.",
};
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, ({ detail }) => {
    const explains = detail.xhr.status === 503 && detail.xhr.getResponseHeader("Content-Type")?.includes("text/plain");
    const cause = explains ? detail.xhr.responseText : CAUSES[detail.xhr.status];
    showProblem(detail.target, cause ?? "The server did not confirm that. What you typed is still here: try again.");
  });
}

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  detail.target.scrollIntoView({ block: "nearest" });
  // The notice of an earlier success would seem to speak of this form. It keeps its room, so no button moves.
  if (detail.target.querySelector(".error")) document.querySelector("main > .success")?.classList.add("spent");
});
document.addEventListener("sent", ({ target }) => target.closest("form").reset());
