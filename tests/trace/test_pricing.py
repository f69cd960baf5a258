import subprocess
import sys

import pytest

from quorum_engine.contracts.clock import epoch
from quorum_engine.contracts.credential import Credential, Prices
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.pricing import is_priced, price

MILLION = 10**6
SOME = Tokens(input=1000, output=100)


def credential(model, **fields):
    return Credential(model=model, harnesses=("any",), **fields)


def test_each_bucket_has_its_price():
    charge = price("claude-opus-4-8", Tokens(1000, 2000, 4000, 8000, 500), time=1.8e9, response_id="r")
    assert charge.usd == pytest.approx((1000 * 5 + 1500 * 6.25 + 500 * 10 + 4000 * 0.5 + 8000 * 25) / MILLION)
    assert (charge.provider, charge.time, charge.response_id) == ("anthropic", 1.8e9, "r")


def test_the_one_hour_cache_costs_twice_the_input_price():
    assert price("claude-sonnet-5", Tokens(input=MILLION), time=1.8e9).usd == 2
    assert price("claude-sonnet-5", Tokens(cache_create=MILLION, cache_create_1h=MILLION), time=1.8e9).usd == 4


def test_stated_prices_win_for_the_credentials_model_only():
    own = credential("claude-opus-4-8", prices=Prices(input=4, output=20, cache_create=5, cache_create_1h=8))
    hour = Tokens(cache_create=MILLION, cache_create_1h=MILLION)
    assert price("claude-opus-4-8-20260528", hour, credential=own).usd == 8
    assert price("claude-opus-4-8", Tokens(cache_create=MILLION, cache_read=MILLION), credential=own).usd == 9
    assert price("claude-haiku-4-5", SOME, credential=own) == price("claude-haiku-4-5", SOME)


def test_a_long_request_is_in_a_dearer_tier():
    short, long = (price("claude-sonnet-4-5", Tokens(input=n)).usd for n in (150_000, 300_000))
    assert long > 2 * short


def test_the_price_is_that_of_the_requests_day():
    before, after = (price("o3", SOME, time=epoch(day)).usd for day in ("2025-05-01", "2025-07-01"))
    assert before > after


def test_the_endpoints_price_comes_before_the_makers():
    routed = credential("z-ai/glm-5.2", base_url="https://openrouter.ai/api/v1")
    assert price("z-ai/glm-5.2", SOME, credential=routed).provider == "openrouter"
    assert price("z-ai/glm-5.2-20260616", SOME, credential=routed).provider == "openrouter"
    assert price("us.anthropic.claude-opus-4-8", SOME).provider == "aws"
    proxied = credential("openai/gpt-5.5", base_url="http://127.0.0.1:1/v1")
    assert price("openai/gpt-5.5", SOME, credential=proxied).usd == price("gpt-5.5", SOME).usd


@pytest.mark.parametrize("model", ["zzz-9", "", "<synthetic>", "gpt-5.5-zzz", "a/b/c"])
def test_an_unknown_model_has_no_price(model):
    assert price(model, SOME).usd is None


def test_which_credentials_can_keep_a_dollar_limit():
    assert not is_priced(credential("zzz-9"))
    assert is_priced(credential("zzz-9", prices=Prices(input=0, output=0)))
    assert is_priced(credential("sonnet", api="anthropic"))
    assert is_priced(credential("my-deployment", answers_as=("gpt-5.5",)))


def test_nothing_heavy_is_imported_until_it_is_needed():
    modules = "quorum_engine.gateway.gateway, quorum_engine.gateway.scripted.model"
    code = f"import sys, {modules}; print(sorted({{'aiohttp', 'genai_prices'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
