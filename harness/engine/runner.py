"""Spreading the unfinished trials over workers with joblib, a photo at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from harness.data.dataset import Sample
from harness.engine.background import may_start_processes
from harness.engine.batch import Judging, Run, failure, run_batch
from harness.engine.cache import Cache, Outcome
from harness.engine.crashes import Crashed, crash_of, killed_a_worker, lost_a_worker
from harness.engine.file_reads import get_read_paths, start_recording
from harness.engine.identity import own_source
from harness.engine.pace import Moment, Pace
from harness.engine.rehearsal import compile_ahead
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.errors import Interrupted

# A batch is what an interruption can lose. Each loads its photo again, so none is tiny.
_MOST_TRIALS, _FEWEST_TRIALS, _MOST_PIXEL_TRIALS = 1000, 32, 1e8
_MOST_FRUITLESS_TRIES = 3

Advance = Callable[[int], None]  # Told of each batch of trials, new or found.


def compute(
    schedule: Schedule,
    cache: Cache,
    workers: Workers,
    advance: Advance = lambda trials: None,
) -> None:
    """Run what the cache lacks."""
    waiting = _count_waiting(schedule, cache)
    advance(schedule.size - waiting)
    # Even with every trial cached, the final fit and the previews use the workers.
    workers.check_sendable((schedule.runs, schedule.judging))
    if schedule.user_run_keys:
        start_recording()
    if waiting:
        compile_ahead(schedule, workers)
    dispatcher = _Dispatcher(schedule, cache, workers, advance, waiting)
    fruitless = 0
    while waiting:
        try:
            _teach(schedule, cache, workers)
            dispatcher.look_for_crashes()
            if dispatcher.run_waiting():
                return
        except Exception as error:
            if not lost_a_worker(error):
                raise
            before, waiting = waiting, _count_waiting(schedule, cache)
            fruitless = fruitless + 1 if waiting == before else 0
            if fruitless == _MOST_FRUITLESS_TRIES:
                raise Interrupted(
                    f"Workers keep being lost. {type(error).__name__}: {error}"
                ) from error


def _count_waiting(schedule: Schedule, cache: Cache) -> int:
    images = range(len(schedule.image_keys))
    return sum(len(schedule.unfinished(cache, image)) for image in images)


def _teach(schedule: Schedule, cache: Cache, workers: Workers) -> None:
    if schedule.teacher:
        images = range(len(schedule.image_keys))
        keys = {key for image in images for key in schedule.unfinished(cache, image)}
        runs = [run for key, run in schedule.runs.items() if key in keys]
        schedule.teach(runs, workers)


@dataclass(frozen=True)
class _Batch:
    load: Callable[[], Sample]
    image_key: str
    runs: dict[str, Run]
    judging: Judging
    source: str
    has_user_code: bool

    def run(self) -> tuple[str, list[tuple[str, Outcome]], frozenset[str]]:
        """Return the image's key, the outcomes by run key, and the files that were read."""
        if self.has_user_code:
            start_recording()
        if own_source() != self.source:
            raise Interrupted(
                "A worker has another version of colour-harness. "
                "Install the same one everywhere."
            )
        runs = list(self.runs.values())
        outcomes = run_batch(self.load, self.image_key, runs, self.judging)
        return (
            self.image_key,
            list(zip(self.runs, outcomes, strict=True)),
            get_read_paths(),
        )


