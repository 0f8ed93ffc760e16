"""Dealing out the gold and evaluation notes that still lack an answer. No model has a say."""

from collections import defaultdict

from cqaal.campaign.books import Book
from cqaal.campaign.jobs import Job, Purpose
from cqaal.campaign.planning import Prices
from cqaal.campaign.records import Note, Role
from cqaal.campaign.situation import Dossier, barred, read_situation
from cqaal.campaign.topping_up.means import Means

_OPINIONS_WANTED = {Role.GOLD: 2, Role.EVALUATION: 1}


def held_out_jobs(book: Book, means: Means) -> list[Job]:
    """Each goes to whoever has the most room, as far as the room and the money go."""
    notes = [
        note
        for role in _OPINIONS_WANTED
        for note in book.notes.with_role(role)
        if note.spans is None and _opinions_wanted(note) > note.opinions
    ]
    if not notes:
        return []
    dossier, prices = Dossier.of(book, notes), Prices(read_situation(book))
    excluded = barred(book, dossier)
    holders = defaultdict(set)
    for assignment in book.assignments.open():
        holders[assignment.note_key].add(assignment.annotator)
    room, money = dict(means.room), means.money
    jobs = []
    for note in notes:
        had_it = holders[note.key] | {each.annotator for each in dossier.submitted(note)}
        able = [
            person
            for person in sorted(means.team, key=lambda person: -room[person.name])
            if room[person.name] > 0 and note.allows(person.name)
            if person.name not in had_it and person.name not in excluded.get(note.key, ())
        ]
        for person in able[: max(_opinions_wanted(note) - len(had_it), 0)]:
            cost = prices.of(note.text, person)
            if cost <= money:
                purpose = Purpose.SECOND_OPINION if had_it else Purpose.LABEL
                reason = f"A note for the {note.role} set, to be labelled without hints."
                jobs.append(Job(note.id, person.name, purpose, cost, reason))
                had_it.add(person.name)
                room[person.name] -= 1
                money -= cost
    return jobs


def _opinions_wanted(note: Note) -> int:
    return max(_OPINIONS_WANTED[note.role], note.opinions + note.wants_second_opinion)
