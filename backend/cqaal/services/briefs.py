"""What a project tells an outside model."""

from collections.abc import Iterable
from dataclasses import replace

from cqaal.domain.labels import spans_with
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.services.context import ProjectContext, Services
from cqaal.sources.interface import LANGUAGE_MODEL, Brief, LabelMap, prompt_examples
from cqaal.store.repository import Repository
from cqaal.taggers import Example

_CANDIDATES = 50


def plain_brief(services: Services, project: Project) -> Brief:
    """All that a token classifier needs. The project's own map comes before the server's."""
    titles = {label.name: label.title for label in project.labels}
    return Brief(titles, (*project.options.label_map, *services.sources.label_map))


def brief_for(services: Services, repo: Repository, name: str) -> Brief:
    """No gold or evaluation note is ever an example."""
    project = repo.project
    brief = plain_brief(services, project)
    if not name.startswith(LANGUAGE_MODEL):
        return brief
    trusted = [
        Example(note.text, spans_with(project.label_names, note.spans or ()))
        for note in repo.notes.first_trusted(_CANDIDATES)
    ]
    return replace(brief, guidelines=project.guidelines, examples=prompt_examples(trusted))


def digest_of_brief(brief: Brief) -> str:
    examples = [(each.text, each.spans) for each in brief.examples]
    return digest_of(repr((dict(brief.labels), brief.label_map, brief.guidelines, examples)))


def check_models(
    context: ProjectContext, names: Iterable[str], label_map: LabelMap | None = None
) -> None:
    """It may download, so hold no transaction."""
    brief = plain_brief(context.services, context.read(lambda repo: repo.project))
    if label_map is not None:
        brief = replace(brief, label_map=(*label_map, *context.services.sources.label_map))
    for name in names:
        context.services.sources.check(name, brief)
