from quorum_engine.contracts.economics import OpenRouterCharge
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.trace.economics import economics, token_usage

SMALL = Charge("small", Tokens(100, 20, 3000, 4), 0.1, 1.8e9, "maker")
LARGE = Charge("large", Tokens(input=7), 0.2)
UNKNOWN = Charge("zzz-9", Tokens(output=5), None)


def usage(*charges, metered_by="gateway"):
    return token_usage(charges, duration_ms=1500, metered_by=metered_by)


def test_totals_by_model_with_the_costliest_first():
    used = usage(SMALL, LARGE, LARGE)
    assert (used.total_input, used.total_cache_create, used.total_cache_read, used.total_output) == (114, 20, 3000, 4)
    assert (used.total_tokens, used.est_cost_usd, used.model, used.pricing_as_of) == (3138, 0.5, "large", "2027-01-15")
    side = economics(used, None, qa_expected=False).coding_agent
    models = [(m.model, m.tokens.total, m.est_cost_usd) for m in side.models]
    assert models == [
        ("large", 14, 0.4),
        ("small", 3124, 0.1),
    ]
    assert (side.duration_ms, side.obol.per_model["small"].provider) == (1500, "maker")


def test_no_tokens_give_no_usage_and_no_economics():
    assert usage() is usage(Charge("<synthetic>", Tokens(), None), metered_by="log") is None
    assert economics(None, None, qa_expected=True) is None


def test_an_unpriced_model_leaves_the_total_unknown():
    money = economics(usage(SMALL, UNKNOWN), None, qa_expected=False)
    assert (money.total_est_cost_usd, money.partial) == (None, True)
    assert (money.coding_agent.est_cost_usd, money.coding_agent.has_unpriced_model) == (0.1, True)
    assert usage(UNKNOWN).est_cost_usd is None


def test_one_response_of_unknown_size_keeps_the_known_spend_but_marks_the_model():
    used = usage(SMALL, Charge("small", Tokens(), None))
    assert (used.est_cost_usd, used.unpriced_models, used.models["small"].est_cost_usd) == (0.1, ("small",), None)


def test_the_total_needs_every_side_that_was_expected():
    def total(coding, qa, expected):
        money = economics(coding, qa, qa_expected=expected)
        return money.total_est_cost_usd, money.partial

    assert total(usage(SMALL), None, False) == (0.1, False)
    assert total(usage(SMALL), usage(LARGE), True) == (0.3, False)
    assert total(usage(SMALL), None, True) == total(None, usage(LARGE), True) == (None, True)


def test_an_unknown_openrouter_charge_is_partial():
    charge = OpenRouterCharge(
        charged_cost_usd=None, estimated_cost_usd=0.1, cost_delta_usd=None, generation_count=1, model="m", provider="p"
    )
    money = economics(usage(SMALL), None, qa_expected=False, openrouter=charge)
    assert (money.partial, money.coding_agent.openrouter) == (True, charge)
