"""Following a label config's labels as they come, go and are renamed. No entity is dropped."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from cqaal.domain.labels import Label, Rename, renamed
from cqaal.domain.notes import Answer, Source
from cqaal.services.context import LABEL_STUDIO, ProjectContext
from cqaal.store.repository import Repository


def follow_labels(
    context: ProjectContext, repo: Repository, offered: Sequence[Label], now: datetime
) -> None:
    """Make these the project's labels. `now` is by Label Studio's clock."""
    project = repo.project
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
    _rewrite(context, repo, LABEL_STUDIO, awaited | project.current_names())
    aliases = {label.name: entered[label.title] for label in left if label.title in entered}
    rename_labels(context, repo, LABEL_STUDIO, aliases)
    count_dropped(repo, [*project.dropped_labels, *(label.name for label in left)])


def rename_labels(
    context: ProjectContext, repo: Repository, actor: str, names: Mapping[str, str]
) -> None:
    """Give entities and terms their labels' new names, as soon as the label config has those."""
    project = repo.project
    # Undoing a merge would take the other label's own entities along.
    merges = {(each.new, each.old) for each in project.renames if each.merged}
    names = {old: new for old, new in names.items() if (old, new) not in merges}
    if not names:
        return
    in_use = _entities(repo).keys() - names.keys()
    project.renames = (
        *(e for e in project.renames if names.get(e.old) != e.new and names.get(e.new) != e.old),
        *(Rename(old, new, merged=new in in_use) for old, new in names.items()),
    )
    project.revision += 1
    _rewrite(context, repo, actor, {o: n for o, n in names.items() if n in project.label_names})
    count_dropped(repo, project.dropped_labels)


def count_dropped(repo: Repository, labels: Iterable[str] | None = None) -> None:
    """Ask the manager about those of the labels that have entities but have left the config."""
    counts = _entities(repo)
    repo.project.dropped_labels = {
        name: counts[name]
        for name in (counts if labels is None else labels)
        if counts[name] and name not in repo.project.label_names
    }


def _entities(repo: Repository) -> Counter[str]:
    answers = [each.findings for each in repo.annotations.all()]
    answers += filter(None, (note.findings for note in repo.notes.trusted()))
    entities = Counter(label for findings in answers for label in findings.labels)
    return entities + Counter({label: n for label, n in repo.terms.counts().items() if label})


def _rewrite(
    context: ProjectContext, repo: Repository, actor: str, names: Mapping[str, str]
) -> None:
    counts = _entities(repo) if names else Counter()
    names = {old: new for old, new in names.items() if counts[old]}
    if not names:
        return
    for annotation in repo.annotations.all():
        annotation.findings = annotation.findings.renamed(names)
        annotation.shown = annotation.shown and renamed(annotation.shown, names)
    now, history = context.now(), []
    for note in repo.notes.trusted():
        if note.findings and (answer := note.findings.renamed(names)) != note.findings:
            note.findings = answer  # it stays the decision of whoever made it, when they did
            history.append(
                Answer(
                    note_key=note.key,
                    moment=now,
                    source=Source.RENAME,
                    actor=actor,
                    findings=answer,
                )
            )
    repo.add(*history)
    repo.terms.rename(names)
    for old, new in names.items():
        context.audit(repo, actor, "rename-label", label=new, was=old, count=counts[old])
