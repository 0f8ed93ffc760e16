"""A model's card: what it marks, what it learned from, how well it did, and how to guard it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cqaal.corpus import Scores
from cqaal.messages import as_code

FILE_NAME = "MODEL_CARD.md"


@dataclass(frozen=True, slots=True)
class Card:
    name: str
    kind: str
    labels: Sequence[str]
    parts: Sequence[str]
    notes: int
    entities: int
    scores: Scores | None = None
    scored_how: str = ""
    floor: float | None = None

    def write(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text("\n".join([*self._facts(), *self._scores(), ""]), "utf-8")

    def _facts(self) -> list[str]:
        floor = [] if self.floor is None else [f"| Least confidence | {self.floor:g} |"]
        return [
            f"# Model {as_code(self.name)}",
            "",
            "**This model holds fragments of the notes that it learned from.** "
            "Guard it as you guard them.",
            "",
            "| | |",
            "|---|---|",
            f"| Kind | {self.kind} |",
            f"| Labels | {', '.join(map(as_code, self.labels)) or 'None'} |",
            f"| Also finds | {', '.join(map(as_code, self.parts)) or 'Nothing else'} |",
            f"| Labelled notes or passages learned | {self.notes:,} |",
            f"| Entities in them | {self.entities:,} |",
            *floor,
            "",
            "Run it with `cqaal extract NOTES --model THIS --out findings.csv`.",
        ]

    def _scores(self) -> list[str]:
        if self.scores is None:
            return [
                "",
                "## Scores",
                "",
                "None was measured. `cqaal evaluate` scores it on your notes.",
            ]
        rows = [
            *((as_code(k), v) for k, v in self.scores.by_label.items()),
            ("All", self.scores.overall),
        ]
        return [
            *("", "## Scores", ""),
            f"{self.scored_how} Start, end and label must all match.",
            *("", "| Label | Precision | Recall | F1 | Entities |", "|---|--:|--:|--:|--:|"),
            *(
                f"| {name} | {s.precision:.1f} | {s.recall:.1f} | {s.f1:.1f} | {s.true} |"
                for name, s in rows
            ),
        ]
