"""python -m simulators.ccks"""

import math
from typing import Annotated, Literal

import typer

from cqaal.cli.options import CorpusFile, amount, corpus_file, takes_corpus
from cqaal.console import run
from cqaal.planning.paper import NEIGHBOURS
from simulators.ccks import findings, published, side_studies
from simulators.ccks.data import invented_data, read_data
from simulators.ccks.experiment import Cell, Experiment, Protocol
from simulators.ccks.models import (
    CHINESE_BERT,
    LABELLERS,
    Models,
    Setting,
    economical_models,
    full_models,
    tiny_models,
)
from simulators.shared.options import Out, Scheduler, Seeds, Workers, new_app
from simulators.shared.runner import Runner

_PROTOCOL, _MODELS, _FURTHER = "The protocol", "The models", "Further experiments"

Data = Annotated[
    CorpusFile | None,
    typer.Option(
        parser=corpus_file,
        metavar="PATH",
        help="A folder with train.jsonl and test.jsonl, the official folders, or one corpus.",
        show_default="invented",
    ),
]
Settings = Annotated[
    Literal["converged", "matched", "both"],
    typer.Option(
        help="Train models until they stop improving, or until they have the paper's F1.",
        rich_help_panel=_PROTOCOL,
    ),
]
Batch = Annotated[
    int | None,
    typer.Option(
        "--k",
        "-k",
        min=1,
        help="Notes bought in a round.",
        show_default="70 for each 1,198 training notes",
        rich_help_panel=_PROTOCOL,
    ),
]
Neighbours = Annotated[
    int,
    typer.Option(
        "--a", "-a", min=1, help="Neighbours that judge a labeller.", rich_help_panel=_PROTOCOL
    ),
]
Costs = Annotated[
    str, typer.Option(metavar="A,B,C", help="The three costs of a note.", rich_help_panel=_PROTOCOL)
]
Rounds = Annotated[int, typer.Option(min=1, help="The most rounds.", rich_help_panel=_PROTOCOL)]
Target = Annotated[
    float | None,
    typer.Option(
        parser=amount, metavar="PERCENT", help="Stop at this F1.", rich_help_panel=_PROTOCOL
    ),
]
BertName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A name on Hugging Face, or a folder.",
        show_default=f"{CHINESE_BERT}, or a tiny one for invented data",
        rich_help_panel=_MODELS,
    ),
]
FullSize = Annotated[
    bool,
    typer.Option(
        "--full-size",
        help="Fine-tune all of BERT, and train a learner of 256 units each way anew every round.",
        rich_help_panel=_MODELS,
    ),
]
SteepCosts = Annotated[
    bool,
    typer.Option(
        "--steep-costs", help="See who is chosen at costs 1, 2, 3.", rich_help_panel=_FURTHER
    ),
]
CompareVectors = Annotated[
    bool,
    typer.Option(
        "--compare-vectors",
        help="See who is chosen if encoder states find the neighbours.",
        rich_help_panel=_FURTHER,
    ),
]

app = new_app()


@app.command()
@takes_corpus
def main(
    out: Out,
    data: Data = None,
    seeds: Seeds = 3,
    setting: Settings = "converged",
    batch: Batch = None,
    neighbours: Neighbours = NEIGHBOURS,
    costs: Costs = "1,1.2,1.5",
    rounds: Rounds = 10,
    target_f1: Target = None,
    bert: BertName = None,
    full_size: FullSize = False,
    steep_costs: SteepCosts = False,
    compare_vectors: CompareVectors = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run CQAAL and its five baselines with three model labellers, as its paper does."""
    prices = _three_costs(costs)
    if target_f1 is not None and not 1 < target_f1 <= 100:
        raise typer.BadParameter("give a percentage, such as 85", param_hint="--target-f1")
    notes = invented_data() if data is None else read_data(data)
    batch = batch or math.ceil(published.BATCH * len(notes.training) / published.TRAINING_NOTES)
    models = _models(bert, full_size=full_size, invented=data is None)
    experiment = Experiment(notes, models, Protocol(batch, neighbours, prices, rounds, target_f1))
    report = findings.open_report(out, experiment, seeds, invented=data is None)

    settings = list(Setting) if setting == "both" else [Setting(setting)]
    # Two settings of one seed, side by side, would pass the same windows through BERT twice.
    cells = [Cell(seed, each) for each in settings for seed in range(seeds)]
    runs = experiment.run(cells, Runner(workers, scheduler))

    outcomes = findings.write_protocol(report, experiment, runs)
    if steep_costs:
        side_studies.write_steep_costs(report, outcomes)
    if compare_vectors:
        side_studies.write_vectors(report, outcomes, experiment)
    report.write()


def _three_costs(text: str) -> list[float]:
    try:
        costs = sorted(map(float, text.split(",")))
    except ValueError:
        costs = []
    if len(costs) != len(LABELLERS) or not all(0 < cost < math.inf for cost in costs):
        raise typer.BadParameter("give three numbers above 0, such as 1,2,3", param_hint="--costs")
    return costs


def _models(bert: str | None, *, full_size: bool, invented: bool) -> Models:
    if full_size:
        return full_models(bert or CHINESE_BERT)
    return tiny_models() if invented and not bert else economical_models(bert or CHINESE_BERT)


if __name__ == "__main__":
    run(app)
