// The fields for the picked entity's attributes, codes and relations.
import { keyOf, mentionOf } from "./answer.js";

export const panel = document.querySelector("#inspector");
const fields = [...panel.querySelectorAll("[data-attribute]")];
const [codes, relation, target] = ["#codes", "#relation", "#target"].map((id) => panel.querySelector(id));

const listed = (value) => [value ?? []].flat().map(String);
const split = (text, separator) => text.split(separator).map((each) => each.trim()).filter(Boolean);

function appliesTo(field, label) {
  return JSON.parse(field.parentElement.dataset.labels)?.includes(label) ?? true;
}

function valueOf(field) {
  if (field.type === "number") return field.value === "" ? null : field.valueAsNumber;
  const chosen = field.options && [...field.selectedOptions].map((option) => option.value);
  const values = chosen?.filter(Boolean) ?? split(field.value, "\n");
  return values.length > 1 ? values : (values[0] ?? null);
}

/** An entity's attributes and codes in words, as the label config calls them. */
export function detailsOf(entity) {
  const titles = Object.entries(entity.attributes).flatMap(([name, value]) => {
    const options = [...(fields.find((field) => field.dataset.attribute === name)?.options ?? [])];
    return listed(value).map((word) => options.find((each) => each.value === word)?.text ?? word);
  });
  return [...titles, ...entity.codes].map((each) => (each.length > 24 ? `${each.slice(0, 23)}…` : each));
}

export const relationTitle = (name) => [...relation.options].find((each) => each.value === name)?.text ?? name;

/** Takes off the attributes that an entity's new label does not have. */
export function fit(entity) {
  for (const field of fields) {
    if (!appliesTo(field, entity.label)) delete entity.attributes[field.dataset.attribute];
  }
}

export function inspect(entity, answer, wordsOf) {
  panel.disabled = !entity;
  for (const field of fields) {
    const values = listed(entity?.attributes[field.dataset.attribute]);
    field.parentElement.hidden = Boolean(entity) && !appliesTo(field, entity.label);
    field.value = values.join("\n");
    for (const option of field.multiple ? field.options : []) option.selected = values.includes(option.value);
  }
  codes.value = entity?.codes.join(", ") ?? "";
  const others = entity ? answer.entities.filter((other) => other !== entity) : [];
  others.sort((a, b) => Math.abs(a.start - entity.start) - Math.abs(b.start - entity.start));
  target.replaceChildren(...others.map((other) => new Option(wordsOf(other), keyOf(other))));
}

export function focus() {
  [...panel.elements].find((field) => field.checkVisibility())?.focus();
}

export function listen(answer, picked, changed) {
  const set = (kind, name, value) => {
    answer.setDetail(kind, name, [mentionOf(picked())], value);
    changed();
  };
  for (const field of fields) {
    field.addEventListener("input", () => set("attribute", field.dataset.attribute, valueOf(field)));
  }
  codes.addEventListener("input", () => set("code", "", [...new Set(split(codes.value, /[,;，；]/))]));
  panel.querySelector("#relate").addEventListener("click", () => {
    if (target.value) answer.relate([mentionOf(picked()), JSON.parse(target.value), relation.value]);
    changed();
  });
}
