"""What each kind of job does. Its arguments come back from JSON as the types named here."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic_core import to_json

from cqaal.corpus.formats import Summary, download_suffix
from cqaal.deidentification.redaction import Style
from cqaal.domain.background import JobKind
from cqaal.planning.team import Annotator
from cqaal.planning.term_list import read_terms
from cqaal.services import decisions, gold, setup
from cqaal.services.background.run import PREVIEW, Run
from cqaal.services.downloads import write_labels, write_model
from cqaal.services.erasing import erase_notes
from cqaal.services.extraction import write_findings
from cqaal.services.forecasting import read_forecast
from cqaal.services.importing.files import FileImport, import_file, preview_file
from cqaal.services.importing.undoing import undo_import
from cqaal.services.models import set_pre_annotator
from cqaal.services.outside.choosing import set_sources
from cqaal.services.pay_sheet import PaySheet, write_pay_sheet
from cqaal.services.redaction import write_redacted
from cqaal.sources.interface import LabelMap

Result = Mapping[str, Any]


def _preview(run: Run, wanted: FileImport) -> None:
    preview = preview_file(run.context, run.upload(), wanted, run.progress)
    run.output(PREVIEW).write_bytes(to_json(preview))


def _import(run: Run, wanted: FileImport) -> Result:
    record = import_file(run.context, run.actor, run.upload(), wanted, Summary(), run.progress)
    return asdict(record.result)


def _undo_import(run: Run, key: int) -> Result:
    return undo_import(run.context, run.actor, key, run.progress)._asdict()


def _terms(run: Run) -> None:
    path = run.upload()
    setup.set_terms(run.context, run.actor, *read_terms(path, path.name))


def _labels(run: Run, format: str, merged: bool, unlabelled: bool) -> Result:
    path, wanted = (
        run.output(format + download_suffix(format)),
        {"merged": merged, "unlabelled": unlabelled},
    )
    with path.open("wb") as stream:
        summary = write_labels(run.context, run.actor, stream, format, run.progress, **wanted)
    return {"files": [path.name], "warnings": summary.warnings()}


def _findings(run: Run, suffix: str, carried: tuple[str, ...], omop: bool) -> Result:
    out, summary = run.output(("note_nlp" if omop else "findings") + suffix), Summary()
    paths, rows = write_findings(run.context, run.actor, out, carried, omop, summary, run.progress)
    warnings = [*summary.bad_records[:20], *summary.warnings()]
    return {"files": [each.name for each in paths], "warnings": warnings, "rows": rows}


def _redacted(
    run: Run,
    style: Style,
    model_of: int | None,
    identifiers: tuple[str, ...],
    carried: tuple[str, ...],
) -> Result:
    out, report = run.output("de-identified.jsonl"), run.output("report.md")
    teacher = None if model_of is None else run.context.services.context(model_of)
    job = style, teacher, identifiers, carried
    write_redacted(run.context, run.actor, out, *job, run.progress).write(report)
    return {"files": [out.name, report.name, "report.tasks.json"]}


def _model(run: Run, version: str) -> Result:
    with (path := run.output("model.zip")).open("wb") as stream:
        name = write_model(run.context, run.actor, stream, version)
    return {"files": [path.rename(run.output(f"{name}.zip")).name]}


def _pay_sheet(run: Run, sheet: PaySheet) -> Result:
    write_pay_sheet(run.context, run.actor, path := run.output("hours.xlsx"), sheet, run.progress)
    return {"files": [path.name]}


def _forecast(run: Run, budget: float | None, with_f1: bool) -> Result:
    spending, f1 = read_forecast(run.context, budget, with_f1=with_f1)
    return {"spending": spending, "f1": f1}


def _gold_price(run: Run, count: int, first: str, second: str) -> Result:
    return {"cost": gold.gold_price(run.context, count, first, second)}


def _sources(run: Run, names: list[str], label_map: LabelMap) -> None:
    set_sources(run.context, run.actor, names, label_map)


def _add_model(run: Run, terms: Annotator, share: float) -> None:
    setup.set_member(run.context, run.actor, terms)
    setup.set_options(run.context, run.actor, model_share=share)


def _erase(run: Run, ids: list[str]) -> Result:
    return {"is_gone_there": erase_notes(run.context, run.actor, ids)}


def _remove_project(run: Run) -> None:
    setup.disconnect(run.context)


def _plain(action: Callable[..., None]) -> Callable[..., None]:
    def handler(run: Run, **arguments: Any) -> None:
        action(run.context, run.actor, **arguments)

    return handler


HANDLERS: Mapping[JobKind, Callable[..., Result | None]] = {
    JobKind.PREVIEW: _preview,
    JobKind.IMPORT: _import,
    JobKind.UNDO_IMPORT: _undo_import,
    JobKind.TERMS: _terms,
    JobKind.LABELS: _labels,
    JobKind.FINDINGS: _findings,
    JobKind.REDACTED: _redacted,
    JobKind.MODEL: _model,
    JobKind.PAY_SHEET: _pay_sheet,
    JobKind.FORECAST: _forecast,
    JobKind.GOLD_PRICE: _gold_price,
    JobKind.GOLD: _plain(gold.draw_gold),
    JobKind.PRE_ANNOTATOR: _plain(set_pre_annotator),
    JobKind.SOURCES: _sources,
    JobKind.ADD_MODEL: _add_model,
    JobKind.PASSAGES: _plain(setup.set_passages),
    JobKind.RENAME_LABEL: _plain(decisions.decide_dropped_label),
    JobKind.FOLLOW_TEXT: _plain(decisions.follow_text_field),
    JobKind.ERASE: _erase,
    JobKind.REMOVE_PROJECT: _remove_project,
}
