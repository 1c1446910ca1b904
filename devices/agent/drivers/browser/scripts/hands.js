// What a phone does for its browser, and a headless Chromium does not: lists of options, pickers and exact scrolling.
// An answer with a `frame` says to ask that frame instead.

let openSelect = null;
let refused = null; // the first field that kept a form from being sent

function openInstead(event) {
  const [target] = event.composedPath();
  const select = target.closest?.("select");
  const opens = event.type === "mousedown" || event.key === "Enter" || event.key === " ";
  if (event.isTrusted && opens && isDropDown(select) && !select.disabled) {
    event.preventDefault();
    select.focus();
    openSelect = select;
  }
}

// Neither a picker, nor the computer's own programs for links such as mailto:.
function keepShut(event) {
  const path = event.composedPath();
  const link = path.find((each) => each instanceof HTMLAnchorElement && each.href);
  const isForAProgram = link && !/^(https?|javascript|blob|about):$/.test(link.protocol);
  if (isForAProgram || (path[0] instanceof HTMLInputElement && path[0].type in EXAMPLES)) event.preventDefault();
}

// The browser gives that field the focus next.
const noteRefusal = () => setTimeout(() => (refused = focusedElement()));

// Chromium's own pop-ups would take the touches, and never show. Adding a listener twice adds it once.
function listenForPickers() {
  addEventListener("mousedown", openInstead, true);
  addEventListener("keydown", openInstead, true);
  addEventListener("click", keepShut, true);
  addEventListener("invalid", noteRefusal, true);
}

function optionsOf(select) {
  return Array.from(select.querySelectorAll("option, optgroup")).filter(
    (each) => getComputedStyle(each).display !== "none",
  );
}

function openOptions() {
  if (!openSelect?.checkVisibility()) openSelect = null;
  return (
    openSelect &&
    optionsOf(openSelect).map((each) => {
      const isGroup = each instanceof HTMLOptGroupElement;
      return [tidy(each.label), Boolean(each.selected), !isGroup && !each.matches(":disabled"), isGroup];
    })
  );
}

function tellOfChange(control) {
  for (const type of ["input", "change"])
    control.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

// Close the list. The option is taken only if it is still the one that was shown.
function choose(number, label) {
  const [select, option] = [openSelect, openSelect && optionsOf(openSelect)[number]];
  openSelect = null;
  if (option && tidy(option.label) === label && !option.selected) {
    option.selected = true;
    tellOfChange(select);
  }
}

function field() {
  const element = focusedElement();
  if (frameKeys.has(element)) return { frame: frameKeys.get(element) };
  const isBox =
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && !isTickBox(element) && !(element.type in PUSH_INPUTS));
  if (!isBox && !element?.isContentEditable && !element?.editContext) return null;
  return { readOnly: Boolean(element.readOnly), example: EXAMPLES[element.type] };
}

// False if the field does not take that value, and then it keeps its own.
function setValue(value) {
  const input = focusedElement();
  if (frameKeys.has(input)) return { frame: frameKeys.get(input) };
  const trial = Object.assign(document.createElement("input"), { type: input.type });
  trial.value = value;
  if (input.type === "color" ? trial.value !== value.toLowerCase() : value && !trial.value) return false;
  input.value = trial.value;
  tellOfChange(input);
  return true;
}

// What a touch sets off, such as a scroll's listeners or a form's sending, has run by then.
function nextPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}

// Scroll the innermost box under the point that has more that way. False if the page should get the finger instead.
function scroll(from, by, pastTheFrame = false) {
  const [left, top] = by.map((distance) => distance / origin.zoom);
  const axis = Math.abs(left) > Math.abs(top) ? 0 : 1;
  const side = axis + ([left, top][axis] > 0 ? 2 : 0);
  let element = elementAt(fromDisplay(from));
  if (frameKeys.has(element) && !pastTheFrame) return { frame: frameKeys.get(element), otherwise: true };
  if (axis === 0 && element?.matches("input[type=range], [role=slider]")) return false;
  let isAtItsEnd = false;
  for (const owner = pageOverflowOwner(); element && element !== owner && element !== document.documentElement;) {
    const style = getComputedStyle(element);
    const slack = slackOf(element, style);
    if (slack[side] >= 1) {
      element.scrollBy({ left, top, behavior: "instant" });
      return true;
    }
    if (!new RegExp(`auto|manipulation|pan-${"xy"[axis]}`).test(style.touchAction)) return false;
    isAtItsEnd ||= slack[(side + 2) % 4] >= 1;
    element = style.position === "fixed" ? null : parentOf(element);
  }
  const slack = usablePageSlack();
  if (slack[side] < 1) return window === window.top && (isAtItsEnd || slack[(side + 2) % 4] >= 1);
  scrollPage([left, top].map((distance, n) => Math.max(-slack[n], Math.min(distance, slack[n + 2]))));
  return true;
}

// `scrollBy` moves only the layout viewport. On a page that is wider than the display, the view moves within that.
function scrollPage([left, top]) {
  const view = visualViewport;
  const goal = [view.pageLeft + left, view.pageTop + top];
  scrollBy({ left, top, behavior: "instant" });
  const rest = [goal[0] - view.pageLeft, goal[1] - view.pageTop];
  if (window !== window.top || rest.every((distance) => Math.abs(distance) < 1)) return;
  const marker = document.createElement("div");
  marker.style.cssText = `all: initial; position: fixed; width: ${view.width}px; height: ${view.height}px;
    left: ${view.offsetLeft + rest[0]}px; top: ${view.offsetTop + rest[1]}px`;
  document.documentElement.append(marker);
  marker.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  marker.remove();
}
