"""`cqaal train`, `tag` and `evaluate`."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.table import Column, Table

from cqaal import taggers
from cqaal.cli.options import Corpus, CorpusFile, corpus_file, model_name, takes_corpus, write
from cqaal.console import messages, progress_bar, results, warn
from cqaal.corpus import Document, Score, Scores, score_spans
from cqaal.corpus.holdout import for_scoring, with_relatives_set_aside
from cqaal.corpus.metrics import MATCHING_RULE
from cqaal.errors import InputError
from cqaal.taggers import LEARNER, MODEL_NAMES, Checkpoint, load_tagger, use_every_core

if TYPE_CHECKING:
    from cqaal.quality.aggregation import Labelling

app = typer.Typer()

Model = StrEnum("Model", {name: name for name in MODEL_NAMES})  # type: ignore[misc]
SavedModel = Annotated[
    Path, typer.Option("--model", metavar="DIR", help="The folder that `cqaal train` wrote.")
]


@app.command()
@takes_corpus
def train(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    model: Annotated[Model, typer.Option(help="The kind of tagger.")] = Model[LEARNER],
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="Our tuned settings, or the CQAAL paper's.")
    ] = "default",
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    epochs: Annotated[float | None, typer.Option(help="In place of the preset's number.")] = None,
    validation: Annotated[
        CorpusFile | None,
        typer.Option(
            parser=corpus_file,
            metavar="CORPUS",
            help="Held-out notes: stop once their F1 stops rising, and keep the best model.",
        ),
    ] = None,
    start_from: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model of the same kind to go on from.")
    ] = None,
    bert: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For bert-crf: a name on Hugging Face, or a folder."),
    ] = None,
) -> None:
    """Train a tagger on the labelled notes of a corpus, except those that are held out."""
    from cqaal.quality.denoising import denoise

    if bert and (model != "bert-crf" or start_from):
        raise InputError("--bert needs --model bert-crf, and cannot go with --start-from")
    others = validation.read() if validation else []
    examples = _examples(corpus, _for_training(corpus, others))
    held_out = None
    if validation:
        held_out = taggers.Validation(_examples(validation, for_scoring(others)), watch=_report)
    if not any(example.spans for example in examples):
        warn(f"{corpus.path}: no note has an entity, so there is none to learn")
    _check_writable(out)
    use_every_core()
    with progress_bar("Training") as progress:
        tagger = taggers.train(
            denoise(examples),
            model.value,
            preset=preset,
            seed=seed,
            start_from=load_tagger(start_from) if start_from else None,
            bert=bert,
            epochs=epochs,
            validation=held_out,
            progress=progress,
        )
    tagger.save(out)
    labels = ", ".join(tagger.labels) or "none"
    messages.print(f"Saved {model} in {out}. Notes: {len(examples)}. Labels: {labels}.")


@app.command()
@takes_corpus
def tag(
    corpus: Corpus,
    model: SavedModel,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add each span's probability, as `confidences`.")
    ] = False,
) -> None:
    """Write the corpus as JSON Lines, with the model's entities as its spans, marked as such."""
    from cqaal.taggers.documents import tag_documents

    use_every_core()
    tagger = load_tagger(model)
    documents = corpus.read()
    with progress_bar("Tagging") as progress:
        name = model_name(model)
        write(tag_documents(tagger, name, documents, progress, with_confidences=confidence))


@app.command()
@takes_corpus
def evaluate(
    corpus: Corpus,
    model: SavedModel,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Score a model on a corpus's evaluation notes, or else on all: precision, recall and F1."""
    everything = corpus.read()
    documents = for_scoring(everything)
    kind = "note" if len(documents) == len(everything) else f"{documents[0].role} note"
    answers = [(note.text, note.best_spans) for note in documents if note.best_spans is not None]
    if not answers:
        cure = ": run `cqaal merge` first" if any(note.annotations for note in documents) else ""
        raise InputError(f"{corpus.path}: no {kind} has trusted `spans` to score against{cure}")
    if others := len(everything) - len(documents):
        warn(f"{corpus.path}: only the {kind}s are scored; other notes left out: {others}")
    if left_out := len(documents) - len(answers):
        warn(f"{corpus.path}: notes left out for having no trusted spans: {left_out}")
    use_every_core()
    tagger = load_tagger(model)
    with progress_bar("Tagging") as progress:
        found = tagger.tag([text for text, _ in answers], progress)
    scores = score_spans((spans for _, spans in answers), found)
    if unknown := [label for label in scores.by_label if label not in tagger.labels]:
        warn(f"{model}: the model was not trained for {', '.join(unknown)}")
    (_print_json if as_json else _print_table)(scores, model_name(model), len(answers))


def _for_training(corpus: CorpusFile, others: Sequence[Document]) -> list[Document]:
    notes = with_relatives_set_aside(corpus.read(), others)
    kept = [note for note in notes if note.role is None]
    if not kept:
        raise InputError(
            f"{corpus.path}: every note is held out by its `role`, or by its patient's"
        )
    if held_out := len(notes) - len(kept):
        warn(f"{corpus.path}: evaluation, gold and set-aside notes left out: {held_out}")
    return kept


def _examples(corpus: CorpusFile, documents: Sequence[Document]) -> list["Labelling"]:
    from cqaal.quality.aggregation import training_examples

    # A merge is learned as it stands, which is how a user opts out of denoising.
    labelled = [replace(note, spans=note.best_spans) for note in documents if note.is_labelled]
    if not any(note.text.strip() for note in labelled):
        raise InputError(
            f"{corpus.path}: no note is labelled: none has text with `spans` or `annotations`"
        )
    if len(labelled) < len(documents):
        warn(f"{corpus.path}: unlabelled notes left out: {len(documents) - len(labelled)}")
    return training_examples(labelled)


def _check_writable(folder: Path) -> None:
    """Fail now, not after the training."""
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot save a model here: {nearest} is not a writable folder")


def _report(checkpoint: Checkpoint) -> None:
    messages.print(f"Epoch {checkpoint.epoch:.0f}: validation F1 {checkpoint.f1:.2f}")


def _figures(score: Score) -> dict[str, float]:
    shares = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
    return {name: round(share, 2) for name, share in shares.items()} | {"entities": score.true}


def _print_json(scores: Scores, model: str, notes: int) -> None:
    labels = {label: _figures(score) for label, score in scores.by_label.items()}
    about = {"model": model, "notes": notes, "matching": MATCHING_RULE}
    print(json.dumps(about | {"all": _figures(scores.overall), "labels": labels}))


def _print_table(scores: Scores, model: str, notes: int) -> None:
    table = Table(Column("label", overflow="fold"), box=None, pad_edge=False)
    for heading in ("precision", "recall", "F1", "entities"):
        table.add_column(heading, justify="right", no_wrap=True)
    for label, score in (*scores.by_label.items(), ("all", scores.overall)):
        shares = (f"{share:.2f}" for share in (score.precision, score.recall, score.f1))
        table.add_row(label, *shares, str(score.true))
    results.print(table)
    results.print(f"Model: {model}. Notes: {notes:,}. Matching is {MATCHING_RULE}.")
