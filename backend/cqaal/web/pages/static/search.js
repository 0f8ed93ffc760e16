// Finding typed words in a note, and showing where they are. Offsets count code points.
const UNSPACED = /\p{Script=Han}/u;
const LETTER = String.raw`[[\p{L}\p{N}]--\p{Script=Han}]`;
const isLetter = (character) => new RegExp(LETTER, "v").test(character);

/** Whole words in any case, whatever white space or line end stands between them. */
export function matchesOf(typed, text) {
  const wanted = Array.from(typed.trim().replace(/\s+/g, " "));
  if (!wanted.length) return [];
  const pieces = wanted.map((character, index) => {
    if (character === " ") return String.raw`\s+`;
    const mayBreak = index && [character, wanted[index - 1]].some((each) => UNSPACED.test(each));
    return String.raw`${mayBreak ? String.raw`\s*` : ""}\u{${character.codePointAt(0).toString(16)}}`;
  });
  const before = isLetter(wanted[0]) ? `(?<!${LETTER})` : "";
  const after = isLetter(wanted.at(-1)) ? `(?!${LETTER})` : "";
  const offset = (index) => Array.from(text.slice(0, index)).length;
  const found = text.matchAll(new RegExp(before + pieces.join("") + after, "giv"));
  return Array.from(found, (match) => [offset(match.index), offset(match.index + match[0].length)]);
}

function rangeOf(view, bounds) {
  const range = new Range();
  const walker = document.createTreeWalker(view, NodeFilter.SHOW_TEXT);
  for (let passed = 0; walker.nextNode(); ) {
    const characters = Array.from(walker.currentNode.data);
    const [start, end] = bounds.map((bound) => bound - passed);
    const at = (count) => [walker.currentNode, characters.slice(0, count).join("").length];
    if (start >= 0 && start < characters.length) range.setStart(...at(start));
    if (end > 0 && end <= characters.length) range.setEnd(...at(end));
    passed += characters.length;
  }
  return range;
}

/** The chosen match stands out, and is scrolled into view. */
export function highlight(view, matches, chosen) {
  CSS.highlights.set("match", new Highlight(...matches.map((each) => rangeOf(view, each))));
  CSS.highlights.delete("chosen");
  if (!chosen) return;
  const range = rangeOf(view, chosen);
  CSS.highlights.set("chosen", new Highlight(range));
  const { top, bottom } = range.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight / 2) scrollBy(0, top - innerHeight / 3);
}
