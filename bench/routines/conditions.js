// Added to every page under a hard condition. It adds no element until a pop-up shows.
function makeHard({ flings, popups }) {
  if (flings) {
    // A scroll that follows no tap or key is a finger's, and goes on by up to half as much again.
    const rested = new WeakMap();
    let notAFingerUntil = 0;
    for (const type of ["click", "input", "keydown"]) {
      addEventListener(type, () => (notAFingerUntil = performance.now() + 300), true);
    }
    addEventListener("scroll", ({ target }) => {
      const box = target === document ? document.scrollingElement : target;
      const [left, top] = rested.get(box) ?? [0, 0];
      rested.set(box, [box.scrollLeft, box.scrollTop]);
      if (performance.now() > notAFingerUntil) {
        const share = Math.random() / 2;
        box.scrollBy({ left: (box.scrollLeft - left) * share, top: (box.scrollTop - top) * share, behavior: "smooth" });
      }
      notAFingerUntil = performance.now() + 150; // the rest of this fling
    }, true);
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
    addEventListener("click", () => {
      if (Math.random() < 0.15) setTimeout(show, 200 + Math.random() * 1000);
    }, true);
  }
}
