"""python -m simulators.deid"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cqaal.console import run, warn
from cqaal.errors import InputError
from simulators.deid.columns import LAYOUT, read_columns
from simulators.deid.experiment import (
    FEWEST_TOKENS,
    INITIAL_TOKENS,
    STRATEGIES,
    Trial,
    run_seed,
    sizes_for,
)
from simulators.deid.findings import Findings
from simulators.deid.invented import invented_columns
from simulators.deid.tokens import TokenTable, tabulate
from simulators.shared.cache import fingerprint
from simulators.shared.options import Out, Scheduler, Seeds, Workers, new_app
from simulators.shared.report import Report
from simulators.shared.runner import Runner

_SWEEP = (0.03, 0.1, 0.3, 1, 3)  # times the study's batch

app = new_app()


@app.command()
def main(
    out: Out,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Token, part-of-speech and class columns.", show_default="invented"
        ),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's, where it is in doubt.")] = None,
    seeds: Seeds = 5,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Also try batches of 0.03 to 3 times the size.")
    ] = False,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Also select evenly from the predicted classes.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare uncertain, random and certain selection of tokens for de-identification."""
    table = tabulate(invented_columns()) if data is None else _read(data, encoding)
    sizes = sizes_for(len(table.labels))
    batch = sizes.initial
    settings = {
        "Corpus": f"{len(table.labels):,} tokens in {table.document[-1] + 1:,} documents",
        "Tokens": f"{batch:,} initial, {batch:,} from {sizes.pool:,}, {sizes.test:,} to test",
        "Seeds": seeds,
    }
    title = "Selection strategies for de-identification"
    report = Report(out, title, data=fingerprint(table), invented=data is None, settings=settings)

    batches = sorted({max(1, round(batch * times)) for times in _SWEEP}) if sweep else [batch]
    trials = [Trial(strategy, size) for size in batches for strategy in STRATEGIES]
    trials += [Trial(strategy, batch, balanced=True) for strategy in STRATEGIES if balanced]
    runner = Runner(workers, scheduler)
    outcomes = runner.map("Seeds", partial(run_seed, table, trials), range(seeds))

    findings = Findings(outcomes, table, batch)
    findings.write_protocol(report)
    if sweep:
        findings.write_sweep(report, batches)
    if balanced:
        findings.write_balanced(report)
    report.write()


def _read(path: Path, encoding: str | None) -> TokenTable:
    table = tabulate(read_columns(path, encoding))
    tokens = len(table.labels)
    if tokens < FEWEST_TOKENS:
        raise InputError(f"{path}: {tokens} tokens, and at least {FEWEST_TOKENS} are needed")
    if len(table.classes) < 2:
        raise InputError(f"{path}: every token has the same class; {LAYOUT}")
    if sizes_for(tokens).initial < INITIAL_TOKENS:
        warn(f"{path}: fewer tokens than the study had, so every part shrinks in proportion")
    return table


if __name__ == "__main__":
    run(app)
