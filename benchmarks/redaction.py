"""How much `cqaal redact` removes, and at what precision: on MEDDOCAN, and on free-form notes.

Every choice is made on fifths of MEDDOCAN's training cases, and on the even free-form notes.
"""

import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import typer

from benchmarks.taggers.shared import Data, Seeds, print_table
from cqaal.batch.models import ModelChoice
from cqaal.batch.redaction import FirstReading, Redaction
from cqaal.batch.runs import SHARD_BYTES, Run
from cqaal.corpus import Document, Span, Spans, split_by_group
from cqaal.corpus.formats import Summary, read_corpus
from cqaal.corpus.formats.shards import in_shards
from cqaal.deidentification import THRESHOLD
from cqaal.deidentification.redaction import Redactor
from cqaal.deidentification.report import Report
from cqaal.taggers import Example, train

THRESHOLDS = (1.0, 0.05, 0.02, 0.01, 0.005, 0.003, 0.002, 0.001)
CASES: dict[str, Callable[[str], str]] = {
    "As written": str,
    "Lower case": str.lower,
    "Capitals": str.upper,
}
STRUCTURED = {"Dates": "FECHAS", "Phones": "NUMERO_", "E-mail": "CORREO_", "Numbers": "ID_"}
_COLUMNS = ("Recall", "Precision", "Identifiers wholly removed", "Notes wholly clean")

app = typer.Typer()


class Coverage(NamedTuple):
    """Percentages. Labels play no part: a character is covered or it is not."""

    recall: float
    precision: float
    whole_identifiers: float
    clean_notes: float


def coverage(notes: Sequence[Document], found: Sequence[Spans], prefix: str = "") -> Coverage:
    """Of the identifiers whose label starts with `prefix`."""
    hit = true = removed = 0
    whole, clean = list[bool](), list[bool]()
    for note, spans in zip(notes, found, strict=True):
        wanted = [span for span in note.spans or () if _is_among(span, note.text, prefix)]
        covered, secret = _characters(spans), _characters(wanted)
        hit, true, removed = hit + len(covered & secret), true + len(secret), removed + len(covered)
        whole += [covered >= _characters([span]) for span in wanted]
        clean.append(covered >= secret)
    return Coverage(100 * hit / true, 100 * hit / removed, 100 * mean(whole), 100 * mean(clean))


def removed(
    notes: Sequence[Document],
    model: object = None,
    threshold: float = THRESHOLD,
    case: Callable[[str], str] = str,
) -> list[Spans]:
    """By the command's own job, on the notes without their labels."""
    bare = [Document(note.id, _recased(note.text, case), group=note.group) for note in notes]
    first = FirstReading(ModelChoice.of(str(model)) if model else None, threshold)
    job = Redaction(first, Redactor("benchmark", style="mask"), Report({}))
    results = job.run(Run(Summary()), in_shards(bare, SHARD_BYTES), lambda: bare)
    return [note["spans"] for _, note in results]


def free_form(language: str) -> list[Document]:
    """Invented and model-labelled, with each identifier written as `[text|kind]`."""
    content = Path(__file__).with_name("identifiers").joinpath(f"{language}.txt").read_text("utf-8")
    notes = []
    for number, marked in enumerate(content.strip().split("\n---\n")):
        text, spans = "", []
        for plain, mention, kind in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", marked):
            text += plain + mention
            spans += [Span(len(text) - len(mention), len(text), kind)] * bool(kind)
        notes.append(Document(f"{language}{number}", text, tuple(spans)))
    return notes


