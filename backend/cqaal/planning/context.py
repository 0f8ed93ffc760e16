"""One round's view of the notes and the team: who may have what, how well, and at what cost."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cqaal.corpus import Document
from cqaal.planning.coverage import Coverage
from cqaal.planning.estimates import Estimates
from cqaal.planning.jobs import PlanningInput, Policy
from cqaal.planning.phrases import Topics
from cqaal.planning.pool_features import PoolFeatures
from cqaal.planning.team import Team
from cqaal.quality.arrays import Flags, Floats, Integers, ratio
from cqaal.quality.skill import Estimate
from cqaal.quality.skill_map import SkillMap
from cqaal.quality.work_history import WorkHistory


class PlanningContext:
    """Notes are numbered as in the input, and people as in the team."""

    def __init__(
        self, inputs: PlanningInput, team: Team, policy: Policy, features: PoolFeatures
    ) -> None:
        self.inputs, self.policy, self.features = inputs, policy, features
        self.notes = inputs.notes
        self.names = [annotator.name for annotator in team.annotators]
        self.members = {name: person for person, name in enumerate(self.names)}
        self.history = WorkHistory(self.notes, inputs.history, self.names)
        self.index = {note_id: index for index, note_id in enumerate(features.ids)}
        self.queued = [job for job in inputs.queued if job.note_id in self.index]
        self.holders: defaultdict[int, set[str]] = defaultdict(set)  # done, queued or just planned
        for task in self.history.tasks:
            self.holders[task.note].add(self.history.names[task.person])
        for job in self.queued:
            self.holders[self.index[job.note_id]].add(job.annotator)
        taken = np.zeros(len(self.notes), dtype=bool)
        taken[[*self.holders, *self.history.trusted]] = True
        self.pool = _without_repeats(self.notes, taken)
        self._per_task = np.array([annotator.price(0) for annotator in team.annotators])
        per_second = (
            np.array([annotator.price(1) for annotator in team.annotators]) - self._per_task
        )
        self._per_second = per_second * self.of_members(self.history.time_model.pace)

    def of_members(self, values: Floats) -> Floats:
        """Leave out those in the record who are not on the team."""
        return values[..., : len(self.names)]

    @cached_property
    def skill(self) -> Estimate:
        return Estimate(*map(self.of_members, self.history.skill.overall))

    @cached_property
    def tested(self) -> Flags:
        return (self.history.skill.tested | self.history.rubber_stamps)[: len(self.names)]

    @cached_property
    def rubber_stamps(self) -> Flags:
        return self.history.rubber_stamps[: len(self.names)]

    @cached_property
    def in_queue(self) -> Floats:
        """(people,)"""
        holders = [self.members.get(job.annotator, -1) for job in self.inputs.queued]
        return np.array([holders.count(person) for person in range(len(self.names))], dtype=float)

    @cached_property
    def entities(self) -> Floats:
        """(notes,): how many to expect."""
        if self.features.labels is None:
            entities = self.features.tokens * self.history.entities_per_token
        else:
            entities = self.features.entities.sum(axis=1)
        trusted = self.history.trusted
        entities[trusted] = [len(self.notes[note].spans or ()) for note in trusted]
        return entities

    @cached_property
    def seconds(self) -> Floats:
        """(notes,), at a pace of 1."""
        return self.history.time_model.seconds(self.features.tokens.astype(float), self.entities)

    def cost(self, notes: Integers) -> Floats:
        """(notes, people)"""
        return np.asarray(self._per_task + np.outer(self.seconds[notes], self._per_second))

    @cached_property
    def price(self) -> Floats:
        """(people,): the cost of a note of the usual length."""
        return np.asarray(self._per_task + self.seconds.mean() * self._per_second)

    @cached_property
    def existing(self) -> Floats:
        """(notes,): the quality of the best labels that each has, 0 for none."""
        quality = np.zeros(len(self.notes))
        notes = np.array([task.note for task in self.history.tasks], dtype=int)
        np.maximum.at(quality, notes, self.history.quality)
        quality[self.history.trusted] = 1.0
        return quality

    @cached_property
    def restricted(self) -> Flags:
        """(notes,): closed to somebody from the start of the round."""
        restricted = np.array([note.eligible is not None for note in self.notes], dtype=bool)
        skipped = [self.index[key] for key in self.inputs.skipped if key in self.index]
        restricted[[*skipped, *self.holders]] = True
        return restricted

    def coverage(self) -> Coverage:
        """A new one each time, since choosing notes uses it up."""
        labelled = np.flatnonzero(self.existing)
        queued = np.array([note for note in self.holders if not self.existing[note]], dtype=int)
        return Coverage(self.features.phrases, labelled, self.existing[labelled] ** 4, queued)

    def open_to(self, notes: Integers) -> Flags:
        """(notes, people): eligible, and has neither had the note nor skipped it."""
        allowed = np.ones((len(notes), len(self.names)), dtype=bool)
        restricted = self.restricted
        for row, index in enumerate(notes.tolist()):
            if not restricted[index] and index not in self.holders:
                continue
            note = self.notes[index]
            if note.eligible is not None:
                allowed[row] = False
                allowed[row, [self.members[n] for n in note.eligible if n in self.members]] = True
            barred = {*self.holders.get(index, ()), *self.inputs.skipped.get(note.id, ())}
            allowed[row, [self.members[name] for name in barred if name in self.members]] = False
        return allowed

    def estimate(self, notes: Integers) -> Estimates:
        skill = self.history.skill
        mix = self._label_mix(notes)
        quality, spread = map(self.of_members, self._map.on_notes(mix, self.topics.of(notes)))
        # With nothing to test a newcomer on, the floor would keep them out for ever.
        exempt = ~self.tested & (not self.history.trusted)
        allowed = self.open_to(notes) & ((quality >= self.policy.quality_floor) | exempt)
        ease = mix @ skill.label_ease
        return Estimates(quality, spread, self.cost(notes), allowed, self.rubber_stamps, ease)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.features.phrases)

    @cached_property
    def _map(self) -> SkillMap:
        skill = self.history.skill
        return SkillMap(skill, self.topics.of(skill.tasks.note))

    def _label_mix(self, notes: Integers) -> Floats:
        """(notes, the record's labels): each label's share of the entities to expect."""
        found = np.zeros((len(notes), len(self.history.labels)))
        for column, label in enumerate(self.features.labels or ()):
            if label in self.history.labels:
                found[:, self.history.labels[label]] = self.features.entities[notes, column]
        return ratio(found, found.sum(axis=1, keepdims=True) + 1)


def _without_repeats(notes: Sequence[Document], taken: Flags) -> Integers:
    """The other notes, with one of each passage that is not yet taken: its labels are reused."""
    seen = {notes[index].text for index in np.flatnonzero(taken) if notes[index].parent}
    pool = []
    for index in np.flatnonzero(~taken).tolist():
        note = notes[index]
        if note.parent is None or note.text not in seen:
            pool.append(index)
        if note.parent and note.eligible is None:
            seen.add(note.text)
    return np.array(pool, dtype=int)
