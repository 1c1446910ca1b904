// Reloading would otherwise repeat the POST, and replace the secret that was just copied.
history.replaceState(null, "", document.getElementById("done").href);