@app.command()
def thresholds(data: Data, seeds: Seeds = 2) -> None:
    """Each threshold, on a fifth of the training cases."""
    notes = read_corpus(data / "meddocan/train.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        splits = [split_by_group(notes, [4, 1], seed) for seed in range(seeds)]
        runs = [(_trained(most, n, scratch), fifth) for n, (most, fifth) in enumerate(splits)]
        rows = (
            _row(f"{t:g}", [coverage(own, removed(own, m, t)) for m, own in runs])
            for t in THRESHOLDS
        )
        print_table(("Threshold", *_COLUMNS), rows)


@app.command()
def meddocan(
    data: Data,
    seeds: Seeds = 3,
    presidio: Annotated[str | None, typer.Option(help="The spaCy model for Presidio.")] = None,
) -> None:
    """Trained on all the training cases, and scored on the development ones."""
    notes, unseen = (read_corpus(data / f"meddocan/{part}.jsonl") for part in ("train", "dev"))
    with tempfile.TemporaryDirectory() as scratch:
        models = [_trained(notes, seed, scratch) for seed in range(seeds)]
        rows = [
            _row(name, [coverage(unseen, removed(unseen, m, case=case)) for m in models])
            for name, case in CASES.items()
        ]
    others = {"No model": removed(unseen)}
    if presidio:
        for name, case in CASES.items():
            others[f"Presidio, {name.lower()}"] = _by_presidio(
                [_recased(n.text, case) for n in unseen], "es", presidio
            )
    print_table(
        ("", *_COLUMNS),
        rows + [_row(name, [coverage(unseen, found)]) for name, found in others.items()],
    )
    shares = (
        (
            name,
            *(
                f"{coverage(unseen, found, prefix).whole_identifiers:.1f}"
                for prefix in STRUCTURED.values()
            ),
        )
        for name, found in others.items()
    )
    print_table(("Wholly removed", *STRUCTURED), shares)


@app.command(name="free-form")
def free_form_notes(
    model: Annotated[str | None, typer.Option(help="An hf: model for English.")] = None,
    presidio: Annotated[str | None, typer.Option(help="The spaCy model for Presidio.")] = None,
) -> None:
    """The odd notes, which no rule was written for."""
    english, chinese = free_form("en")[1::2], free_form("zh")[1::2]
    rows = [_row("English, no model", [coverage(english, removed(english))])]
    for name, case in CASES.items() if model else ():
        rows.append(
            _row(
                f"English, {model}, {name.lower()}",
                [coverage(english, removed(english, model, case=case))],
            )
        )
    if presidio:
        found = _by_presidio([note.text for note in english], "en", presidio)
        rows.append(_row("English, Presidio", [coverage(english, found)]))
    print_table(
        ("", *_COLUMNS), [*rows, _row("Chinese, no model", [coverage(chinese, removed(chinese))])]
    )


def _by_presidio(texts: Iterable[str], language: str, model: str) -> list[Spans]:
    """With its default recognisers and no least score, which gives its highest recall."""
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    vars(tldextract)["extract"] = tldextract.TLDExtract(suffix_list_urls=())  # or it goes online
    nlp = SpacyNlpEngine([{"lang_code": language, "model_name": model}])
    engine = AnalyzerEngine(nlp_engine=nlp, supported_languages=[language])
    return [
        tuple(Span(e.start, e.end, e.entity_type) for e in engine.analyze(text, language))
        for text in texts
    ]


def _trained(notes: Sequence[Document], seed: int, scratch: str) -> Path:
    train([Example(n.text, n.spans or ()) for n in notes], seed=seed).save(
        folder := Path(scratch, str(seed))
    )
    return folder


def _recased(text: str, case: Callable[[str], str]) -> str:
    return "".join(new if len(new := case(each)) == 1 else each for each in text)


def _row(title: str, runs: Sequence[Coverage]) -> tuple[str, ...]:
    """The mean, and the range if there are several runs."""
    spreads = (
        f"{mean(c):.2f}" + f" ({min(c):.2f}–{max(c):.2f})" * (len(c) > 1)
        for c in zip(*runs, strict=True)
    )
    return title, *spreads


def _is_among(span: Span, text: str, prefix: str) -> bool:
    """MEDDOCAN's ID_ labels also cover descriptions, such as "viudo", which are no numbers."""
    has_digit = any(map(str.isdecimal, text[span.start : span.end]))
    return span.label.startswith(prefix) and (prefix != "ID_" or has_digit)


def _characters(spans: Iterable[Span]) -> set[int]:
    return {position for span in spans for position in range(span.start, span.end)}


if __name__ == "__main__":
    app()
