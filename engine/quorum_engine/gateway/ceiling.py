"""The most that a response which was cut short can have been billed, going by what its request allowed."""

from dataclasses import replace

from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.tokens import Charge, Tokens, Uncounted
from quorum_engine.gateway.exchange import Exchange
from quorum_engine.trace.pricing import context_window, price


def beyond(counted: Charge, exchange: Exchange, credential: Credential) -> Uncounted:
    """What neither the request nor the response gives a figure for is limited by the model's context window."""
    asked, seen, window = exchange.asked, counted.tokens, context_window(counted.model, credential)
    if not (asked.is_one_pass and (output := asked.max_output or window)):
        return Uncounted()
    if seen.total > seen.output:
        prompts = [seen]
    elif window:
        prompts = [Tokens(input=window), Tokens(cache_create=window, cache_create_1h=window)]
    else:
        return Uncounted()
    wholes = [replace(prompt, output=max(output, seen.output)) for prompt in prompts]
    terms = asked.terms | exchange.reading.terms
    costs = [price(counted.model, one, credential=credential, time=exchange.time, terms=terms).usd for one in wholes]
    usd = max((round(cost - (counted.usd or 0), 10) for cost in costs if cost is not None), default=None)
    return Uncounted(usd, wholes[0].fresh - seen.fresh)
