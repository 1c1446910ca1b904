// The form of a batch or a schedule.

import { showProblem } from "../console/forms.js";

const zone = document.querySelector("[data-local-zone]");
const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && zone.value === zone.defaultValue && [...zone.list.options].some(({ value }) => value === localZone)) {
  zone.value = localZone;
}

// A routine has a prompt of its own.
const routine = document.getElementById("id_routine");
const prompt = document.getElementById("id_prompt");
function followRoutine() {
  prompt.disabled = prompt.closest(".field").hidden = Boolean(routine?.value);
}
routine?.addEventListener("change", followRoutine);
addEventListener("pageshow", followRoutine); // by then, Back has put the choice back

// A browser will not send a file that has changed since it was chosen, and would call that a network error.
const chooser = document.getElementById("id_file");
chooser.form.addEventListener("htmx:confirm", async (event) => {
  const [file] = chooser.files;
  if (!file || event.target !== chooser.form) return;
  event.preventDefault();
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    chooser.value = "";
    return showProblem(document.getElementById("problems"), `“${file.name}” has changed since you chose it. Choose it again.`);
  }
  event.detail.issueRequest(true);
});
