"""`cqaal tag` and `evaluate`."""

import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Column, Table
from rich.text import Text

from cqaal.cli.long_runs import (
    MODEL,
    Assertion,
    Examples,
    Guidelines,
    Jobs,
    Labels,
    Scheduler,
    at_least_one,
    check_apart,
    long_run,
    shards,
)
from cqaal.cli.options import (
    Corpus,
    CorpusFile,
    LabelMapOption,
    deliver,
    takes_corpus,
)
from cqaal.console import progress_bar, results, warn
from cqaal.corpus import Document, Findings, Holdout, Score, Scores, score_spans
from cqaal.corpus.facts import Kind, PartScores, score_findings
from cqaal.corpus.formats.writing import format_named_by, write_objects
from cqaal.corpus.holdout import for_scoring, with_relatives_set_aside
from cqaal.corpus.metrics import MATCHING_RULE
from cqaal.corpus.passages import labelled_parts
from cqaal.errors import InputError
from cqaal.taggers import use_every_core

app = typer.Typer()

GivenEntities = Annotated[
    bool,
    typer.Option(
        "--given-entities", help="Keep the file's own entities, and find only their details."
    ),
]
_PART_NAMES = {Kind.ENTITY: "entities", Kind.CODE: "codes", Kind.RELATION: "relations"}


