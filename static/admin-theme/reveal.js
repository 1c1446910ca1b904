// Reloading would otherwise repeat the POST, and replace the secret that was just copied.
history.replaceState(null, "", document.getElementById("done").href);

// Browsers offer the clipboard only over HTTPS and on loopback. Elsewhere a click selects the text.
for (const item of navigator.clipboard ? document.querySelectorAll(".copyable") : []) {
  const button = item.querySelector("button");
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(item.querySelector("pre").textContent);
    button.textContent = "Copied";
  });
}
