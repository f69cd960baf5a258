"""Short views of a trace, to compare with what a test expects."""


def of_kind(trace, kind):
    return [event for event in trace.events if type(event) is kind]


def doings(trace):
    """Each call's name, with the argument that says most."""
    keys = ("command", "file_path", "skill", "prompt")
    return [(call.name, next(filter(None, map(call.arguments.get, keys)), None)) for call in trace.calls]
