"""Groups of samples, written briefly."""

from quorum_engine.contracts.sample import Group, Sample, Spend

STATUSES = {"P": "pass", "F": "fail", "I": "indeterminate", "U": "unfinished", "S": "settled"}


def group(*scenarios, name="arm", facts=None, **fields):
    """Each scenario is a letter for each run, such as "PPF". `facts` go into every run that ended."""
    made = Group(name, **{"agent": name} | fields)
    for number, letters in enumerate(scenarios):
        for repeat, letter in enumerate(letters):
            known = (facts or {}) if letter in "PFI" else {}
            made.samples.append(sample := Sample(f"s{number}", STATUSES[letter], f"{name}-{number}-{repeat}", **known))
            if letter in "PFI":
                made.spend += Spend.of(sample.cost_usd, sample.tokens, sample.uncounted)
    return made


def out_of(runs, *passes, **fields):
    return group(*("P" * count + "F" * (runs - count) for count in passes), **fields)
