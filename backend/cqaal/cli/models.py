"""`cqaal train`, `tag` and `evaluate`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.table import Column, Table

from cqaal.cli.console import messages, progress_bar, results, warn
from cqaal.cli.options import Corpus, CorpusFile, corpus_file, takes_corpus, write
from cqaal.corpus import Score, Scores, score_spans
from cqaal.corpus.metrics import MATCHING_RULE
from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.campaign.planning import Labelling
    from cqaal.taggers import Checkpoint

app = typer.Typer()

SavedModel = Annotated[
    Path, typer.Option("--model", metavar="DIR", help="The folder that `cqaal train` wrote.")
]


@app.command()
@takes_corpus
def train(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    model: Annotated[
        Literal["bigru-crf", "bilstm-crf", "rdcnn-crf", "bert-crf"],
        typer.Option(help="The kind of tagger."),
    ] = "bigru-crf",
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
    """Train a tagger on the labelled notes of a corpus."""
    from cqaal import taggers
    from cqaal.campaign.planning import proofread

    if bert and (model != "bert-crf" or start_from):
        raise InputError("--bert needs --model bert-crf, and cannot go with --start-from")
    examples = _examples(corpus)
    held_out = taggers.Validation(_examples(validation), watch=_report) if validation else None
    if not any(example.spans for example in examples):
        warn(f"{corpus.path}: no note has an entity, so there is none to learn")
    _check_writable(out)
    taggers.use_every_core()
    with progress_bar("Training") as progress:
        tagger = taggers.train(
            proofread(examples),
            model,
            preset=preset,
            seed=seed,
            start_from=taggers.load_tagger(start_from) if start_from else None,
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
    """Write the corpus as JSON Lines, with the model's entities as its spans."""
    from cqaal.taggers import load_tagger, use_every_core
    from cqaal.taggers.documents import tag_documents

    use_every_core()
    tagger = load_tagger(model)
    documents = corpus.read()
    with progress_bar("Tagging") as progress:
        write(tag_documents(tagger, documents, progress, with_confidences=confidence))


@app.command()
@takes_corpus
def evaluate(
    corpus: Corpus,
    model: SavedModel,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Score a model against the trusted spans of a corpus: precision, recall and F1 per label."""
    from cqaal.taggers import load_tagger, use_every_core

    documents = corpus.read()
    answers = [(note.text, note.spans) for note in documents if note.spans is not None]
    if not answers:
        hint = ": run `cqaal merge` first" if any(note.annotations for note in documents) else ""
        raise InputError(f"{corpus.path}: no note has trusted `spans` to score against{hint}")
    if left_out := len(documents) - len(answers):
        warn(f"{corpus.path}: notes left out for having no trusted spans: {left_out}")
    use_every_core()
    tagger = load_tagger(model)
    with progress_bar("Tagging") as progress:
        found = tagger.tag([text for text, _ in answers], progress)
    scores = score_spans((spans for _, spans in answers), found)
    if unknown := [label for label in scores.by_label if label not in tagger.labels]:
        warn(f"{model}: the model was not trained for {', '.join(unknown)}")
    (_print_json if as_json else _print_table)(scores)


def _examples(corpus: CorpusFile) -> list["Labelling"]:
    from cqaal.campaign.planning import training_examples

    documents = corpus.read()
    labelled = [note for note in documents if note.is_labelled]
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


def _report(checkpoint: "Checkpoint") -> None:
    messages.print(f"Epoch {checkpoint.epoch:.0f}: validation F1 {checkpoint.f1:.2f}")


def _figures(score: Score) -> dict[str, float]:
    shares = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
    return {name: round(share, 2) for name, share in shares.items()} | {"entities": score.true}


def _print_json(scores: Scores) -> None:
    labels = {label: _figures(score) for label, score in scores.by_label.items()}
    print(
        json.dumps({"matching": MATCHING_RULE, "all": _figures(scores.overall), "labels": labels})
    )


def _print_table(scores: Scores) -> None:
    table = Table(Column("label", overflow="fold"), box=None, pad_edge=False)
    for heading in ("precision", "recall", "F1", "entities"):
        table.add_column(heading, justify="right", no_wrap=True)
    for label, score in (*scores.by_label.items(), ("all", scores.overall)):
        shares = (f"{share:.2f}" for share in (score.precision, score.recall, score.f1))
        table.add_row(label, *shares, str(score.true))
    results.print(table)
    results.print(f"Matching is {MATCHING_RULE}.")
