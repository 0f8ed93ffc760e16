"""Planning a round and merging annotations, on files."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.options import Corpus, amount, takes_corpus, write
from cqaal.console import messages, progress_bar, warn
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.corpus.passages import labelled_parts, with_parts
from cqaal.errors import InputError
from cqaal.planning.jobs import DEFAULT_STRATEGY, Objective, PlanningInput, Policy
from cqaal.planning.strategies import STRATEGIES

app = typer.Typer()

_LIMITS = "Limits"


def _share(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        parser=amount, metavar="0..1", help=text, rich_help_panel=_LIMITS
    )
    return option


@app.command()
@takes_corpus
def plan(
    corpus: Corpus,
    team_file: Annotated[
        Path, typer.Option("--team", metavar="FILE", help="The annotators and rates, in TOML.")
    ],
    spend: Annotated[
        float, typer.Option(parser=amount, metavar="X", help="The most that the round may cost.")
    ],
    strategy: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(STRATEGIES)}.")
    ] = DEFAULT_STRATEGY,
    objective: Annotated[
        Objective, typer.Option(help="The best model for the money, or the best labelled corpus.")
    ] = Objective.MODEL,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A saved tagger to choose notes with.",
            show_default="a quick one, trained on the labelled notes",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N")] = 0,
    quality_floor: Annotated[float, _share("The lowest expected F1 to give a note to.")] = 0,
    minimum_share: Annotated[float, _share("Each person's least share of the jobs.")] = 0,
    double_share: Annotated[float, _share("The share of notes to have labelled twice.")] = 0,
) -> None:
    """Choose the next notes and who labels each. Prints one JSON line for each job."""
    from cqaal.findings.extractor import Extractor
    from cqaal.planning.offline import quick_learner, spelled_as_in, without_held_out
    from cqaal.planning.round import check_policy, plan_round
    from cqaal.planning.team_file import read_team

    policy = Policy(strategy, objective, quality_floor, minimum_share, double_share)
    check_policy(policy)
    team = read_team(team_file)
    if minimum_share * len(team.annotators) > 1 + 1e-9:
        raise InputError(f"{len(team.annotators)} people cannot each have {minimum_share:.0%}")
    everything = spelled_as_in(team, labelled_parts(corpus.read()))
    team, notes = without_held_out(team, everything)
    if held_out := len(everything) - len(notes):
        warn(f"{corpus.path}: evaluation, gold and set-aside notes left out: {held_out}")
    learner = Extractor.load(model) if model else quick_learner(notes, seed)
    with progress_bar("Reading the notes") as progress:
        planned = plan_round(
            PlanningInput(notes),
            team,
            policy,
            spend=spend,
            learner=learner,
            seed=seed,
            progress=progress,
        )
    for job in planned.jobs:
        line = {
            "id": job.note_id,
            "annotator": job.annotator,
            "purpose": job.purpose,
            "estimated_cost": job.estimated_cost,
            "reason": job.reason,
        }
        sys.stdout.buffer.write(f"{json.dumps(line, ensure_ascii=False)}\n".encode())
    sys.stdout.buffer.flush()
    cost = f"{sum(job.estimated_cost for job in planned.jobs):,.2f} {team.currency}".rstrip()
    rest = "No unlabelled note is left."
    if planned.waiting:
        rest = f"Notes left waiting: {planned.waiting:,}. {planned.wait_reason.sentence}"
    messages.print(f"Jobs: {len(planned.jobs):,}, for an estimated {cost}. {rest}")


@app.command()
@takes_corpus
def merge(
    corpus: Corpus,
    proofread: Annotated[
        bool,
        typer.Option(
            "--proofread", help="Correct likely faults as training does, to train another tagger."
        ),
    ] = False,
) -> None:
    """Print each labelled note with its best answer: trusted, else a vote weighted by skill."""
    from cqaal.quality.aggregation import marked_unsettled, merge_annotations
    from cqaal.quality.denoising import denoise_notes

    # Relatives are marked first, since their held-out note may be unlabelled and so not printed.
    notes = [n for n in with_relatives_set_aside(corpus.read()) if n.is_labelled or n.passages]
    if not notes:
        warn(f"{corpus.path}: no note has spans or annotations")
    parts = labelled_parts(notes)
    merged = (denoise_notes if proofread else merge_annotations)(parts)
    write(with_parts(notes, marked_unsettled(parts, merged)))
