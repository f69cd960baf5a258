"""Times the cockpit on a real pseudo-terminal, each figure beside its peer.

python -m benchmarks.cockpit [--toolong PATH_OF_TL] [--only keys,start,logs,append,idle]

The cockpit runs as `quorum attach` on a batch folder that this script writes, so every figure includes the
command line, the journal and the local client.
"""

import argparse
import asyncio
import os
import random
import statistics
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from watchfiles import awatch

from benchmarks import harness
from quorum_engine.campaign.ledger import LOCK
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.session import MAIN, Call, Result, Said
from quorum_engine.sandbox import layout
from quorum_engine.store.journal_file import JournalWriter
from quorum_engine.store.locks import locked
from quorum_engine.trace.session_file import encode
from tests.support.cli import COMMAND
from tests.support.on_terminal import OnTerminal

ROWS, COLUMNS, EVENTS_A_SECOND, KEYS, ROUNDS = 1000, 10, 200, 100, 9
MINIMAL_APP = """
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    def compose(self):
        yield Static("pass rate")
Minimal().run()
"""
STOCK_TABLE = f"""
import random, time
from textual.app import App
from textual.widgets import DataTable, Static
class Table(App):
    CSS = "DataTable {{ height: 1fr; }}"
    def compose(self):
        yield Static("scenario 1/")
        yield DataTable()
    def on_mount(self):
        table = self.query_one(DataTable)
        self.columns = table.add_columns(*(f"arm-{{n}}" for n in range({COLUMNS})))
        self.rows = [table.add_row(*"·" * {COLUMNS}, label=f"scenario-{{n}}") for n in range({ROWS})]
        self.began, self.done = time.monotonic(), 0
        self.set_interval(1 / {EVENTS_A_SECOND}, self.catch_up)
    def catch_up(self):
        while self.done < (time.monotonic() - self.began) * {EVENTS_A_SECOND}:
            self.done += 1
            cell = random.choice(self.rows), random.choice(self.columns)
            self.query_one(DataTable).update_cell(*cell, random.choice("✓✗●"))
    def on_data_table_cell_highlighted(self, event):
        self.query_one(Static).update(f"scenario {{event.coordinate.row + 1}}/", layout=False)
Table().run()
"""


class Batch:
    """A batch's folder, with this process in the place of its engine."""

    def __init__(self, root, rows, columns):
        self.root, self.folder = root, root / "batches" / "batch-20270101T000000Z-0000"
        self.folder.mkdir(parents=True)
        (self.folder / "batch.json").write_text("{}")
        self.journal = JournalWriter(self.folder, 0)
        self.tickets = [j.Ticket(f"scenario-{y}", f"arm-{x}", 0) for y in range(rows) for x in range(columns)]
        scenarios = [j.ScenarioInfo(name=f"scenario-{y}") for y in range(rows)]
        arms = [j.ArmInfo(name=f"arm-{x}", agent="agent") for x in range(columns)]
        self.journal.append(j.Opened(batch_id=self.folder.name, scenarios=scenarios, arms=arms, jobs=16))
        self.journal.append(j.EngineChanged(status="up"))
        self.journal.append(j.Queued(tickets=self.tickets))

    def start(self, ticket):
        run_id = f"{ticket.scenario}-{ticket.arm}"
        (self.root / run_id).mkdir()
        self.journal.append(j.Started(ticket=ticket, run_id=run_id))
        return self.root / run_id

    def attach(self):
        return OnTerminal([*COMMAND, "attach", self.folder])


@contextmanager
def batch(rows=1, columns=1):
    with harness.scratch() as root:
        made = Batch(root / "results", rows, columns)
        with locked(made.folder / LOCK):
            yield made


def churn(made, stop):
    """Sixteen runs at a time in random cells, five events each."""

    def runs(tickets):
        for ticket in tickets:
            run_dir = made.start(ticket)
            (run_dir / layout.SESSION).write_bytes(exchange(0, 200) * 20)
            yield None
            yield j.Entered(run_id=run_dir.name, phase="agent")
            yield j.Spent(run_id=run_dir.name, spending=j.Spending(agent_usd=0.1))
            yield j.Entered(run_id=run_dir.name, phase="checks")
            final, triage = random.choice([("pass", None), ("pass", None), ("fail", "a check caught it")])
            outcome = j.Outcome(final=final, triage=triage, reason=f"check {random.randrange(50)} failed")
            yield j.Finished(run_id=run_dir.name, outcome=outcome)

    tickets = iter(random.sample(made.tickets, len(made.tickets)))
    lanes, began, sent = [runs(tickets) for _ in range(16)], time.monotonic(), 0
    while not stop.wait(began + sent / EVENTS_A_SECOND - time.monotonic()):
        if event := next(random.choice(lanes), None):
            made.journal.append(event)
        sent += 1


