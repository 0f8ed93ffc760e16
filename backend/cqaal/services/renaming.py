"""Following a label config's labels as they come, go and are renamed. No entity is dropped."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from cqaal.domain.labels import Label, Rename, renamed
from cqaal.domain.notes import Answer, Source
from cqaal.services.context import STUDIO, Campaign
from cqaal.store.repository import Book


def follow_labels(campaign: Campaign, book: Book, offered: Sequence[Label], now: datetime) -> None:
    """Make these the project's labels. `now` is by Label Studio's clock."""
    project = book.project
    added = {label.name: label.added for label in project.labels}
    labels = tuple(replace(label, added=added.get(label.name, now)) for label in offered)
    if labels == project.labels:
        return
    left = [label for label in project.labels if all(label.name != new.name for new in labels)]
    entered = {label.title: label.name for label in labels if label.name not in added}
    project.labels = labels
    project.former_labels += tuple(replace(label, removed=now) for label in left)
    project.revision += 1
    # An old name that returns beside the new one is a label of its own from now on.
    project.renames = tuple(
        each
        for each in project.renames
        if each.merged or each.old not in entered.values() or each.new not in project.label_names
    )
    awaited = {each.old: each.new for each in project.renames if each.new in entered.values()}
    _rewrite(campaign, book, STUDIO, awaited | project.current_names())
    aliases = {label.name: entered[label.title] for label in left if label.title in entered}
    rename_labels(campaign, book, STUDIO, aliases)
    count_dropped(book, [*project.dropped_labels, *(label.name for label in left)])


def rename_labels(campaign: Campaign, book: Book, actor: str, names: Mapping[str, str]) -> None:
    """Give entities and terms their labels' new names, as soon as the label config has those."""
    project = book.project
    # Undoing a merge would take the other label's own entities along.
    merges = {(each.new, each.old) for each in project.renames if each.merged}
    names = {old: new for old, new in names.items() if (old, new) not in merges}
    if not names:
        return
    in_use = _entities(book).keys() - names.keys()
    project.renames = (
        *(e for e in project.renames if names.get(e.old) != e.new and names.get(e.new) != e.old),
        *(Rename(old, new, merged=new in in_use) for old, new in names.items()),
    )
    project.revision += 1
    _rewrite(campaign, book, actor, {o: n for o, n in names.items() if n in project.label_names})
    count_dropped(book, project.dropped_labels)


def count_dropped(book: Book, labels: Iterable[str] | None = None) -> None:
    """Ask the manager about those of the labels that have entities but have left the config."""
    counts = _entities(book)
    book.project.dropped_labels = {
        name: counts[name]
        for name in (counts if labels is None else labels)
        if counts[name] and name not in book.project.label_names
    }


def _entities(book: Book) -> Counter[str]:
    answers = [each.spans for each in book.annotations.all()]
    answers += [note.spans or () for note in book.notes.trusted()]
    spans = Counter(span.label for spans in answers for span in spans)
    return spans + Counter(book.terms.all().values())


def _rewrite(campaign: Campaign, book: Book, actor: str, names: Mapping[str, str]) -> None:
    counts = _entities(book) if names else Counter()
    names = {old: new for old, new in names.items() if counts[old]}
    if not names:
        return
    for annotation in book.annotations.all():
        annotation.spans = renamed(annotation.spans, names)
        annotation.shown = annotation.shown and renamed(annotation.shown, names)
    now, history = campaign.now(), []
    for note in book.notes.trusted():
        if (spans := renamed(note.spans or (), names)) != note.spans:
            note.spans = spans  # it stays the decision of whoever made it, when they did
            history.append(
                Answer(
                    note_key=note.key, moment=now, source=Source.RENAME, actor=actor, spans=spans
                )
            )
    book.add(*history)
    book.terms.replace({term: names.get(label, label) for term, label in book.terms.all().items()})
    for old, new in names.items():
        campaign.audit(book, actor, "rename-label", label=new, was=old, count=counts[old])
