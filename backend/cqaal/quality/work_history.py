"""What the finished work says about the people who did it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cqaal.corpus import Document, Findings, Spans
from cqaal.corpus.facts import count_details, differences
from cqaal.corpus.tokens import count_tokens
from cqaal.quality.agreement import TRUSTED
from cqaal.quality.arrays import Flags, Floats, Integers
from cqaal.quality.rubber_stamping import rubber_stamping_probability
from cqaal.quality.skill import Skill, TaskTable, estimate_skill
from cqaal.quality.time_model import TimeModel
from cqaal.quality.votes import Ballot, collect_votes
from cqaal.quality.work import Work

# Only so much is studied, which keeps a round's time flat as a project grows.
_RECENT_TASKS = 80  # of each person, and as many of their checked ones
_RECENT_HABITS = 20
_TRUSTED_VOTERS = 500
_STAMPED_QUALITY = 0.05


@dataclass(frozen=True, slots=True)
class PastTask:
    """One person's annotation of one note."""

    note: int
    person: int
    findings: Findings
    shown: Spans | None
    changed_details: bool

    @property
    def spans(self) -> Spans:
        return self.findings.spans

    @property
    def edited(self) -> bool:
        """With no record of a pre-annotation, there was none."""
        return self.changed_details or set(self.spans) != set(self.shown or ())


