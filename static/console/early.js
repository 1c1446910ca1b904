// Many buttons work through scripts, which can arrive after the page is on show. A click until then waits for them.
{
  let clicked = null;

  function hold(event) {
    const button = event.target.closest("button");
    if (!button) return;
    event.preventDefault();
    event.stopPropagation();
    clicked = button;
  }

  addEventListener("click", hold, true);
  addEventListener("DOMContentLoaded", () => {
    removeEventListener("click", hold, true);
    clicked?.click();
  });
}
