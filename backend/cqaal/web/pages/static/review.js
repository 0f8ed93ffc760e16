// The trusted answer of one note. Offsets count code points, as the server's do.
import { Answer, keyOf, mentionOf, piecesOf } from "./answer.js";
import { History } from "./history.js";
import * as inspector from "./inspector.js";
import { highlight, matchesOf } from "./search.js";

const form = document.querySelector("#review");
const view = form.querySelector(".answer");
const relationList = form.querySelector(".relations");
const words = form.querySelector("#words");
const occurrence = form.querySelector("#occurrence");
const matchCount = form.querySelector("#matches");
const [undoer, redoer] = ["#undo", "#redo"].map((id) => form.querySelector(id));
const remover = form.querySelector("#remove");
const keepsOverlaps = form.querySelector("#overlap");
const labelButtons = [...form.querySelectorAll("button[data-label]")];
const opinionButtons = [...form.querySelectorAll("button[data-answer]")];
const places = [...form.querySelectorAll(".place")];
const text = Array.from(JSON.parse(view.dataset.text));

const sent = form.elements.answer;
const answer = new Answer(JSON.parse(sent.dataset.onOffer), JSON.parse(sent.value));
const history = new History(answer);
const asOpened = "unsaved" in form.dataset ? null : JSON.stringify(answer);

let isSaving = false;
let matches = []; // of the typed words
let picked = null; // the [start, end] that a label or Remove applies to
let pickedEntity = null; // where that is one entity, and not a selection

const slice = (start, end) => text.slice(start, end).join("");
const wordsOf = (entity) => piecesOf(entity).map((piece) => slice(...piece)).join(" ");
const boundsOf = (element) => [Number(element.dataset.start), Number(element.dataset.end)];
const detailOf = ({ dataset }) => [dataset.kind, dataset.name, JSON.parse(dataset.about)];
const unordered = (value) => JSON.stringify([value].flat().map((each) => JSON.stringify(each)).sort());
const marksOf = (entity) => [...view.querySelectorAll("mark")].filter((mark) => mark.dataset.entity === keyOf(entity));

// An entity that reaches out of another is drawn in two pieces.
function drawn(pieces, start, end) {
  const nodes = [];
  let position = start;
  for (let rest = pieces; rest.length; ) {
    const [[from, to, entity], ...others] = rest.toSorted((a, b) => a[0] - b[0] || b[1] - a[1]);
    const inside = others.filter(([a]) => a < to).map(([a, b, each]) => [a, Math.min(b, to), each]);
    rest = others.filter(([, b]) => b > to).map(([a, b, each]) => [Math.max(a, to), b, each]);
    const button = labelButtons.find((button) => button.dataset.label === entity.label);
    const mark = Object.assign(document.createElement("mark"), { role: "button", tabIndex: 0 });
    const label = [button.dataset.title, ...inspector.detailsOf(entity)].join(" · ");
    Object.assign(mark.dataset, { start: from, end: to, entity: keyOf(entity), label });
    mark.classList.add(button.dataset.tone);
    mark.append(...drawn(inside, from, to));
    nodes.push(slice(position, from), mark);
    position = to;
  }
  return [...nodes, slice(position, end)];
}

function drawnRelation(relation) {
  const [source, target] = relation.slice(0, 2).map((end) => wordsOf(answer.entity(end)));
  const title = inspector.relationTitle(relation[2]);
  const [item, button] = ["li", "button"].map((tag) => document.createElement(tag));
  Object.assign(button, { type: "button", className: "button", textContent: "×" });
  button.ariaLabel = `${relationList.dataset.remove}: ${source} ${title} ${target}`;
  button.addEventListener("click", () => {
    answer.unrelate(relation);
    draw();
    view.focus({ preventScroll: true });
  });
  item.append(`${source} → ${title} → ${target}`, button);
  return item;
}

function draw() {
  const pieces = answer.entities.flatMap((entity) => piecesOf(entity).map((piece) => [...piece, entity]));
  view.replaceChildren(...drawn(pieces, 0, text.length));
  relationList.replaceChildren(...answer.relations.map(drawnRelation));
  sent.value = JSON.stringify(answer);
  history.record();
  [undoer.disabled, redoer.disabled] = [!history.can(-1), !history.can(1)];
  for (const place of places) {
    const isOpen = !place.dataset.kind || detailOf(place)[2].every((mention) => answer.has(mention));
    const here = place.dataset.kind ? answer.detail(...detailOf(place)) : answer.within(boundsOf(place)).map(mentionOf);
    for (const choice of place.querySelectorAll("input")) {
      choice.disabled = !isOpen;
      choice.checked = isOpen && unordered(JSON.parse(choice.value)) === unordered(here);
    }
  }
  outline();
}

function outline() {
  const entities = pickedEntity ? [pickedEntity] : picked ? answer.within(picked) : [];
  const outlined = entities.flatMap(marksOf);
  for (const mark of view.querySelectorAll("mark")) mark.classList.toggle("picked", outlined.includes(mark));
}

function pick(bounds, entity = null) {
  [picked, pickedEntity] = [bounds, entity];
  outline();
  for (const button of [...labelButtons, remover]) button.disabled = bounds === null;
  inspector.inspect(entity, answer, wordsOf);
}

function changed() {
  pick(null);
  show(null);
  draw();
}

