// Geometry. A box is [left, top, right, bottom], in the document's own pixels until `onDisplay` has it.
//
// Each element lies in an area, with two boxes: `view` is where it shows now, and `reach` is where it could be brought
// into view by scrolling. What lies outside `reach` is hidden for good.

const boxOf = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
const widthOf = (box) => box[2] - box[0];
const heightOf = (box) => box[3] - box[1];
const sizeOf = (box) => widthOf(box) * heightOf(box);
const centreOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const isEmpty = (box) => box[2] <= box[0] || box[3] <= box[1];
const isSpeck = (box) => widthOf(box) <= 1.5 || heightOf(box) <= 1.5;
const holds = (box, [x, y]) => box[0] <= x && x < box[2] && box[1] <= y && y < box[3];
const around = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];

function overlap(a, b) {
  const left = Math.max(a[0], b[0]);
  const top = Math.max(a[1], b[1]);
  return [left, top, Math.max(left, Math.min(a[2], b[2])), Math.max(top, Math.min(a[3], b[3]))];
}

let origin = { x: 0, y: 0, zoom: 1 }; // of this document on the display, as of the last reading

function onDisplay([left, top, right, bottom]) {
  const { x, y, zoom } = origin;
  return [x + left * zoom, y + top * zoom, x + right * zoom, y + bottom * zoom].map(Math.round);
}

const fromDisplay = (sides) => sides.map((side, n) => (side - (n % 2 ? origin.y : origin.x)) / origin.zoom);

// Through shadow roots and slots, as things are drawn.
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

function encloses(outer, node) {
  while (node && node !== outer) node = parentOf(node);
  return node === outer;
}

function elementAt(point) {
  let found = document.elementFromPoint(...point);
  for (let inner; (inner = found?.shadowRoot?.elementFromPoint(...point)) && inner !== found;) found = inner;
  return found;
}

// The element whose `overflow` is the page's.
function pageOverflowOwner() {
  const root = document.documentElement;
  return getComputedStyle(root).overflow === "visible" && document.body ? document.body : root;
}

const letsScroll = (overflow) => overflow === "auto" || overflow === "scroll";

// How far a box's content goes on beyond each of its sides: left, top, right and bottom.
function slackOf(element, style) {
  const [across, down] = [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight];
  const isReversed = style.display.endsWith("flex") && style.flexDirection;
  const fromRight = element.scrollLeft < 0 || (style.direction === "rtl") !== (isReversed === "row-reverse");
  const left = element.scrollLeft + (fromRight ? across : 0);
  const top = element.scrollTop + (isReversed === "column-reverse" ? down : 0);
  const slack = [left, top, across - left, down - top];
  const scrolls = [letsScroll(style.overflowX) && across > 1, letsScroll(style.overflowY) && down > 1];
  return slack.map((distance, side) => (scrolls[side % 2] ? Math.max(0, distance) : 0));
}

// The same for the page. A phone shows a part of the layout viewport, which in turn shows a part of the page.
function pageSlack() {
  const { scrollWidth, scrollHeight, clientWidth } = document.scrollingElement ?? document.documentElement;
  const { pageLeft, pageTop, width, height } = visualViewport;
  const fromRight = getComputedStyle(document.body ?? document.documentElement).direction === "rtl";
  const left = pageLeft + (fromRight ? scrollWidth - clientWidth : 0);
  return [left, pageTop, scrollWidth - width - left, scrollHeight - height - pageTop].map((d) => Math.max(0, d));
}

// The part of that which a finger can use. A page that is locked, as under a dialog, keeps its content.
function usablePageSlack() {
  const { overflowX, overflowY } = getComputedStyle(pageOverflowOwner());
  const { offsetLeft, offsetTop, width, height } = visualViewport;
  const panning = [offsetLeft, offsetTop, innerWidth - width - offsetLeft, innerHeight - height - offsetTop];
  const isLocked = [overflowX, overflowY].map((overflow) => overflow === "hidden" || overflow === "clip");
  return pageSlack().map((distance, side) => (isLocked[side % 2] ? panning[side] : distance));
}

const withSlack = (box, slack) => [box[0] - slack[0], box[1] - slack[1], box[2] + slack[2], box[3] + slack[3]];

function asList(slack) {
  return {
    role: "list",
    slack,
    scrolls: ["horizontal", "vertical"].filter((_, axis) => slack[axis] + slack[axis + 2] > 1),
    more: ["left", "up", "right", "down"].filter((_, side) => slack[side] >= 1),
  };
}

function cutsOffContent(element, style) {
  if (element === reading.overflowOwner || element === document.documentElement) return false;
  return style.overflow !== "visible" && !/^table-(row|.*group)/.test(style.display);
}

// The area inside a box that cuts off its content.
function areaInside(area, box, style, slack) {
  const cuts = [style.overflowX !== "visible", style.overflowY !== "visible"];
  const cut = (outer) =>
    overlap(
      outer,
      box.map((side, n) => (cuts[n % 2] ? side : outer[n])),
    );
  const reach = cut(area.reach);
  return { view: cut(area.view), reach: isSpeck(reach) ? [0, 0, 0, 0] : withSlack(reach, slack) };
}
