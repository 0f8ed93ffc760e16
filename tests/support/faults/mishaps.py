"""The faults. None counts until it has met a live process, a real call or a real write."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

from cqaal.demo.processes import wait_for
from cqaal.domain.activity import WorkerKind
from tests.support.faults.changes import Changes
from tests.support.faults.ledger import in_label_studio, in_our_store
from tests.support.faults.relay import ACKNOWLEDGED
from tests.support.faults.rig import PATIENCE_SECONDS, kill

_DOUBLE_OUTAGES = 0.25
_IDLE_SECONDS = 3  # of an annotator who found no work


class Mishaps:
    def __init__(self, rig, annotators, random):
        self.struck = Counter()
        self._rig = rig
        self._annotators = annotators
        self._random = random
        self.changes = Changes(rig, annotators, random, self._recover)
        # Each with its share of a long run.
        self._outages = {
            self.kill_worker: 2,
            self.kill_worker_process: 3,
            self.kill_server: 4,
            self.kill_label_studio: 1,
            self.stop_postgresql: 3,
            **({self.stop_redis: 4} if rig.redis else {}),
        }
        self._others = {
            self.drop_webhooks: 4,
            self.repeat_webhooks: 4,
            self.reorder_webhooks: 4,
            self.lose_reply_to_write: 2,
            self.kill_worker_at_write: 1,
            self.kill_worker_saving_model: 1,
            self.fill_disk: 1,
            **self.changes.shares,
        }

    def schedule(self, count):
        """Every kind once, then more by their shares. The seed fixes the order."""
        shares = self._outages | self._others
        more = self._random.choices(
            list(shares), list(shares.values()), k=max(count - len(shares), 0)
        )
        return self._random.sample(list(shares), len(shares)) + more

    def run(self, count, after_each):
        waiting = self.schedule(count)
        while waiting:
            faults = [waiting.pop(0)]
            if faults[0] in self._outages:
                can_double = waiting and waiting[0] in self._outages and waiting[0] != faults[0]
                if can_double and self._random.random() < _DOUBLE_OUTAGES:
                    faults.append(waiting.pop(0))
                self._outage(faults)
            else:
                faults[0]()
            self.struck.update(fault.__name__ for fault in faults)
            if not faults[0].__name__.endswith("webhooks"):  # those stop nothing
                self._recover()
            after_each(faults)

    def kill_worker(self):
        self._random.choice(self._rig.workers).kill()

    def kill_worker_process(self):
        processes = [kind for worker in self._rig.workers for kind in worker.processes()]
        kill(*sorted(processes, key=lambda kind: self._random.random())[:1])

    def kill_server(self):
        self._rig.server.kill()

    def kill_label_studio(self):
        self._rig.studio.server.process.kill()
        self._rig.studio.server.process.wait()

    def stop_postgresql(self):
        """Label Studio's own database goes with it."""
        postgres = self._rig.studio.postgres
        self._random.choice([postgres.stop, postgres.crash])()

    def stop_redis(self):
        self._rig.redis.crash()

    def drop_webhooks(self):
        self._hold_webhooks(self._random.randint(1, 2))

    def repeat_webhooks(self):
        self._deliver(self._hold_webhooks(1) * self._random.randint(2, 4))

    def reorder_webhooks(self):
        self._deliver(reversed(self._hold_webhooks(2)))

    def lose_reply_to_write(self):
        self._cut_next_write(lambda: None)

    def kill_worker_at_write(self):
        """After Label Studio has stored a task, and before the worker hears of it."""
        self._cut_next_write(lambda: self._rig.kill_kind(WorkerKind.QUEUES))

    def kill_worker_saving_model(self):
        folder = self._rig.settings.home / "models" / str(self._rig.context.project_id)
        earlier = set(folder.glob(".draft-*"))
        self._act_until(lambda: set(folder.glob(".draft-*")) - earlier, pause=30)
        self._rig.kill_kind(WorkerKind.TRAINING)

    def fill_disk(self):
        """No file can grow past a limit, so some writes fail whole and some half-way."""
        rig, limit = self._rig, self._random.choice([0, 2**12, 2**16])
        writers = [rig.server.process, *(kind for w in rig.workers for kind in w.processes())]
        logged = len(rig.log.read_text())
        _limit_files(writers, limit)
        self._act_until(lambda: _tells_of_failed_write(rig.log.read_text()[logged:]), pause=30)
        _limit_files(writers, psutil.RLIM_INFINITY)

    def _outage(self, faults):
        """It begins while an annotator's request, or the round that follows it, is under way."""
        with ThreadPoolExecutor(1) as background:
            acting = background.submit(self._annotators.act)
            for fault in faults:
                time.sleep(self._random.uniform(0, 1.5) ** 2)
                fault()
            acting.result()
        if self._random.random() < 0.5:
            self._annotators.act()

    def _recover(self):
        """The project must go on by itself: a worker finishes a round, and people have work."""
        self._rig.heal()
        since = self._rig.context.now()

        def has_run():
            with self._rig.context.reading() as repo:
                last = repo.activities().get(WorkerKind.QUEUES)
            are_up = all(len(worker.processes()) == len(WorkerKind) for worker in self._rig.workers)
            return are_up and last and last.updated > since and not last.error

        def has_same_queues():
            return in_our_store(self._rig).queues == in_label_studio(
                self._rig
            ).queues or time.sleep(1)

        wait_for(
            lambda: self._annotators.act() or time.sleep(_IDLE_SECONDS), "work", PATIENCE_SECONDS
        )
        if self._annotators.has_old_queues:  # so wait for a round that began after the restore
            wait_for(has_same_queues, "the queues", PATIENCE_SECONDS)
            self._annotators.has_old_queues = False
        wait_for(has_run, "a round", PATIENCE_SECONDS)

    def _act_until(self, condition, pause):
        deadline, next_act = time.monotonic() + PATIENCE_SECONDS, 0.0
        while not condition():
            assert time.monotonic() < deadline, "the fault never met anything"
            if time.monotonic() > next_act:
                has_acted = self._annotators.act()
                next_act = time.monotonic() + (pause if has_acted else _IDLE_SECONDS)
            time.sleep(0.01)  # a model takes little longer than this to save

    def _hold_webhooks(self, count):
        relay, held = self._rig.to_backend, []

        def hold(call):
            if call.path != "/webhook":
                return relay.forward(call)
            held.append(call)
            return ACKNOWLEDGED

        with _meddling(relay, hold):
            self._act_until(lambda: len(held) >= count, pause=0)
        return held

    def _deliver(self, calls):
        for call in calls:
            assert self._rig.to_backend.forward(call).is_success

    def _cut_next_write(self, also):
        relay, was_cut = self._rig.to_studio, threading.Event()

        def cut(call):
            reply = relay.forward(call)
            if call.method == "GET" or was_cut.is_set():
                return reply
            also()
            was_cut.set()
            return None

        with _meddling(relay, cut):
            self._act_until(was_cut.is_set, pause=2)


@contextmanager
def _meddling(relay, meddle):
    relay.meddle = meddle
    try:
        yield
    finally:
        relay.meddle = None


def _limit_files(processes, size):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))


def _tells_of_failed_write(log):
    return any(sign in log for sign in ("File too large", "disk I/O error"))
