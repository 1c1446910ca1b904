// What lies over what. Chromium's own hit test says who would take a touch, so the order of painting is never guessed.
//
// A layer is a node that is taken out of the flow, as every pop-up, backdrop and sticky bar is.

const isSolid = (style) => style.backgroundImage !== "none" || !/^rgba\(.*, 0\)$/.test(style.backgroundColor);
const fills = (box, view) => sizeOf(overlap(box, view)) > 0.9 * sizeOf(view);

function isBar(box, view) {
  const touches = box.map((side, n) => (n < 2 ? side <= view[n] + 1 : side >= view[n] - 1));
  return touches.filter(Boolean).length === 3;
}

function saysPopUp(element, role) {
  return (
    role === "dialog" || role === "alertdialog" || element.localName === "dialog" || element.matches(":popover-open")
  );
}

// A menu or a picker with no ARIA: a raised, framed panel with several things on it.
function looksLikePopUp({ element, style, box, count }) {
  if (style.position === "sticky" || isBar(box, reading.view)) return false;
  if (
    element.matches("[role=menu], [role=listbox]") ||
    element.querySelector("[role=menu], [role=listbox]")?.checkVisibility()
  ) {
    return count > 0 && !fills(box, reading.view);
  }
  const isFramed = style.boxShadow !== "none" || parseFloat(style.borderBottomWidth) > 0;
  return count > 1 && style.zIndex > 0 && isFramed && isSolid(style) && !fills(box, reading.view);
}

// The layers that lie between the viewer and a node, outermost last. Null if the node itself would take the touch.
function layersOver(node, point) {
  const hit = elementAt(point);
  if (!hit || encloses(node.element, hit) || hit.closest("label")?.control === node.element) return null;
  const layers = [];
  for (let each = hit; each && !encloses(each, node.element); each = parentOf(each)) {
    if (reading.layers.has(each)) layers.push(reading.layers.get(each));
  }
  // Words take no touches, and can be read through a link that is stretched over their card.
  if (node.role === "text")
    return layers.some(({ style }) => style.position === "fixed" || isSolid(style)) ? layers : null;
  return encloses(hit, node.element) ? null : layers;
}

function markLayers() {
  const backdrops = new Set();
  for (const node of reading.shown) {
    const point = centreOf(node.spot ? overlap(node.spot, node.view) : node.view);
    const layers = layersOver(node, point);
    node.covered = Boolean(layers) || reading.covers.some((box) => holds(box, point));
    const outermost = layers?.at(-1);
    if (!outermost) continue;
    const isBackdrop = outermost.element.matches(":modal") || fills(outermost.box, reading.view);
    if (isBackdrop) backdrops.add(outermost);
    const isPanel = outermost.count > 1 && outermost.style.position !== "sticky" && !isBar(outermost.box, reading.view);
    if (isPanel) outermost.node.is_pop_up = true;
  }
  for (const layer of reading.layers.values()) layer.node.is_pop_up ||= looksLikePopUp(layer);
  return backdrops;
}

// What is out of view would be under a backdrop too, unless it belongs to what lies on that.
function coverWhatIsOutOfView(node, backdrops) {
  const layer = reading.layers.get(node.element);
  if (backdrops.has(layer) || (layer && hasFreePart(node))) return;
  if (isEmpty(node.view)) node.covered = true;
  for (const child of node.children ?? []) coverWhatIsOutOfView(child, backdrops);
}

const hasFreePart = (node) => node.covered === false || (node.children ?? []).some(hasFreePart);

// The boxes of the layers that lie over a frame, whose own document cannot see them.
function coversOf(frame) {
  const covers = [...reading.covers];
  for (const { element, box } of reading.layers.values()) {
    const extent = element.matches(":modal") ? frame.view : overlap(box, frame.view);
    if (!isEmpty(extent) && !encloses(element, frame.element) && encloses(element, elementAt(centreOf(extent))))
      covers.push(extent);
  }
  return covers;
}
