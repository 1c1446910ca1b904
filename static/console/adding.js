// The page that adds a phone: the checks, as the server makes them.

import { openSocket } from "./live.js";

const RESULTS = {
  waiting: ["Waiting", "info"],
  passed: ["Passed", "good"],
  warning: ["Limited", "warn"],
  failed: ["Failed", "bad"],
};
const RETRY_MS = 2000;

const make = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

function show(list, checks) {
  const rows = checks.flatMap(({ name, result, detail }) => {
    const [word, tone] = RESULTS[result];
    const term = make("dt", name);
    term.append(make("span", word, `badge ${tone}`));
    return [term, make("dd", detail)];
  });
  list.replaceChildren(...rows);
  document.getElementById("ready").hidden = checks.some(({ result }) => result === "waiting" || result === "failed");
}

function watch(list) {
  const socket = openSocket(list.dataset.checks);
  socket.onmessage = ({ data }) => show(list, JSON.parse(data).checks);
  socket.onclose = () => setTimeout(watch, RETRY_MS, list);
}

document.querySelectorAll("[data-checks]").forEach(watch);