function choose(place, value) {
  if (place.dataset.kind) answer.setDetail(...detailOf(place), value);
  else answer.replace(answer.within(boundsOf(place)), value);
  changed();
}

function show(bounds) {
  words.value = bounds ? slice(...bounds) : "";
  occurrence.parentElement.hidden = true;
  [matches, matchCount.textContent] = [[], ""];
  highlight(view, matches);
}

function mark(label) {
  const bounds = picked;
  const stays = keepsOverlaps.checked && label !== undefined;
  const removed = stays ? [] : pickedEntity ? [pickedEntity] : answer.within(bounds);
  const mention = [...bounds, label, pickedEntity?.parts ?? []];
  answer.replace(removed, label === undefined ? [] : [mention], { inherits: true });
  const entity = label === undefined ? null : answer.entity(mention);
  if (entity) inspector.fit(entity);
  changed();
  getSelection().removeAllRanges();
  // Drawing took the focus away: it goes to the entity that now stands here, or the next.
  const marks = entity ? marksOf(entity) : [...view.querySelectorAll("mark")];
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
  matches = matchesOf(words.value, slice(0));
  const options = matches.map(([start, end], index) => {
    const around = `${slice(Math.max(start - 15, 0), start)}[${slice(start, end)}]${slice(end, end + 15)}`;
    return new Option(`${index + 1}. ${around}`);
  });
  occurrence.replaceChildren(...options);
  occurrence.parentElement.hidden = matches.length < 2;
  pickMatch(0);
}

function pickMatch(index) {
  occurrence.selectedIndex = index;
  pick(matches[index] ?? null);
  highlight(view, matches, picked);
  const none = words.value.trim() && matchCount.dataset.none;
  matchCount.textContent = matches.length ? `${index + 1} / ${matches.length}` : none;
}

function pickEntity(event) {
  if (!event.target.matches("mark") || !getSelection().isCollapsed) return;
  const entity = answer.entity(JSON.parse(event.target.dataset.entity));
  pick([entity.start, entity.end], entity);
  show(picked);
}

function movePlace(step) {
  const open = places.filter((place) => place.querySelector(":enabled"));
  const here = open.findIndex((place) => place.contains(document.activeElement));
  const place = open.at(here < 0 ? Math.min(step, 0) : (here + step) % open.length);
  (place?.querySelector(":checked") ?? place?.querySelector("input"))?.focus();
}

function step(direction) {
  history.go(direction);
  changed();
}

const isTyping = (event) => event.target.matches("textarea, input:not([type=radio], [type=checkbox])");

function commandFor(event) {
  if (event.target.closest("dialog")) return null;
  const [key, hasControl] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  // A key that is still held from the last note must not act on this one, unseen.
  const isHeld = event.repeat && (key === "enter" || (key === "n" && !isTyping(event)));
  if (isHeld) return () => {};
  if (key === "enter" && hasControl) return () => form.requestSubmit();
  if (hasControl && "zy".includes(key) && !isTyping(event)) {
    return () => step(key === "y" || event.shiftKey ? 1 : -1);
  }
  if (hasControl || event.altKey || event.isComposing) return null;
  // Enter in a field would otherwise save the answer.
  if (event.target === words || event.target === occurrence) {
    if (key === "escape") return () => view.focus({ preventScroll: true }) ?? changed();
    if (key.startsWith("arrow") && event.target === words && matches.length > 1) {
      const move = { arrowdown: 1, arrowup: matches.length - 1 }[key];
      return move && (() => pickMatch((occurrence.selectedIndex + move) % matches.length));
    }
    return key === "enter" ? () => labelButtons[0].focus() : null;
  }
  if (inspector.panel.contains(event.target)) {
    const leaves = key === "escape" || (key === "enter" && event.target.matches("input"));
    return leaves ? () => marksOf(pickedEntity)[0].focus() : null;
  }
  if (key === ".") return () => inspector.focus();
  if (key === "j" || key === "k" || (key === "enter" && event.target.matches("input"))) {
    return () => movePlace(key === "k" ? -1 : 1);
  }
  if (key === "/") return () => words.select() || words.focus();
  if (key === "delete" || key === "backspace") return () => remover.click();
  const typed = event.shiftKey ? key.toUpperCase() : key;
  const button = [...form.querySelectorAll("[data-key]")].find((one) => one.dataset.key === typed);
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
occurrence.addEventListener("change", () => pickMatch(occurrence.selectedIndex));
undoer.addEventListener("click", () => step(-1));
redoer.addEventListener("click", () => step(1));
// What is no longer shown as picked must not take a label.
document.addEventListener("pointerdown", ({ target }) => {
  if (target.closest(".tools, .answer mark, dialog") || target === document.documentElement) return;
  pick(null);
  show(null);
});
form.addEventListener("formdata", () => (isSaving = true));
addEventListener("beforeunload", (event) => {
  if (!isSaving && sent.value !== asOpened) event.preventDefault();
});
remover.addEventListener("click", () => mark());
for (const button of labelButtons) button.addEventListener("click", () => mark(button.dataset.label));
for (const button of opinionButtons) {
  button.addEventListener("click", () => {
    answer.take(JSON.parse(button.dataset.answer));
    changed();
  });
}
for (const place of places) {
  place.addEventListener("change", (event) => choose(place, JSON.parse(event.target.value)));
}
inspector.listen(answer, () => pickedEntity, draw);
changed();
