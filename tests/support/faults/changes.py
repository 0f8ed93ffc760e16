"""What people do to Label Studio itself: delete, restore, rename and reconfigure."""

import time
from itertools import count

import psycopg

from cqaal.demo.processes import wait_for
from cqaal.domain.activity import WorkerKind
from cqaal.services.decisions import accept_extra, decide_dropped_label
from tests.support.faults.ledger import both_sides, first_name, stored_texts
from tests.support.faults.rig import PATIENCE_SECONDS


class Changes:
    def __init__(self, rig, annotators, random, recover):
        self._rig, self._annotators, self._random, self._recover = rig, annotators, random, recover
        self._studio, self._project_id = rig.studio.client, rig.context.project_id
        self._numbers = count()
        self._backups = []
        self._back_up()
        self.shares = {
            self.delete_tasks: 2,
            self.restore_backwards: 2,
            self.restore_backwards_and_forwards: 2,
            self.rename_label: 2,
            self.edit_config: 2,
        }

    def delete_tasks(self):
        self._back_up()
        ids = [task["id"] for task in self._studio.tasks(self._project_id)]
        chosen = self._random.choice([ids, self._random.sample(ids, len(ids) // 2)])
        selected = {"all": False, "included": chosen}
        self._studio.act(self._project_id, "delete_tasks", selectedItems=selected)
        self._annotators.look_again()

    def restore_backwards(self):
        self._back_up()
        self._restore(self._random.choice(self._backups[:-1]))

    def restore_backwards_and_forwards(self):
        """People work in between, under task ids that the later state has given to other notes."""
        self.restore_backwards()
        latest = self._backups[-1]
        self._recover()
        for _ in range(3):
            self._annotators.act()
        self._back_up()
        self._restore(latest)

    def rename_label(self):
        self._back_up()
        (old,) = self._named("symptom")
        self._studio.rename_label(self._project_id, old, f"symptom#{next(self._numbers)}")
        self._annotators.look_again()

    def edit_config(self):
        number = next(self._numbers)
        added = f'<Label value="extra#{number}"/></Labels><Header value="Edit {number}"/>'
        self._studio.edit_config(self._project_id, "</Labels>", added)
        self._annotators.look_again()

    def answer_questions(self):
        """A rename of a label that no annotation there has leaves no trace, so she is asked."""
        with self._rig.context.reading() as repo:
            dropped, labels = repo.project.dropped_labels, repo.project.label_names
        for old in dropped:
            (new,) = [name for name in labels if first_name(name) == first_name(old)]
            decide_dropped_label(self._rig.context, "test", old, new)

    def accept_work_on_old_queues(self):
        """A restored queue can hold a note that a colleague has done since, so she is asked."""
        with self._rig.context.reading() as repo:
            texts, pending = stored_texts(repo), repo.annotations.pending()
        excused = self._annotators.on_old_queues
        keys = [each.key for each in pending if (each.annotator, texts[each.note_key]) in excused]
        accept_extra(self._rig.context, "test", keys)

    def _named(self, first):
        labels = self._rig.context.ls_project().overview.labels
        return [label.name for label in labels if first_name(label.name) == first]

    def _back_up(self):
        """Once we have caught up: what Label Studio loses before anybody reads it is gone."""

        def has_caught_up():
            ours, theirs = both_sides(self._rig, self._annotators)
            self._rig.context.enqueue(WorkerKind.QUEUES)
            return ours.answers == theirs.answers or time.sleep(1)

        wait_for(has_caught_up, "the sync", PATIENCE_SECONDS)
        self.answer_questions()
        self._backups.append(f"backup_{self._project_id}_{next(self._numbers)}")
        self._offline(f"CREATE DATABASE {self._backups[-1]} TEMPLATE {self._rig.studio.database}")

    def _restore(self, backup):
        database = self._rig.studio.database
        self._offline(f"DROP DATABASE {database}", f"CREATE DATABASE {database} TEMPLATE {backup}")
        self._annotators.look_again()
        self._annotators.has_old_queues = True

    def _offline(self, *statements):
        """Label Studio and the worker keep running, and are cut off in the middle of things."""
        studio = self._rig.studio
        with psycopg.connect(studio.postgres.url(), autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {studio.database} ALLOW_CONNECTIONS false")
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s",
                [studio.database],
            )
            for statement in statements:
                connection.execute(statement)
            # Or a later crash would set the copy's sequences back, and ids would collide.
            connection.execute("CHECKPOINT")
            connection.execute(f"ALTER DATABASE {studio.database} ALLOW_CONNECTIONS true")
