// The button of templates/console/copyable.html.

const COPIED_MS = 1500;

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copies]");
  if (!button) return;
  // Unlike navigator.clipboard, this also works on the plain HTTP of `--lan`.
  getSelection().selectAllChildren(button.previousElementSibling);
  if (document.execCommand("copy")) button.firstChild.data = "Copied";
  setTimeout(() => (button.firstChild.data = "Copy"), COPIED_MS);
});