@dataclass
class _Dispatcher:
    """Hands out batches, and saves what comes back."""

    schedule: Schedule
    cache: Cache
    workers: Workers
    advance: Advance
    trials_left: int
    # Each is an image, and the keys of its runs. They are kept if a worker is lost.
    handed_out: list[tuple[int, list[str]]] = field(default_factory=list)

    def run_waiting(self) -> bool:
        """False if it stopped early, for the rest to go to more workers, or to processes."""
        workers, pace = self.workers, self._pace()
        is_stopping = False
        with workers.started() as worker_count:
            tasks = takewhile(lambda _: not is_stopping, self._tasks(worker_count))
            parallel = Parallel(return_as="generator_unordered", batch_size=1)
            for result in parallel(tasks):
                self._save(*result)
                # joblib counts a cluster once, and keeps twice as many tasks in flight.
                if workers.scheduler and effective_n_jobs(None) > 2 * worker_count:
                    is_stopping = True
                if pace and pace.favours_processes(Moment.now(self.trials_left)):
                    self.workers = replace(workers, backend="processes")
                    is_stopping = True
        self.handed_out.clear()
        return not (is_stopping and self.trials_left)

    def _pace(self) -> Pace | None:
        """A user's code stays in this process, where it may keep a GPU or count its calls."""
        workers = self.workers
        is_open = workers.backend == "auto" and not workers.scheduler
        can_move = workers.cores > 1 and may_start_processes()
        if is_open and can_move and not self.schedule.user_run_keys:
            return Pace(workers.cores, Moment.now(self.trials_left))
        return None

    def look_for_crashes(self) -> None:
        """Run each batch that never came back alone, up to one that kills its worker."""
        for image, keys in self.handed_out:
            waiting = self._unfinished(image, keys)
            # Each single trial loads the photo again, so many are first tried together.
            is_large = len(waiting) > _FEWEST_TRIALS
            if is_large and not self._crash_when_alone(image, waiting):
                continue
            if self._run_one_by_one(image, waiting):
                break
        self.handed_out.clear()

    def _run_one_by_one(self, image: int, keys: list[str]) -> bool:
        """Whether any crashed."""
        has_crashed = False
        for key in keys:
            if not self._unfinished(image, [key]):  # Another seed of its cell crashed.
                continue
            if crash := self._crash_when_alone(image, [key]):
                self._fail_cell(key, crash)
                has_crashed = True
        return has_crashed

    def _fail_cell(self, key: str, crash: Crashed) -> None:
        """All that it has left, since each further crash would cost new workers."""
        runs = self.schedule.runs
        of_cell = [each for each in runs if runs[each].predictor is runs[key].predictor]
        left = [
            (image_key, self._unfinished(other, of_cell))
            for other, image_key in enumerate(self.schedule.image_keys)
        ]
        for image_key, keys in left:
            self._save(image_key, [(each, failure(crash)) for each in keys])

    def _crash_when_alone(self, image: int, keys: list[str]) -> Crashed | None:
        """Run these trials while no other runs, and save them unless they crash."""
        plan = self.schedule.plan
        task = self._task(image, keys, self.workers.loader(plan.dataset.items[image]))
        with self.workers.started():
            # No trial is to blame for workers that cannot start.
            Parallel()([delayed(own_source)()])
            try:
                (answer,) = Parallel()([task])
            except Exception as error:
                if not killed_a_worker(error):
                    raise
                return crash_of(error, f"on the photo {plan.images[image]}")
        self._save(*answer)
        return None

    def _tasks(self, worker_count: int) -> Iterator[Any]:
        plan = self.schedule.plan
        items, surveyed = plan.dataset.items, plan.survey.items
        for image, (item, found) in enumerate(zip(items, surveyed, strict=True)):
            waiting = self.schedule.unfinished(self.cache, image)
            if not waiting:
                continue
            load = self.workers.loader(item)
            for keys in _in_batches(waiting, found.pixels, len(items), worker_count):
                self.handed_out.append((image, keys))
                yield self._task(image, keys, load)

    def _task(self, image: int, keys: list[str], load: Callable[[], Sample]) -> Any:
        schedule = self.schedule
        runs = {key: schedule.for_image(schedule.runs[key], image) for key in keys}
        image_key = schedule.image_keys[image]
        batch = _Batch(
            load,
            image_key,
            runs,
            schedule.judging,
            own_source(),
            bool(schedule.user_run_keys),
        )
        return delayed(_Batch.run)(batch)

    def _unfinished(self, image: int, keys: list[str]) -> list[str]:
        finished = self.cache.finished(self.schedule.image_keys[image])
        return [key for key in keys if key not in finished]

    def _save(
        self,
        image_key: str,
        outcomes: list[tuple[str, Outcome]],
        read_paths: Iterable[str] = (),
    ) -> None:
        if user_keys := self.schedule.user_run_keys & {key for key, _ in outcomes}:
            self.cache.record_dependencies(user_keys, {*read_paths, *get_read_paths()})
        self.cache.save(image_key, outcomes)
        self.trials_left -= len(outcomes)
        self.advance(len(outcomes))


def _in_batches(
    waiting: list[str], pixels: int, images: int, workers: int
) -> list[list[str]]:
    """Whole photos where there are many; with few, enough pieces to keep all workers busy."""
    to_keep_busy = math.ceil(4 * workers / images) if workers > 1 else 1
    largest = min(max(int(_MOST_PIXEL_TRIALS / pixels), _FEWEST_TRIALS), _MOST_TRIALS)
    to_stay_small = math.ceil(len(waiting) / largest)
    count = min(max(to_keep_busy, to_stay_small), len(waiting))
    cuts = [len(waiting) * piece // count for piece in range(count + 1)]
    return [waiting[start:end] for start, end in pairwise(cuts)]
