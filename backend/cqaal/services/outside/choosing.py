"""A manager's choice of sources."""

from collections.abc import Sequence

from cqaal.domain.activity import WorkerKind
from cqaal.errors import InputError
from cqaal.services.briefs import check_models
from cqaal.services.context import ProjectContext
from cqaal.services.setup import set_options
from cqaal.sources.interface import LabelMap


def set_sources(
    context: ProjectContext, actor: str, names: Sequence[str], label_map: LabelMap
) -> None:
    spellings = context.read(lambda repo: repo.project.label_spellings)
    known = {spelling.casefold() for spelling in spellings}
    if unknown := [ours for _, ours in label_map if ours.casefold() not in known]:
        raise InputError(f"the project has no label {unknown[0]!r}")
    check_models(context, names, label_map)
    set_options(context, actor, sources=tuple(dict.fromkeys(names)), label_map=label_map)
    context.enqueue(WorkerKind.TRAINING)


def remove_drafts(context: ProjectContext, actor: str, source: str) -> None:
    with context.changing() as repo:
        repo.drafts.forget(source)
        reports = repo.project.source_reports
        repo.project.source_reports = tuple(each for each in reports if each.name != source)
        context.audit(repo, actor, "remove-drafts", source=source)
