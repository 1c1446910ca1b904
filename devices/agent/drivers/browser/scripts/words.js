// What things are called.

const MAX_NAME_CHARS = 500;
const ICON_CLASS =
  /(?:^|\s)(?:fa|bi|mdi|ti|ri|la|ph|pi|glyphicon|octicon|lucide|feather|ion|(?:[a-z]+-)?icon)[-_]+([a-z][\w-]*)/gi;
const ICON_ATTRIBUTES = ["data-icon", "icon", "data-feather", "data-lucide", "fonticon", "svgicon"];
const ICON_STYLE =
  /^(solid|regular|light|thin|brands|duotone|fw|xs|sm|md|lg|xl|small|large|spin|white|only|button|btn)$/;
const DEED_CLASS = /(?:^|[\s_-])(prev|previous|next|back|close|clear|delete|remove|edit|add|search|menu)(?:$|[\s_-])/i;

// Icon fonts draw with characters that mean nothing.
const tidy = (text) =>
  (text ?? "")
    .replace(/[\ue000-\uf8ff\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .toWellFormed();

// The words inside an element, without those of the controls in it. They may be for screen readers alone.
function wordsIn(node, evenHidden = false) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node.matches("select, textarea, script, style")) return "";
  const { display } = getComputedStyle(node);
  if (display === "none" && !evenHidden) return "";
  const words = node.getAttribute("alt") ?? Array.from(childrenOf(node), (child) => wordsIn(child)).join("");
  return display === "inline" && node.localName !== "br" ? words : ` ${words} `;
}

function ariaName(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const labels = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  return tidy(labels.map((label) => wordsIn(label, true)).join(" ")) || tidy(element.getAttribute("aria-label"));
}

// `labels` would search the whole document for each control, so each reading makes an index.
function labelsByControl() {
  const labels = new Map();
  for (const label of document.querySelectorAll("label")) {
    const { control } = label;
    if (control) labels.set(control, [...(labels.get(control) ?? []), label]);
  }
  return labels;
}

const labelsOf = (control) => (control.getRootNode() === document ? reading.labels.get(control) : control.labels) ?? [];

function labelNames(control) {
  return [...Array.from(labelsOf(control), (label) => tidy(wordsIn(label, true))), ariaName(control)];
}

function fileStem(address) {
  return /^(?:data|blob):/.test(address) ? "" : (address.match(/([^/?#]+)\.\w+(?:[?#]|$)/)?.[1] ?? "");
}

function iconName(element) {
  for (const [, name] of (element.getAttribute("class") ?? "").matchAll(ICON_CLASS)) {
    if (!ICON_STYLE.test(name)) return name.replace(/[-_]+/g, " ");
  }
  const symbol = element.localName === "use" && element.href.baseVal.split("#")[1];
  const attributes = element.localName.endsWith("-icon") ? [...ICON_ATTRIBUTES, "name", "shape"] : ICON_ATTRIBUTES;
  return (attributes.map((name) => element.getAttribute(name)).find(Boolean) || symbol || "")
    .replace(/^.*:/, "")
    .replace(/[-_]+/g, " ");
}

// What a style sheet writes before and after an element.
function addedText(element, sides = ["::before", "::after"]) {
  return tidy(sides.map((side) => getComputedStyle(element, side).content.match(/^"([^"]*)"$/)?.[1]).join(""));
}

function addedWords(element, sides) {
  const text = addedText(element, sides);
  return /[\p{L}\p{N}].|.[\p{L}\p{N}]/u.test(text) ? text : "";
}

function drawnName(element) {
  const style = getComputedStyle(element);
  const pictures = [style.content, style.backgroundImage].map((value) => value.match(/^url\("(.*?)"/)?.[1]);
  const picture = element.getAttribute("src") ?? pictures.find(Boolean);
  return addedText(element) || fileStem(picture ?? "");
}

const deedName = (element) => element.getAttribute("class")?.match(DEED_CLASS)?.[1];

// For a button that shows no words: the best name that it, or anything in it, has.
function nameOfIcon(element) {
  const parts = [element, ...Array.prototype.slice.call(element.querySelectorAll("*"), 0, 8)];
  const ways = [
    ariaName,
    (part) => part.getAttribute("title"),
    (part) => part === element && wordsIn(part),
    iconName,
    drawnName,
    deedName,
  ];
  for (const way of ways) {
    for (const part of parts) {
      const name = tidy(way(part) || "");
      if (name) return name.slice(0, MAX_NAME_CHARS);
    }
  }
  return "";
}

function nameOfPicture(element, role) {
  const isPicture = role === "img" || element.localName === "img" || element.localName === "svg";
  if (!isPicture)
    return element.hasAttribute("title") || element.hasAttribute("aria-label")
      ? ariaName(element) || tidy(element.getAttribute("title"))
      : "";
  return (
    ariaName(element) ||
    tidy(element.getAttribute("alt") || element.getAttribute("title") || element.querySelector("title")?.textContent)
  );
}
