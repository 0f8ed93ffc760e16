"""What was repaired or left out on the way in or out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from enum import Enum

from cqaal.errors import InputError, MissingExtraError
from cqaal.messages import phrase

_EXAMPLES = 5
MOST_LISTED = 1000  # bad records


class Rule(Enum):
    """Each value says what is counted and what was done with it."""

    # Files
    ENCODING = "files that are not UTF-8, whose encoding was inferred (--encoding overrides it)"
    OTHER_FILES = "files that hold no notes, left out"
    ONE_NOTE = "files of plain text, read as one note (--format lines reads a note a line)"
    OTHER_SHEETS = "sheets that are hidden or have other columns, left out"
    OTHER_ROWS = "rows above or below the table, left out"
    HIDDEN_ROWS = "rows that are hidden or filtered out, read all the same"
    OTHER_RESOURCES = "FHIR resources that are no document, or were entered in error, left out"
    SHORT_ROW = "rows with fewer cells than the header, read as they are"
    FULL_CELL = "notes that fill an Excel cell, and so may have been cut short"
    # Notes
    NO_TEXT = "rows or files with no text, left out"
    REPEATED_NOTE = "exact duplicates of an earlier note, left out"
    DUPLICATE_ID = "duplicate ids on different notes, given ~2, ~3 and so on"
    NO_GROUP = (
        "notes with no patient, so one patient may be in both training and evaluation "
        "(head the patient's column `patient id`)"
    )
    NO_MARKS = "notes with nothing marked, taken to have no entities"
    UNOPENED = (
        "notes with nothing marked, which may never have been opened, left unlabelled "
        "(--empty-means-none says that they have no entities)"
    )
    NO_KNOWN_LABEL = "answers that have none of the accepted labels, left out"
    MODEL_OUTPUT = "notes whose spans are a model's output, which is never a trusted answer"
    UNSETTLED = "notes whose spans are an unsettled merge, which is not a trusted answer"
    PARTIAL = "yes-or-no answers, which do not say what else is in their note, left out"
    SKIPPED = "skipped annotations, left out"
    SUPERSEDED = "annotations replaced by a later one from the same source"
    PREDICTION = "model predictions, left out"
    NOT_A_SPAN = "events and other marks that belong to no entity, left out"
    OTHER_TEXT = "spans on another text of the same task, left out (--text-column picks the text)"
    STRAY_SPANS = "unlabelled notes with spans under a key that is not read (rename it to spans)"
    STALE_ENTITIES = (
        "notes whose `entities` differ from their `spans`, read from `spans` "
        "(remove `spans` to read the entities)"
    )

    # Offsets
    UTF16_OFFSETS = "spans counted in UTF-16 units, moved onto their text"
    BYTE_OFFSETS = "spans counted in UTF-8 bytes, moved onto their text"
    LINE_END_OFFSETS = "spans counted with other line ends, moved onto their text"
    END_OFFSETS = "spans whose end was off by one, moved onto their text"
    STORED_TEXT = "spans whose stored text differs from the note, kept at their offsets"
    # Spans
    TRIMMED = "spans with white space at an edge, trimmed"
    BLANK_SPAN = "spans of nothing but white space, left out"
    REPEATED_SPAN = "duplicate spans, kept once"
    LABEL_CASE = "spans whose label differs from another only in case or spacing, merged into it"
    UNKNOWN_LABEL = "spans with an unknown label, left out"
    DROPPED_LABEL = "spans whose label was mapped to nothing, left out"
    # Writing
    NO_MODEL = "tables with only people's labels, since the project has no model yet"
    FIELDS = "notes with fields that the format cannot hold, written without them"
    AUTHOR = (
        "notes with no trusted answer, written as unsettled with what their annotators agree on"
    )
    DISAGREEMENT = (
        "notes whose annotators disagree, written with no spans (run `cqaal merge` first)"
    )
    PASSAGES = "notes that are labelled in part, written as a note for each labelled passage"
    DISCONTINUOUS = "entities in several parts, written as a span for each part"
    NESTED = "spans nested in a longer one, left out"
    OVERLAPPING = "spans overlapping a longer or earlier one, left out"
    DETAILS = "attributes, codes and relations, which the format cannot hold, left out"
    ALL_OUTSIDE = "unlabelled notes, written with O on every token"
    LABEL_SPACES = "spans whose label has white space, written with _ in its place"
    ID_CHANGED = "ids that the format cannot hold, changed"
    CHARACTERS = "notes with line ends or control characters that the format cannot hold, as spaces"


class Summary:
    """How often each rule was applied to one corpus. It never holds note text."""

    def __init__(self, on_bad_record: Callable[[str], None] | None = None) -> None:
        self.bad_count = 0
        self.bad_records: list[str] = []  # the place and the cause, of the first thousand
        self.on_bad_record = on_bad_record
        self.counts = Counter[Rule]()
        self.labels = Counter[str]()  # as the file has them, where only some are accepted
        self._first: dict[Rule, str] = {}
        self._names: defaultdict[Rule, dict[str, None]] = defaultdict(dict)

    def add(self, rule: Rule, place: str, *names: str, count: int = 1) -> None:
        """Count a rule's use. `names` are the labels, fields or encodings concerned."""
        if count:
            self.counts[rule] += count
            self._first.setdefault(rule, place)
            if len(self._names[rule]) <= _EXAMPLES:
                self._names[rule].update(dict.fromkeys(names))

    def reject(self, problem: InputError | str) -> None:
        """Set one record aside."""
        message = problem.args[0] if isinstance(problem, InputError) else problem
        self.bad_count += 1
        if len(self.bad_records) < MOST_LISTED:
            self.bad_records.append(message)
        if self.on_bad_record:
            self.on_bad_record(message)

    @contextmanager
    def one_record(self) -> Iterator[None]:
        """An error in here costs this record alone."""
        try:
            yield
        except MissingExtraError:
            raise
        except InputError as error:
            self.reject(error)

    def uses(self) -> list[tuple[str, str, list[str], int]]:
        """Each rule's name, first place, names and count, as `add` would take them again."""
        counts = self.counts.items()
        return [(rule.name, self._first[rule], [*self._names[rule]], n) for rule, n in counts]

    def warnings(self, without: Collection[Rule] = ()) -> list[str]:
        """One line for each rule that was applied."""
        return [self._warning(r) for r in Rule if r in self.counts and r not in without]

    def _warning(self, rule: Rule) -> str:
        names = [repr(name) for name in self._names[rule]]
        listed = ", ".join(names[:_EXAMPLES] + ["..."] * (len(names) > _EXAMPLES))
        count, place = f"{self.counts[rule]:,}", self._first[rule]
        if listed:
            return phrase(f"{rule.value}: {count} ({listed}; first at {place})")
        return phrase(f"{rule.value}: {count} (first at {place})")
