"""The commands of a live project, from `connect` to `disconnect`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cqaal.cli.options import LabelMapOption
from cqaal.console import messages, results, warn
from cqaal.corpus.schema import SAME_ENTITY, Schema
from cqaal.errors import LabelStudioError

if TYPE_CHECKING:
    from cqaal.services.context import ProjectContext, Services

app = typer.Typer()

ACTOR = "command line"
ProjectId = Annotated[
    int | None,
    typer.Option("--project", metavar="ID", help="Its id in Label Studio, if there are several."),
]


@app.command()
def connect(
    project: Annotated[
        int | None, typer.Option(metavar="ID", help="Attach this project, in place of making one.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Of the project to make or find.")] = None,
    label_config: Annotated[
        str,
        typer.Option(
            help="For a new project: a file, or clinical, findings or deidentification, "
            "each with -zh for Chinese."
        ),
    ] = "clinical",
    team: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The annotators, rates and budget.")
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Terms to pre-mark, or to code by.")
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="NAME", help="A BERT to label the pool, or `none`.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="hf:NAME or llm:NAME, to pre-annotate; or `none`."),
    ] = None,
    label_map: LabelMapOption = None,
    passages: Annotated[
        bool | None,
        typer.Option(
            help="Cut long notes. It adds two lines for their context to the label config."
        ),
    ] = None,
    gold_notes: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Set money aside for so many, or for 0.")
    ] = None,
) -> None:
    """Make or attach a Label Studio project, and print each annotator's link.

    It needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY. Run it again to change the team.
    """
    from cqaal.cli.status_report import print_personal_links
    from cqaal.domain.activity import WorkerKind
    from cqaal.labelstudio.label_config import read_label_config
    from cqaal.planning.team_file import read_team
    from cqaal.planning.term_list import read_terms
    from cqaal.reports.status import queue_links
    from cqaal.services import setup
    from cqaal.services.queues import repair_views

    people, listed = team and read_team(team), read_terms(terms) if terms else None
    services = open_services()
    if people:
        setup.check_users(services, [annotator.name for annotator in people.annotators])
    if project is None:
        project = setup.find_or_create_project(services, title, read_label_config(label_config))
    context = setup.connect(services, project, ACTOR)
    _set_models(context, teacher, source, label_map)
    if passages is not None:
        setup.set_passages(context, ACTOR, passages=passages)
    if gold_notes is not None:
        setup.set_options(context, ACTOR, gold_notes=gold_notes)
    if people:
        setup.set_team(context, ACTOR, people)
    if listed:
        setup.set_terms(context, ACTOR, *listed)
    ls_project = context.ls_project()
    with context.in_place_of_the_worker(WorkerKind.QUEUES):  # or both might make the same view
        repair_views(context, ls_project)
        try:
            setup.attach_backend(context)
        except LabelStudioError as error:
            warn(f"{error}. The worker will keep trying.")
    messages.print(f"Project {project} is connected.")
    _print_schema(ls_project.overview.schema)
    if not context.read(lambda repo: repo.project.options.passages):
        messages.print("Long notes are handed out whole. With --passages, they are cut.")
    for name, link in queue_links(context).items():
        results.print(f"{name}  {link}")
    print_personal_links(context)


@app.command()
def status(
    project: ProjectId = None,
    as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False,
) -> None:
    """Report the money, the notes, each annotator's queue, the model and the worker."""
    from cqaal.cli.status_report import print_status, status_figures
    from cqaal.operations.faults import model_faults, token_faults
    from cqaal.reports.status import read_status
    from cqaal.services.setup import connected_ids
    from cqaal.settings import load_settings

    services = open_services()
    ids = [project] if project is not None else connected_ids(services)
    settings = load_settings()
    of_the_token = list(token_faults(settings))
    for context in map(services.context, ids):
        current = read_status(context)
        faults = list(of_the_token)
        if version := current.project.published:
            faults += model_faults(settings.home / "models", context.project_id, version)
        if as_json:
            figures = status_figures(context, current)
            figures["errors"] += [cause for cause in faults if cause not in figures["errors"]]
            typer.echo(json.dumps(figures))
        else:
            print_status(context, current)
            for cause in faults:
                warn(cause)


@app.command()
def archive(
    project: ProjectId = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let it hand out work again.")] = False,
) -> None:
    """Empty a project's queues, and hand out no more. All its records stay."""
    from cqaal.services import setup

    context = open_project(project)
    setup.archive(context, ACTOR, archived=not undo)
    messages.print(f"Project {context.project_id} is {'active again' if undo else 'archived'}.")


@app.command()
def disconnect(
    project: Annotated[int, typer.Option(metavar="ID", help="Its id in Label Studio.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a project's notes, labels, pay records and models here. Label Studio keeps its own."""
    from cqaal.services import setup

    context = open_project(project)
    with context.reading() as repo:
        title = repo.project.title
    if not yes:
        typer.confirm(f"Erase all that cqaal holds of {title!r}?", abort=True, err=True)
    setup.disconnect(context)
    messages.print(f"Project {project} is erased.")


def _set_models(
    context: "ProjectContext", teacher: str | None, sources: list[str] | None, label_map: str | None
) -> None:
    """What is not given stays as it was."""
    from cqaal.services.models import set_pre_annotator
    from cqaal.services.outside.choosing import set_sources
    from cqaal.sources.interface import parse_label_map

    options = context.read(lambda repo: repo.project.options)
    if teacher is not None:
        set_pre_annotator(context, ACTOR, teacher=None if teacher == "none" else teacher)
    if sources or label_map is not None:
        names = [name for name in sources or options.sources if name != "none"]
        pairs = options.label_map if label_map is None else parse_label_map(label_map)
        set_sources(context, ACTOR, names, pairs)


def _print_schema(schema: Schema) -> None:
    learned = [
        f"entities ({', '.join(schema.label_controls)})",
        *(each.name for each in schema.controls if each.is_learned),
        *[f"relations ({', '.join(schema.linked_by)})"] * bool(schema.linked_by),
    ]
    kept = [each.name for each in schema.controls if not each.is_learned]
    kept += ["entities in several parts"] * (SAME_ENTITY in schema.relations)
    messages.print(f"Learned and pre-marked: {'; '.join(learned)}.")
    if kept:
        messages.print(f"Only kept and exported: {'; '.join(kept)}.")


def open_services() -> "Services":
    from cqaal.services.wiring import build_services
    from cqaal.settings import load_settings

    return build_services(load_settings())


def open_project(project_id: int | None) -> "ProjectContext":
    from cqaal.services.setup import only_project

    services = open_services()
    return services.context(only_project(services) if project_id is None else project_id)
