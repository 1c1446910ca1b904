// On a routine's page, the large picture follows the line that is pointed at.

const large = document.getElementById("large");

function show({ target }) {
  const picture = target.closest(".thumb")?.querySelector("img") ?? target.closest(".program > li")?.querySelector("img");
  if (!picture) return;
  Object.assign(large.querySelector("img"), { src: picture.src, alt: picture.alt });
  large.querySelector("figcaption").textContent = picture.alt;
}

if (large) for (const event of ["pointerover", "focusin"]) document.querySelector(".program").addEventListener(event, show);