class WorkHistory:
    """Every annotation, oldest first, and what can be estimated from them.

    People are numbered with the `team` first, then everyone else who has annotated.
    """

    def __init__(
        self, notes: Sequence[Document], history: Sequence[Work], team: Iterable[str] = ()
    ) -> None:
        self.notes = notes
        annotated = [(index, note) for index, note in enumerate(notes) if note.annotations]
        everyone = [*team, *(name for _, note in annotated for name in note.annotations)]
        self.people = {name: person for person, name in enumerate(dict.fromkeys(everyone))}
        self.names = list(self.people)
        finished = {(work.note_id, work.annotator): when for when, work in enumerate(history)}
        dated = []
        for index, note in annotated:
            for name, findings in note.opinions.items():
                when = finished.get((note.id, name), -1)
                work = history[when] if when >= 0 else Work(note.id, name)
                seen = work.shown, work.changed_details
                dated.append((when, PastTask(index, self.people[name], findings, *seen)))
        dated.sort(key=lambda pair: pair[0])
        self.tasks = [task for _, task in dated]
        self.person = np.array([task.person for task in self.tasks], dtype=int)
        self.checked = np.array([notes[t.note].spans is not None for t in self.tasks], dtype=bool)
        self.trusted = [index for index, note in enumerate(notes) if note.spans is not None]
        self._dated = np.array([when >= 0 for when, _ in dated], dtype=bool)

    def count(self, among: Flags | slice = slice(None)) -> Floats:
        """(people,): how many of these tasks each has done."""
        return np.bincount(self.person[among], minlength=len(self.people)).astype(float)

    @cached_property
    def labels(self) -> dict[str, int]:
        """The column of each label that anyone has used."""
        answers = filter(None, (self.notes[index].answer for index in self.trusted))
        labellings = (*answers, *(task.findings for task in self.tasks))
        used = sorted({label for findings in labellings for label in findings.labels})
        return {label: column for column, label in enumerate(used)}

    @cached_property
    def rubber_stamps(self) -> Flags:
        """(people,): they seem to submit whatever they are shown."""
        recent = np.flatnonzero(self._tasks_since(slice(None)) < _RECENT_HABITS)
        tasks = [self.tasks[index] for index in recent]
        edited = np.array([task.edited for task in tasks], dtype=bool)
        was_wrong = np.array([self._was_wrong(task) for task in tasks], dtype=bool)
        return (
            rubber_stamping_probability(len(self.people), self.person[recent], edited, was_wrong)
            > 0.5
        )

    @cached_property
    def skill(self) -> Skill:
        studied = self._studied
        tasks = [self.tasks[index] for index in studied]
        agreed, marked = np.zeros((2, len(tasks), len(self.labels)))
        ballots = [
            Ballot(TRUSTED, 0, self.notes[index].text, self.notes[index].spans or ())
            for index in self.trusted[-_TRUSTED_VOTERS:]
        ]
        unchecked: defaultdict[int, list[tuple[Ballot, Findings]]] = defaultdict(list)
        for row, task in enumerate(tasks):
            note = self.notes[task.note]
            if (answer := note.answer) is None:
                ballots.append(Ballot(task.person, row, note.text, task.spans))
                unchecked[task.note].append((ballots[-1], task.findings))
                continue
            for span in (*task.spans, *answer.spans):
                marked[row, self.labels[span.label]] += 1
            for span in set(task.spans) & set(answer.spans):
                agreed[row, self.labels[span.label]] += 2
            # A wrong detail costs what a wrong label does. A right one is no further credit.
            for fact in differences(task.findings, answer):
                marked[row, self.labels[fact.about[0].label]] += 1
        # Work from a file has no dates, so none of it is older than the rest.
        age = self._tasks_since(self._dated)[studied]
        notes = np.array([task.note for task in tasks], dtype=int)
        table = TaskTable(self.person[studied], notes, age, self.checked[studied], agreed, marked)
        votes = collect_votes(ballots, self.labels, unchecked.values())
        return estimate_skill(len(self.people), table, votes, say=1.0 - self.rubber_stamps)

    @cached_property
    def quality(self) -> Floats:
        """(tasks,): the F1 to expect of each annotation, given its author's skill at the time."""
        quality = np.zeros(len(self.tasks))
        studied = self._studied
        for person in np.unique(self.person):
            own, known = np.flatnonzero(self.person == person), self.person[studied] == person
            quality[own] = np.interp(own, studied[known], self.skill.at_the_time[known])
        quality[[*filter(self.is_unread, range(len(self.tasks)))]] = _STAMPED_QUALITY
        return quality

    def is_unread(self, task: int) -> bool:
        """Whether it came back as it went out, from someone who accepts everything."""
        return bool(self.rubber_stamps[self.person[task]]) and not self.tasks[task].edited

    @cached_property
    def time_model(self) -> TimeModel:
        tasks = [self.tasks[index] for index in self._studied]
        return TimeModel.fit(len(self.people), self.person[self._studied], *self.timings(tasks))

    def timings(self, tasks: Sequence[PastTask]) -> tuple[Floats, Floats, Floats, Floats]:
        """The tasks' tokens, entities, seconds (NaN where unknown) and details."""
        rows = []
        for task in tasks:
            note = self.notes[task.note]
            taken = note.seconds.get(self.names[task.person], math.nan)
            counts = count_tokens(note.text), len(task.spans)
            rows.append((*counts, taken, count_details(task.findings)))
        tokens, entities, seconds, details = np.array(rows, dtype=float).reshape(-1, 4).T
        return tokens, entities, seconds, details

    @cached_property
    def entities_per_token(self) -> float:
        labelled = [(self.notes[index], self.notes[index].spans or ()) for index in self.trusted]
        labelled += [
            (self.notes[t.note], t.spans) for t in self.tasks if not self.rubber_stamps[t.person]
        ]
        tokens = sum(count_tokens(note.text) for note, _ in labelled)
        # Until notes are labelled: five entities in a hundred tokens.
        return (sum(len(spans) for _, spans in labelled) + 5) / (tokens + 100)

    @cached_property
    def _studied(self) -> Integers:
        recent = self._tasks_since(slice(None)) < _RECENT_TASKS
        return np.flatnonzero(
            recent | (self.checked & (self._tasks_since(self.checked) < _RECENT_TASKS))
        )

    def _tasks_since(self, counted: Flags | slice) -> Floats:
        """(tasks,): how many of the `counted` tasks each one's annotator has done since."""
        ones = np.zeros(len(self.tasks))
        ones[counted] = 1
        since = np.zeros(len(self.tasks))
        for person in np.unique(self.person):
            own = self.person == person
            since[own] = ones[own].sum() - ones[own].cumsum()
        return since

    def _was_wrong(self, task: PastTask) -> bool:
        answer = self.notes[task.note].spans
        return answer is not None and set(answer) != set(task.shown or ())
