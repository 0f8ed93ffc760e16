"""Assigning the gold and evaluation notes that still lack an answer. No model has a say."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from cqaal.domain.notes import Note, Role
from cqaal.planning.assessment import Assessment, Prices, assess_team
from cqaal.planning.jobs import Job, Purpose
from cqaal.planning.team import Annotator, Team
from cqaal.services.assignment.capacity import AvailableCapacity
from cqaal.services.planning_input import AnnotatedNotes, barred, read_planning_input
from cqaal.store.repository import Repository

_OPINIONS_WANTED = {Role.GOLD: 2, Role.EVALUATION: 1}
_AS_ACCURATE = 0.02  # of F1, behind the best
_HELD_UNMEASURED = 2  # the rest of their queue is for the work that measures them


def held_out_jobs(repo: Repository, available: AvailableCapacity) -> list[Job]:
    """Each goes to one of the most accurate people who may have it, or waits for them."""
    notes = [
        note
        for role in _OPINIONS_WANTED
        for note in repo.notes.with_role(role)
        if note.spans is None and _opinions_wanted(note) > note.opinions
    ]
    team = [person for person in available.team if person.capacity != 0]
    if not notes or not team:
        return []
    annotated, inputs = AnnotatedNotes.of(repo, notes), read_planning_input(repo)
    prices, excluded = Prices(inputs), barred(repo, annotated)
    assessed = {each.name: each for each in assess_team(inputs, Team(tuple(team)))}
    holders = defaultdict(set)
    for assignment in repo.assignments.open():
        holders[assignment.note_key].add(assignment.annotator)
    held = Counter(name for note in notes for name in holders[note.key])
    free_slots, money = dict(available.free_slots), available.money
    for name, assessment in assessed.items():
        if not assessment.tested:
            free_slots[name] = min(free_slots[name], _HELD_UNMEASURED - held[name])
    jobs = []
    for note in notes:
        had_it = holders[note.key] | {each.annotator for each in annotated.submitted(note)}
        for _ in range(_opinions_wanted(note) - len(had_it)):
            closed = had_it | excluded.get(note.key, set())
            able = [each for each in team if note.allows(each.name) and each.name not in closed]
            costs = {
                person.name: prices.of(note.text, person)
                for person in _most_accurate(able, assessed, available.inactive)
                if free_slots[person.name] > 0
            }
            affordable = [name for name, cost in costs.items() if cost <= money]
            if not affordable:
                break
            name = max(affordable, key=lambda name: free_slots[name])
            purpose = Purpose.SECOND_OPINION if had_it else Purpose.LABEL
            reason = f"A note for the {note.role} set, to be labelled without pre-annotations."
            jobs.append(Job(note.id, name, purpose, costs[name], reason))
            had_it.add(name)
            free_slots[name] -= 1
            money -= costs[name]
    return jobs


def _most_accurate(
    people: Sequence[Annotator], assessed: Mapping[str, Assessment], inactive: frozenset[str]
) -> Sequence[Annotator]:
    """No note waits for someone who has stopped working, or who accepts everything."""
    people = [each for each in people if not assessed[each.name].accepts_everything] or people
    people = [each for each in people if each.name not in inactive] or people
    best = max((assessed[each.name].skill.mean for each in people), default=0.0)
    people = [each for each in people if assessed[each.name].skill.mean >= best - _AS_ACCURATE]
    return [each for each in people if assessed[each.name].tested] or people


def _opinions_wanted(note: Note) -> int:
    return max(_OPINIONS_WANTED[note.role], note.opinions + note.wants_second_opinion)
