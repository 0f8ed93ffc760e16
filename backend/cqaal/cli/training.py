"""`cqaal train`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cqaal import taggers
from cqaal.cli.options import Corpus, CorpusFile, corpus_file, takes_corpus
from cqaal.console import messages, progress_bar, warn
from cqaal.corpus import Document
from cqaal.corpus.holdout import for_scoring, with_relatives_set_aside
from cqaal.corpus.passages import labelled_parts
from cqaal.corpus.terms import under_labels
from cqaal.errors import InputError
from cqaal.taggers import LEARNER, MODEL_NAMES, Checkpoint, use_every_core

if TYPE_CHECKING:
    from cqaal.findings.terminology import Terminology
    from cqaal.quality.aggregation import Labelling

app = typer.Typer()

Model = StrEnum("Model", {name: name for name in MODEL_NAMES})  # type: ignore[misc]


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
    teacher: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A BERT, or its folder, to label the unlabelled notes."),
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A terminology: terms and a `code` column.")
    ] = None,
) -> None:
    """Learn every part of a corpus's labelled notes, and from its unlabelled ones."""
    from cqaal.batch.models import model_name
    from cqaal.findings.card import Card
    from cqaal.findings.components import Components
    from cqaal.findings.extractor import Extractor
    from cqaal.quality.denoising import denoise

    if bert and (model != "bert-crf" or start_from):
        raise InputError("--bert needs --model bert-crf, and cannot go with --start-from")
    others = validation.read() if validation else []
    notes = _for_training(corpus, others)
    examples = _examples(corpus, notes)
    pool = [note.text for note in notes if not note.is_labelled]
    held_out = None
    if validation:
        held_out = taggers.Validation(_examples(validation, for_scoring(others)), watch=_report)
    if not any(example.spans for example in examples):
        warn(f"{corpus.path}: no note has an entity, so there is none to learn")
    _check_writable(out)
    start = Extractor.load(start_from) if start_from else None
    inherited = start.components.terminology if start else None
    terminology = _terminology(terms, examples) if terms else inherited
    use_every_core()
    with progress_bar("Training") as progress:
        examples = denoise(examples)
        tagger = taggers.train(
            examples,
            model.value,
            preset=preset,
            seed=seed,
            start_from=start.tagger if start else None,
            bert=bert,
            epochs=epochs,
            validation=held_out,
            pool=pool,
            teacher=teacher,
            progress=progress,
        )
        components = Components.fit(examples, terminology=terminology, seed=seed)
    Extractor(tagger, components).save(out)
    entities = sum(len(example.spans) for example in examples)
    Card(
        model_name(out), model.value, tagger.labels, components.parts, len(examples), entities
    ).write(out)
    labels = ", ".join(tagger.labels) or "none"
    messages.print(f"Saved {model} in {out}. Notes: {len(examples)}. Labels: {labels}.")
    if pool:
        messages.print(f"Unlabelled notes in the pool: {len(pool)}.")
    if components.parts:
        messages.print(f"It has also learned: {', '.join(components.parts)}.")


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

    parts = labelled_parts(documents)
    # A merge is learned as it stands, which is how a user opts out of denoising.
    labelled = [replace(note, spans=note.best_spans) for note in parts if note.is_labelled]
    if not any(note.text.strip() for note in labelled):
        raise InputError(
            f"{corpus.path}: no note is labelled: none has text with `spans` or `annotations`"
        )
    return training_examples(labelled)


def _terminology(path: Path, examples: Sequence["Labelling"]) -> "Terminology":
    from cqaal.findings.terminology import Terminology
    from cqaal.planning.term_list import read_terms

    labels = {label: label for example in examples for label in example.findings.labels}
    if not (coded := read_terms(path).coded):
        raise InputError(f"{path}: no term has a code: head their column `code`")
    return Terminology.of(under_labels(coded, labels, "the corpus"))


def _check_writable(folder: Path) -> None:
    """Fail now, not after the training."""
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot save a model here: {nearest} is not a writable folder")


def _report(checkpoint: Checkpoint) -> None:
    messages.print(f"Epoch {checkpoint.epoch:.0f}: validation F1 {checkpoint.f1:.2f}")
