"""The commands for what only a person may do to the record: decide, look back, and erase."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cqaal.cli.projects import ACTOR, ProjectId, open_project
from cqaal.console import messages, results, warn

if TYPE_CHECKING:
    from cqaal.reports.decisions import Decisions, Undecided

app = typer.Typer()

_LISTED = 20


@app.command()
def decide(
    project: ProjectId = None,
    missing: Annotated[
        Literal["keep", "discard"] | None,
        typer.Option(help="Annotations that Label Studio has lost."),
    ] = None,
    extra: Annotated[
        Literal["accept", "reject"] | None, typer.Option(help="Work that nobody planned.")
    ] = None,
    withdrawn: Annotated[
        Literal["release", "leave"] | None, typer.Option(help="Notes that cqaal has withdrawn.")
    ] = None,
    note: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only for this note. Can be repeated.")
    ] = None,
    annotator: Annotated[str | None, typer.Option(help="Only for this person's work.")] = None,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="A label has a new name.")
    ] = None,
    drop_label: Annotated[
        str | None, typer.Option(metavar="NAME", help="A label is gone for good.")
    ] = None,
    text_field: Annotated[
        str | None, typer.Option(metavar="KEY", help="Take the notes from this field from now on.")
    ] = None,
    links_sent: Annotated[
        bool, typer.Option("--links-sent", help="The annotators have their new links.")
    ] = False,
) -> None:
    """List what waits for your decision after changes in Label Studio, or decide it."""
    from cqaal.reports.decisions import read_decisions
    from cqaal.services import decisions

    def is_meant(case: "Undecided") -> bool:
        is_theirs = annotator is None or case.annotation.annotator == annotator.lower()
        return is_theirs and (not note or case.note.id in note)

    context = open_project(project)
    found = read_decisions(context)
    actions = {
        "keep": (decisions.keep_missing, found.missing, "kept"),
        "discard": (decisions.discard_missing, found.missing, "discarded"),
        "accept": (decisions.accept_extra, found.extra, "accepted"),
        "reject": (decisions.reject_extra, found.extra, "rejected"),
    }
    for act, cases, verb in (actions[choice] for choice in (missing, extra) if choice):
        count = act(context, ACTOR, {case.annotation.key for case in cases if is_meant(case)})
        messages.print(f"Annotations {verb}: {count}.")
    if withdrawn:
        keys = {each.key for each in found.withdrawn if not note or each.id in note}
        release = withdrawn == "release"
        count = decisions.decide_withdrawn(context, ACTOR, keys, release=release)
        messages.print(f"Notes {'released' if release else 'left withdrawn'}: {count}.")
    if rename:
        decisions.decide_dropped_label(context, ACTOR, *rename)
    if drop_label:
        decisions.decide_dropped_label(context, ACTOR, drop_label, None)
    if text_field:
        decisions.follow_text_field(context, ACTOR, text_field.removeprefix("$"))
    if links_sent:
        decisions.dismiss_new_links(context)
    results.print("\n".join(_questions(read_decisions(context))) or "Nothing waits for a decision.")


@app.command()
def history(
    note: Annotated[str, typer.Option(metavar="ID", help="The note's id.")],
    project: ProjectId = None,
) -> None:
    """Print every trusted answer that a note has had, and every submission, as JSON."""
    from cqaal.services.history import note_history

    typer.echo(json.dumps(note_history(open_project(project), ACTOR, note)))


@app.command()
def erase(
    note: Annotated[list[str], typer.Option(metavar="ID", help="The note's id. Can be repeated.")],
    project: ProjectId = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a note here and in Label Studio, with its labels and the models that learned it."""
    from cqaal.services.erasing import erase_notes, traces_of

    context = open_project(project)
    traces = traces_of(context, note)
    if traces.twins:
        warn(f"these notes have the same text, and stay: {', '.join(traces.twins)}")
    if not yes:
        question = (
            f"Erase {', '.join(note)} for good? Annotations: {traces.annotations}. "
            f"Tasks in Label Studio: {traces.tasks}. Models: {traces.models}."
        )
        typer.confirm(question, abort=True, err=True)
    if not erase_notes(context, ACTOR, note):
        warn("Label Studio could not be used, so the worker will delete the tasks there")
    messages.print(
        "Erased. What was paid stays on record. Backups and exports are yours to delete."
    )


def _questions(found: "Decisions") -> Iterator[str]:
    project = found.project
    if key := project.new_text_key:
        yield (
            f"The label config shows ${key}, but the notes are in ${project.text_key}. All is on "
            f"hold until you switch it back, or take the notes from there: --text-field {key}"
        )
    yield from _listed(
        "Annotations that Label Studio has lost. They still count: --missing keep|discard",
        [f"{case.note.id}  {case.annotation.annotator}" for case in found.missing],
    )
    yield from _listed(
        "Work that nobody planned. It is not paid yet: --extra accept|reject",
        [f"{case.note.id}  {case.annotation.annotator}  {case.due:.2f}" for case in found.extra],
    )
    yield from _listed(
        "Notes that are withdrawn: --withdrawn release|leave, or `cqaal erase`",
        [f"{note.id}  {note.trouble.sentence}" for note in found.withdrawn if note.trouble],
    )
    yield from _listed(
        "Labels that have left the label config: --rename OLD NEW, or --drop-label NAME",
        [f"{name}  {count} entities and terms" for name, count in project.dropped_labels.items()],
    )
    yield from _listed(
        "People whose link has changed. Send them the one in `cqaal status`, then: --links-sent",
        list(project.new_links),
    )


def _listed(heading: str, rows: list[str]) -> Iterator[str]:
    if rows:
        yield heading
        yield from (f"  {row}" for row in rows[:_LISTED])
    if len(rows) > _LISTED:
        yield f"  and {len(rows) - _LISTED} more"
