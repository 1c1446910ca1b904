// Added to every page under a hard condition. It adds no element until a pop-up shows.
function makeHard({ flings, popups }) {
  if (flings) {
    let began = [];
    addEventListener("touchstart", (event) => {
      const scrollers = new Set([document.scrollingElement, ...event.composedPath()]);
      began = [...scrollers].filter((each) => each instanceof Element).map((each) => [each, each.scrollLeft, each.scrollTop]);
    }, { capture: true, passive: true });
    addEventListener("touchend", () => {
      const share = Math.random() / 2;
      for (const [each, left, top] of began) {
        const further = { left: (each.scrollLeft - left) * share, top: (each.scrollTop - top) * share };
        if (further.left || further.top) requestAnimationFrame(() => each.scrollBy({ ...further, behavior: "smooth" }));
      }
    }, { capture: true, passive: true });
  }

  if (popups) {
    const show = () => {
      const popup = document.createElement("dialog");
      popup.style.cssText = "margin:auto;padding:24px;width:70vw;background:#fff;color:#000;border:1px solid";
      popup.innerHTML = "<p>How are we doing? Tell us in a short survey.</p><button>Not now</button>";
      popup.lastChild.addEventListener("click", () => popup.remove());
      document.body.append(popup);
      popup.showModal();
      setTimeout(() => popup.remove(), 6000); // so that a row which waits it out still reaches its commit
    };
    addEventListener("touchend", () => {
      if (Math.random() < 0.15) setTimeout(show, 200 + Math.random() * 1000);
    }, { capture: true, passive: true });
  }
}