@app.command()
@takes_corpus
def tag(
    corpus: Corpus,
    model: Annotated[str | None, MODEL] = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add each span's probability, as `confidences`.")
    ] = False,
    given_entities: GivenEntities = False,
    assertion: Assertion = False,
    out: Annotated[
        Path | None,
        typer.Option(help="A .jsonl, .jsonl.gz or .parquet file, to which a killed run resumes."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    label_map: LabelMapOption = None,
    labels: Labels = None,
    guidelines: Guidelines = None,
    examples: Examples = None,
) -> None:
    """Write the corpus as JSON Lines, with the model's findings as its answer, marked as such."""
    from cqaal.batch.checkpoints import state_of
    from cqaal.batch.models import ModelChoice, OutsideOptions
    from cqaal.batch.tagging import Tagging

    if model is None and not given_entities:
        raise typer.BadParameter("needed, unless with --given-entities", param_hint="--model")
    if confidence and given_entities:
        raise typer.BadParameter("given entities have none", param_hint="--confidence")
    check_apart(corpus, out)
    outside = OutsideOptions(label_map, labels, guidelines, examples.read() if examples else ())
    wanted = {"given_entities": given_entities, "with_rules": assertion}
    job = Tagging(ModelChoice.of(model, outside, with_confidences=confidence, **wanted))
    opened, format = job.model.open(), format_named_by(out)
    settings = job, corpus.options, state_of(corpus.path)
    with corpus.on_disk() if given_entities else nullcontext(corpus) as notes:
        if given_entities and all(note.marked is None for note in notes.peek()):
            raise InputError(f"{corpus.path}: no note has entities to go by{_cure(notes.peek())}")
        with long_run(
            "Tagging",
            opened,
            corpus.summary,
            out,
            settings=settings,
            jobs=jobs,
            scheduler=scheduler,
            is_threaded=not given_entities,
        ) as run:
            tagged = at_least_one(run.results(shards(notes, opened), job), corpus)
            objects = (note | {"id": name} for name, note in tagged)
            deliver(partial(write_objects, objects, format), format, out)


@app.command()
@takes_corpus
def evaluate(
    corpus: Corpus,
    model: Annotated[str, MODEL],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    given_entities: GivenEntities = False,
    label_map: LabelMapOption = None,
    labels: Labels = None,
    guidelines: Guidelines = None,
    examples: Examples = None,
) -> None:
    """Score a model on a corpus's evaluation notes, or else on all: each part apart."""
    from cqaal.batch.models import ModelChoice, OutsideOptions

    notes = _answered(corpus)
    answers = [note.marked or Findings() for note in notes]
    if given_entities and all(answer.is_flat for answer in answers):
        raise InputError(f"{corpus.path}: has nothing but spans, so no detail can be scored")
    use_every_core()
    shown = with_relatives_set_aside(examples.read(), _as_evaluation(notes)) if examples else ()
    outside = OutsideOptions(label_map, labels, guidelines, shown)
    opened = ModelChoice.of(
        model, outside, with_confidences=False, given_entities=given_entities
    ).open()
    found, step = list[Findings](), 1000 if opened.is_light else 10
    with progress_bar("Tagging") as progress:
        for first in range(0, len(notes), step):
            found += (
                each.findings if each else Findings()
                for each in opened.find(notes[first : first + step])
            )
            progress(len(found), len(notes))
    flat = score_spans((each.spans for each in answers), (each.spans for each in found))
    known = opened.tagger.labels if opened.tagger else flat.by_label
    if unknown := [label for label in flat.by_label if label not in known]:
        warn(f"{model}: the model was not trained for {', '.join(unknown)}")
    parts = () if all(answer.is_flat for answer in answers) else score_findings(answers, found)
    if as_json:
        about = {"model": opened.name, "notes": len(notes), "matching": MATCHING_RULE}
        print(json.dumps(about | _as_json(flat, parts)))
        return
    _print_tables(flat, parts[given_entities:])
    results.print(f"Model: {opened.name}. Notes: {len(notes):,}. Matching is {MATCHING_RULE}.")


def _answered(corpus: CorpusFile) -> list[Document]:
    everything = labelled_parts(corpus.read())
    documents = for_scoring(everything)
    kind = "note" if len(documents) == len(everything) else f"{documents[0].role} note"
    notes = [note for note in documents if note.best_spans is not None]
    if not notes:
        raise InputError(
            f"{corpus.path}: no {kind} has trusted `spans` to score against{_cure(documents)}"
        )
    if others := len(everything) - len(documents):
        warn(f"{corpus.path}: only the {kind}s are scored; other notes left out: {others}")
    if left_out := len(documents) - len(notes):
        warn(f"{corpus.path}: notes left out for having no trusted spans: {left_out}")
    return notes


def _as_evaluation(notes: Sequence[Document]) -> list[Document]:
    """So that none of them, nor another note of their patients, is a prompt's example."""
    return [replace(note, role=Holdout.EVALUATION) for note in notes]


def _cure(documents: Iterable[Document]) -> str:
    return ": run `cqaal merge` first" if any(note.annotations for note in documents) else ""


def _figures(score: Score, total: str) -> dict[str, float]:
    shares = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
    return {name: round(share, 2) for name, share in shares.items()} | {
        total: score.true,
        "true_positives": score.correct,
        "false_positives": score.false_positives,
        "false_negatives": score.false_negatives,
    }


def _as_json(flat: Scores, parts: Sequence[PartScores]) -> dict[str, Any]:
    def described(scores: Scores, total: str = "true") -> dict[str, Any]:
        labels = {label: _figures(score, total) for label, score in scores.by_label.items()}
        return {"all": _figures(scores.overall, total), "labels": labels}

    by_part: dict[str, Any] = {}
    for kind, name, scores in parts:
        if kind is Kind.ATTRIBUTE:
            by_part.setdefault("attributes", {})[name] = described(scores)
        else:
            by_part[_PART_NAMES[kind]] = described(scores)
    return described(flat, "entities") | ({"parts": by_part} if parts else {})


def _print_tables(flat: Scores, parts: Sequence[PartScores]) -> None:
    tables = [(name or _PART_NAMES[kind], "true", kind, scores) for kind, name, scores in parts]
    for heading, total, kind, scores in tables or [("label", "entities", Kind.ENTITY, flat)]:
        table = Table(Column(Text(heading), overflow="fold"), box=None, pad_edge=False)
        for column in ("precision", "recall", "F1", total, "TP", "FP"):
            table.add_column(column, justify="right", no_wrap=True)
        rows = () if kind is Kind.CODE else scores.by_label.items()  # there may be thousands
        for label, score in (*rows, ("all", scores.overall)):
            shares = (f"{share:.2f}" for share in (score.precision, score.recall, score.f1))
            counts = map(str, (score.true, score.correct, score.false_positives))
            table.add_row(label, *shares, *counts)
        results.print(table, *[""] * bool(parts))