def exchange(number, result_bytes):
    call = Call(MAIN, None, str(number), "Bash", {"command": "pytest -q"})
    return encode(call) + encode(Result(MAIN, None, str(number), "one line of output\n" * (result_bytes // 19)))


def rest(terminal, seconds):
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        terminal.read(left)


def key_latencies(terminal):
    terminal.see("scenario 1/")
    rest(terminal, 1.5)
    latencies = []
    for row in range(2, KEYS + 2):
        pressed = time.perf_counter()
        terminal.send("\x1b[B")
        latencies.append(terminal.see(f"scenario {row}/") - pressed)
        rest(terminal, random.uniform(0.02, 0.15))
    return statistics.quantiles(latencies, n=20)[-1]


def keys(_):
    with batch(ROWS, COLUMNS) as made, made.attach() as terminal:
        stop = threading.Event()
        (writer := threading.Thread(target=churn, args=(made, stop))).start()
        try:
            ours = key_latencies(terminal)
        finally:
            stop.set()
            writer.join()
    with OnTerminal([sys.executable, "-c", STOCK_TABLE]) as terminal:
        report("key to paint, p95; 10,000 cells, 200 events/s", ours, "DataTable", key_latencies(terminal), 0.1)


def time_to(terminal, text):
    with terminal:
        return terminal.see(text) - terminal.began


def minimal():
    return time_to(OnTerminal([sys.executable, "-c", MINIMAL_APP]), "pass rate")


def in_turns(*timings):
    """The best of each."""
    return map(min, zip(*([timing() for timing in timings] for _ in range(ROUNDS)), strict=True))


def start(_):
    for rows, columns in ((20, 3), (ROWS, COLUMNS)):
        with batch(rows, columns) as made:
            grid, home, theirs = in_turns(
                lambda: time_to(made.attach(), "pass rate"),
                lambda: time_to(OnTerminal(COMMAND, cwd=made.root.parent), "running"),
                minimal,
            )
        report(f"first frame with the grid; {rows * columns:,} cells", grid, "a minimal app", theirs, 2)
        report("`quorum` until it lists that batch", home, "a minimal app", theirs, 2)


def logs(options):
    with batch(rows=2) as small, batch(rows=2) as large:
        log, _ = write_log(small, 200), write_log(large, 2000)
        *colds, theirs = in_turns(
            lambda: time_to(small.attach(), "THE-END"),
            lambda: time_to(large.attach(), "THE-END"),
            (lambda: time_to(OnTerminal([options.toolong, log]), "THE-END")) if options.toolong else minimal,
        )
        beside = ("Toolong on 200 MB", theirs, 0.5) if options.toolong else ("a minimal app's first frame", theirs)
        for size, made, cold in zip(("200 MB", "2 GB"), (small, large), colds, strict=True):
            with made.attach() as terminal:
                warm = statistics.median(reopen(terminal) for _ in range(5))
                memory = psutil.Process(terminal.process.pid).memory_info().rss >> 20
            report(f"end of a {size} log, from process start", cold, *beside)
            report(f"end of a {size} log, from a key; {memory} MiB", warm, *beside)


def write_log(made, megabytes):
    block = b"".join(exchange(number, 2000) for number in range(4500))
    log = made.start(made.tickets[0]) / layout.SESSION
    with log.open("wb") as file:
        for _ in range(megabytes * 10**6 // len(block)):
            file.write(block)
        file.write(encode(Said(MAIN, None, "THE-END")))
        os.fsync(file.fileno())
    return log


def reopen(terminal):
    terminal.see("THE-END")
    terminal.send("j")
    terminal.until(lambda: "THE-END" not in terminal.text)
    rest(terminal, 0.2)
    pressed = time.perf_counter()
    terminal.send("k")
    return terminal.see("THE-END") - pressed


def append(_):
    with batch() as made:
        log = made.start(made.tickets[0]) / layout.SESSION
        log.write_bytes(b"".join(exchange(number, 200) for number in range(200)))
        with made.attach() as terminal, log.open("ab", buffering=0) as file:
            terminal.see("pytest -q")
            rest(terminal, 1)
            latencies = []
            for number in range(40):
                written = time.perf_counter()
                file.write(encode(Said(MAIN, None, f"line {number}.")))
                latencies.append(terminal.see(f"line {number}.") - written)
                rest(terminal, random.uniform(0.1, 0.2))
            default = asyncio.run(default_watch_latency(log))
    report(
        "an appended line on screen, median", statistics.median(latencies), "watchfiles' default event", default, 0.5
    )


async def default_watch_latency(log):
    latencies, changes = [], awatch(log.parent)
    for _ in range(20):
        noticed = asyncio.ensure_future(anext(changes))
        await asyncio.sleep(random.uniform(0.1, 0.2))
        written = time.perf_counter()
        log.write_text("line")
        await noticed
        latencies.append(time.perf_counter() - written)
    await changes.aclose()
    return statistics.median(latencies)


def idle(_):
    for name, running in (("a finished run", False), ("a silent running run", True)):
        with batch(ROWS, COLUMNS) as made:
            run_dir = made.start(made.tickets[0])
            made.journal.append(j.Skipped(tickets=made.tickets[1:], reason="stopped"))
            if not running:
                made.journal.append(j.Finished(run_id=run_dir.name, outcome=j.Outcome(final="pass", reason="")))
                made.journal.append(j.EngineChanged(status="down"))
            with made.attach() as terminal:
                terminal.see("pass rate")
                rest(terminal, 2)
                process = psutil.Process(terminal.process.pid)
                process.cpu_percent()
                rest(terminal, 10)
                harness.row(f"idle on {name}; 10,000 cells", process.cpu_percent(), "one core", 100, "%", 0.02)


def report(name, ours, peer, theirs, target=None):
    harness.row(name, ours * 1000, peer, theirs * 1000, "ms", target)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (keys, start, logs, append, idle)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--toolong", type=Path, help="the `tl` program, from an environment of its own")
    parser.add_argument("--only", default=",".join(parts))
    arguments = parser.parse_args()
    for chosen in arguments.only.split(","):
        parts[chosen](arguments)
