// The trusted answer of one note. Offsets count code points, as the server's do.
const form = document.querySelector("#review");
const view = form.querySelector(".answer");
const words = form.querySelector("#words");
const occurrence = form.querySelector("#occurrence");
const remover = form.querySelector("#remove");
const labelButtons = [...form.querySelectorAll("button[data-label]")];
const opinionButtons = [...form.querySelectorAll("button[data-spans]")];
const places = [...form.querySelectorAll(".place")];
const text = Array.from(JSON.parse(view.dataset.text));

let answer = JSON.parse(form.elements.spans.value);
let picked = null; // the [start, end] that a label or Remove applies to

const slice = (start, end) => text.slice(start, end).join("");
const overlaps = (a, b) => a[0] < b[1] && b[0] < a[1];
const boundsOf = (element) => [Number(element.dataset.start), Number(element.dataset.end)];

function piece(start, end, label) {
  const element = document.createElement(label === undefined ? "span" : "mark");
  element.textContent = slice(start, end);
  Object.assign(element.dataset, { start, end });
  if (label !== undefined) {
    const button = labelButtons.find((button) => button.dataset.label === label);
    element.classList.add(button.dataset.tone);
    element.dataset.label = button.dataset.title;
    element.role = "button";
    element.tabIndex = 0;
  }
  return element;
}

function draw() {
  const pieces = [];
  let position = 0;
  for (const [start, end, label] of answer) {
    pieces.push(piece(position, start), piece(start, end, label));
    position = end;
  }
  view.replaceChildren(...pieces, piece(position, text.length));
  form.elements.spans.value = JSON.stringify(answer);
  for (const place of places) {
    const here = JSON.stringify(answer.filter((span) => overlaps(span, boundsOf(place))));
    for (const choice of place.querySelectorAll("input")) {
      choice.checked = JSON.stringify(JSON.parse(choice.value)) === here;
    }
  }
  pick(null);
}

function replace(bounds, spans) {
  answer = answer.filter((span) => !overlaps(span, bounds)).concat(spans);
  answer.sort((a, b) => a[0] - b[0]);
  draw();
}

function pick(bounds) {
  picked = bounds;
  for (const mark of view.querySelectorAll("mark")) {
    mark.classList.toggle("picked", bounds !== null && overlaps(boundsOf(mark), bounds));
  }
  for (const button of [...labelButtons, remover]) button.disabled = bounds === null;
}

function show(bounds) {
  words.value = bounds ? slice(...bounds) : "";
  occurrence.parentElement.hidden = true;
}

function mark(label) {
  const bounds = picked;
  replace(bounds, label === undefined ? [] : [[...bounds, label]]);
  show(null);
  getSelection().removeAllRanges();
  // Drawing took the focus away: it goes to the entity that now stands here, or the next.
  const marks = [...view.querySelectorAll("mark")];
  (marks.find((mark) => boundsOf(mark)[1] > bounds[0]) ?? view).focus({ preventScroll: true });
}

function offsetOf(node, offset) {
  const before = new Range();
  before.selectNodeContents(view);
  const side = before.comparePoint(node, offset);
  if (side !== 0) return side < 0 ? 0 : text.length;
  before.setEnd(node, offset);
  return Array.from(before.toString()).length;
}

function pickSelection() {
  const selection = getSelection();
  if (selection.isCollapsed || !view.contains(selection.anchorNode)) return;
  const range = selection.getRangeAt(0);
  let start = offsetOf(range.startContainer, range.startOffset);
  let end = offsetOf(range.endContainer, range.endOffset);
  while (start < end && !text[start].trim()) start += 1;
  while (start < end && !text[end - 1].trim()) end -= 1;
  pick(start < end ? [start, end] : null);
  show(picked);
}

function pickTyped() {
  const wanted = Array.from(words.value.trim().toLowerCase());
  const found = [];
  for (let start = 0; wanted.length && start + wanted.length <= text.length; start += 1) {
    if (wanted.every((letter, index) => text[start + index].toLowerCase() === letter)) {
      const end = start + wanted.length;
      const around = `${slice(Math.max(start - 15, 0), start)}[${slice(start, end)}]${slice(end, end + 15)}`;
      found.push(new Option(`${found.length + 1}. ${around}`, JSON.stringify([start, end])));
    }
  }
  occurrence.replaceChildren(...found);
  occurrence.parentElement.hidden = found.length < 2;
  pick(found.length ? JSON.parse(occurrence.value) : null);
}

function pickEntity(event) {
  if (!event.target.matches("mark") || !getSelection().isCollapsed) return;
  pick(boundsOf(event.target));
  show(picked);
}

function movePlace(step) {
  const here = places.findIndex((place) => place.contains(document.activeElement));
  const place = places.at(here < 0 ? Math.min(step, 0) : (here + step) % places.length);
  (place?.querySelector(":checked") ?? place?.querySelector("input"))?.focus();
}

function commandFor(event) {
  const key = event.key.toLowerCase();
  if (key === "enter" && (event.ctrlKey || event.metaKey)) return () => form.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
  // Enter in a field would otherwise save the answer.
  if (event.target === words || event.target === occurrence) {
    return key === "enter" ? () => labelButtons[0].focus() : null;
  }
  if (key === "j" || key === "k" || (key === "enter" && event.target.matches("input"))) {
    return () => movePlace(key === "k" ? -1 : 1);
  }
  if (key === "/") return () => words.select() || words.focus();
  if (key === "delete" || key === "backspace") return () => remover.click();
  const button = [...form.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  return button && (() => button.click());
}

document.addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
});
document.addEventListener("selectionchange", pickSelection);
view.addEventListener("focusin", pickEntity);
view.addEventListener("click", pickEntity);
words.addEventListener("input", pickTyped);
occurrence.addEventListener("change", () => pick(JSON.parse(occurrence.value)));
remover.addEventListener("click", () => mark());
for (const button of labelButtons) button.addEventListener("click", () => mark(button.dataset.label));
for (const button of opinionButtons) {
  button.addEventListener("click", () => replace([0, text.length], JSON.parse(button.dataset.spans)));
}
for (const place of places) {
  place.addEventListener("change", (event) => replace(boundsOf(place), JSON.parse(event.target.value)));
}
draw();
