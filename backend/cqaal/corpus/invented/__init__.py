"""Made-up clinical notes with known entities, for demos, simulations and tests."""

from cqaal.corpus.invented.findings import invented_findings
from cqaal.corpus.invented.notes import LABELS, invented_notes

__all__ = ["LABELS", "invented_findings", "invented_notes"]
