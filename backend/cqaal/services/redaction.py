"""A project's notes, de-identified as `cqaal redact` would."""

from functools import partial
from pathlib import Path

from cqaal.batch.redaction import FirstReading, Redaction
from cqaal.corpus.formats import Summary
from cqaal.corpus.formats.writing import write_objects
from cqaal.deidentification import THRESHOLD
from cqaal.deidentification.keys import Key
from cqaal.deidentification.redaction import Redactor, Style
from cqaal.deidentification.report import Report
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.progress import Progress
from cqaal.services.context import ProjectContext
from cqaal.services.export import export_documents, with_unlabelled
from cqaal.services.extraction import model_in_use, run_over


def write_redacted(
    context: ProjectContext,
    actor: str,
    out: Path,
    style: Style,
    model_of: ProjectContext | None,
    identifiers: tuple[str, ...],
    carried: tuple[str, ...],
    progress: Progress,
) -> Report:
    """`identifiers` and `carried` name columns. The server's key keeps pseudonyms stable."""
    with context.writing() as repo:
        if not (count := repo.notes.counts().total):
            raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
        context.audit(repo, actor, "redact", count=count)
    notes = partial(
        with_unlabelled, context, export_documents(context, merged=True), replaced=False
    )
    key = Key(context.services.settings.reveal("pseudonym_key").encode())
    with model_in_use(model_of) as choice:
        if model_of and not choice:
            raise RefusalError(Obstacle.NO_MODEL_YET)
        model = choice.open() if choice else None
        redactor = Redactor(model.name if model else "patterns", key, style, (), carried)
        version = model.version if model else None
        report = Report.of(redactor, version, THRESHOLD, has_key=True, has_known=False)
        job = Redaction(FirstReading(choice), redactor, report, None, identifiers)
        results = job.run(*run_over(notes(), count, model, Summary(), progress), notes)
        write_objects((note for _, note in results), "jsonl", out)
    return report
