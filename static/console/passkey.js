// Has the browser make or use a passkey before its form is sent. `webauthnJSON` comes with django-allauth.

import { showProblem } from "./forms.js";

const button = document.querySelector("[data-passkey]");
const { form } = button;
const options = JSON.parse(document.getElementById("passkey-options").textContent);

const NEEDS_A_NAME = "Browsers offer passkeys only at an https:// address with a name, or at localhost.";
const CAUSES = {
  InvalidStateError: "That device already holds a passkey for your account.",
  SecurityError: NEEDS_A_NAME,
};

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!isSecureContext) return showProblem(form.querySelector(".problems"), NEEDS_A_NAME);
  button.disabled = true;
  try {
    const asking = button.dataset.passkey === "add" ? webauthnJSON.create(options.creation_options) : webauthnJSON.get(options.request_options);
    form.elements.credential.value = JSON.stringify(await asking);
    form.submit();
  } catch ({ name }) {
    showProblem(form.querySelector(".problems"), CAUSES[name] ?? "No passkey was given. Try again.");
    button.disabled = false;
  }
});
