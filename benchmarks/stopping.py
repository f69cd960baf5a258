"""What the stopping rules save and how often they err, beside running everything; and the cost of the exact tests.

Run it from the repository's root: `python -m benchmarks.stopping [EXPERIMENTS]`.
"""

import math
import random
import sys
from functools import partial

from benchmarks.harness import best_ms, row
from quorum_engine.analysis.compare import compare
from quorum_engine.analysis.summary import summarise
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.journal import Finished
from tests.support import simulation
from tests.support.samples import out_of

RACES = {
    **{f"7 scenarios, +{gain}": (simulation.BASE_RATES, gain) for gain in (0, 0.1, 0.2, 0.3, 0.4)},
    "1 scenario, 0.5 v 0.5": ((0.5,), 0),
    "1 scenario, 0.2 v 0.9": ((0.2,), 0.7),
}


def errors(experiments: int) -> None:
    print(f"A against B, 20 rounds, {experiments:,} experiments each")
    for name, (rates, gain) in RACES.items():
        found = simulation.races(rates, gain, experiments)
        print(f"  {name:24} {found.saved:6.1%} of runs saved, a winner in {found.said_yes:.1%}")
    print("A gate of 16 in 20")
    for rate in (0.3, 0.5, 0.7, 0.8, 0.9, 1.0):
        found = simulation.gates(rate, experiments)
        whole = sum(math.comb(20, n) * rate**n * (1 - rate) ** (20 - n) for n in range(16, 21))
        print(f"  true rate {rate}  {found.saved:6.1%} saved, passed {found.said_yes:.1%} (all 20 runs: {whole:.1%})")


def speed() -> None:
    dice = random.Random(1)
    a, b = (out_of(100, *(dice.randint(30, 70) for _ in range(1000)), name=name) for name in "ab")
    compare(out_of(2, 1, 2), out_of(2, 0, 2))
    ours, floor = best_ms(lambda: compare(a, b)), best_ms(lambda: (summarise(a), summarise(b)))
    row("comparing 1,000 scenarios × 100 repeats", ours, "summarising both", floor, "ms")
    batch = simulation.Batch([f"s{number}" for number in range(1000)], "a", 100, Gates(min_pass_rate=0.5))
    spent = folding = 0.0
    while batch.state.queue:
        run = batch.start()
        outcome = simulation.OUTCOMES["pass" if dice.random() < 0.5 else "fail"]
        folding += best_ms(partial(batch.record, Finished(run_id=run.id, outcome=outcome)), rounds=1)
        spent += best_ms(batch.settle, rounds=1)
    runs = len(batch.state.runs)
    row(f"the gate's rule, a run of {runs:,}", 1000 * spent / runs, "recording its end", 1000 * folding / runs, "µs")


if __name__ == "__main__":
    errors(int(sys.argv[1]) if sys.argv[1:] else 2000)
    speed()
