"""A live project. The store maps this package's records, so changing one changes its row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from cqaal.corpus.schema import Schema
from cqaal.domain.drafts import SourceReport
from cqaal.domain.labels import CHINESE_NAMES, Label, Rename
from cqaal.domain.options import Options
from cqaal.planning.reserve import Reserve


@dataclass(eq=False, kw_only=True)
class Project:
    """One Label Studio project, under Label Studio's id."""

    id: int
    title: str
    created: datetime  # in Label Studio: tells this project from a later one with its id
    connected: datetime
    labels: tuple[Label, ...]
    schema: Schema = field(default_factory=Schema)
    terminology: str | None = None  # the digest of its coded terms
    guidelines: str = ""  # as Label Studio last had them
    source_reports: tuple[SourceReport, ...] = ()
    options: Options = Options()
    attached: bool = False  # whether Label Studio has the backend and its webhook
    missing: bool = False  # Label Studio no longer has it
    synced_to: datetime | None = None  # by Label Studio's clock
    revision: int = 1  # rises with every change that a plan or a fit might depend on
    planned_revision: int = 0
    trained_revision: int = 0
    round: int = 0
    reserve: Reserve = field(default_factory=Reserve)  # still set aside, as of the last round
    waiting_reason: str | None = None  # a WaitReason
    published: str | None = None  # the name of the model version that pre-annotates
    pinned: bool = False  # after a roll-back, newer versions are not published
    retrain_requested: bool = False
    pay_closed: datetime | None = None  # the end of the latest period that was downloaded
    text_key: str | None = None  # the field of a task that holds its note
    new_text_key: str | None = None  # the label config shows this instead; the manager is asked
    former_labels: tuple[Label, ...] = ()
    renames: tuple[Rename, ...] = ()
    # For the manager's attention: entities by a label that has left, and who has a new link.
    dropped_labels: Mapping[str, int] = field(default_factory=dict)
    new_links: tuple[str, ...] = ()

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @property
    def label_spellings(self) -> dict[str, str]:
        """Each label's name, by its name, its title, and a ready label's Chinese name."""
        in_chinese = {CHINESE_NAMES[n]: n for n in self.label_names if n in CHINESE_NAMES}
        by_title = {label.title: label.name for label in self.labels}
        return in_chinese | by_title | {name: name for name in self.label_names}

    def labels_at(self, moment: datetime) -> frozenset[str]:
        """Those of today's labels that someone who labelled at that moment was asked for."""
        labels = (*self.labels, *self.former_labels)
        asked = {self.current_name(label.name) for label in labels if label.was_offered(moment)}
        asked |= {rename.new for rename in self.renames if rename.old in asked}
        return frozenset(asked.intersection(self.label_names))

    def current_name(self, label: str) -> str:
        """What the label config calls it today. A restore there can undo a rename."""
        names = [label]
        for name in names:
            if name in self.label_names:
                return name
            later = [each.new for each in self.renames if each.old == name]
            earlier = [each.old for each in self.renames if each.new == name and not each.merged]
            names += [other for other in (*later, *earlier) if other not in names]
        return label

    def current_names(self) -> dict[str, str]:
        """The same, for each label that was renamed and has left the label config."""
        names = {name for each in self.renames for name in (each.old, each.new)}
        return {name: current for name in names if (current := self.current_name(name)) != name}
