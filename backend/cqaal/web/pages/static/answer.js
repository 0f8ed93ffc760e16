// One note's answer as it is edited. An entity that is taken out keeps its details for its return.
export const mentionOf = ({ start, end, label, parts }) => [start, end, label, parts];
export const keyOf = (entity) => JSON.stringify(mentionOf(entity));
export const piecesOf = ({ start, end, parts }) => (parts.length ? parts : [[start, end]]);
export const overlaps = (a, b) => a[0] < b[1] && b[0] < a[1];

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const joins = ([source, target], [one, other]) =>
  (same(source, one) && same(target, other)) || (same(source, other) && same(target, one));

export class Answer {
  #known = new Map();
  #chosen = new Set();
  #relations = [];
  noteAttributes = {};

  constructor(onOffer, first) {
    this.take(onOffer);
    this.take(first);
  }

  get entities() {
    const chosen = [...this.#chosen].map((key) => this.#known.get(key));
    return chosen.sort((a, b) => a.start - b.start || b.end - a.end);
  }

  get relations() {
    return this.#relations.filter(([source, target]) => this.has(source) && this.has(target));
  }

  toJSON() {
    const { entities, relations, noteAttributes } = this;
    return { entities, relations, note_attributes: noteAttributes };
  }

  /** All of it, for `restore`. */
  snapshot() {
    return JSON.stringify([[...this.#known], [...this.#chosen], this.#relations, this.noteAttributes]);
  }

  restore(snapshot) {
    const [known, chosen, relations, noteAttributes] = JSON.parse(snapshot);
    [this.#known, this.#chosen] = [new Map(known), new Set(chosen)];
    [this.#relations, this.noteAttributes] = [relations, noteAttributes];
  }

  has(mention) {
    return this.#chosen.has(JSON.stringify(mention));
  }

  entity(mention) {
    return this.#known.get(JSON.stringify(mention));
  }

  /** One whole annotation, in place of the answer so far. */
  take({ entities, relations, note_attributes }) {
    for (const entity of entities) this.#known.set(keyOf(entity), entity);
    this.#chosen = new Set(entities.map(keyOf));
    const shown = this.relations;
    this.#relations = [...this.#relations.filter((each) => !shown.includes(each)), ...relations];
    this.noteAttributes = note_attributes;
  }

  within(bounds) {
    return this.entities.filter((each) => piecesOf(each).some((piece) => overlaps(piece, bounds)));
  }

  /** An entity that replaces just one other is a correction of it, and inherits its details. */
  replace(removed, mentions, { inherits = false } = {}) {
    for (const entity of removed) this.#chosen.delete(keyOf(entity));
    for (const mention of mentions) {
      const [start, end, label, parts] = mention;
      const entity = { attributes: {}, codes: [], ...this.entity(mention), start, end, label, parts };
      if (inherits && removed.length === 1) this.#inherit(removed[0], entity);
      this.#known.set(keyOf(entity), entity);
      this.#chosen.add(keyOf(entity));
    }
  }

  detail(kind, name, about) {
    if (kind === "relation") return this.#relations.filter((each) => joins(each, about));
    if (kind === "code") return this.entity(about[0]).codes.toSorted();
    return this.#attributes(about)[name] ?? null;
  }

  setDetail(kind, name, about, value) {
    if (kind === "relation") {
      this.#relations = [...this.#relations.filter((each) => !joins(each, about)), ...value];
    } else if (kind === "code") {
      this.entity(about[0]).codes = value;
    } else if (value === null) {
      delete this.#attributes(about)[name];
    } else {
      this.#attributes(about)[name] = value;
    }
  }

  relate(relation) {
    this.unrelate(relation);
    this.#relations.push(relation);
  }

  unrelate(relation) {
    this.#relations = this.#relations.filter((each) => !same(each, relation));
  }

  #attributes([mention]) {
    return mention ? this.entity(mention).attributes : this.noteAttributes;
  }

  #inherit(old, entity) {
    Object.assign(entity, { attributes: { ...old.attributes }, codes: [...old.codes] });
    const moved = (end) => (same(end, mentionOf(old)) ? mentionOf(entity) : end);
    this.#relations = this.#relations.map(([from, to, label]) => [moved(from), moved(to), label]);
  }
}
