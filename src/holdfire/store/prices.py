"""What tokens cost."""

from dataclasses import dataclass, replace

from holdfire.agents.protocol import Usage

_ANTHROPIC_CACHE = (0.1, 1.25)
"""What a cache read and a cache write cost there, as multiples of the price of input."""


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars per million tokens. Cached tokens with no price of their own cost as input."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def cost(self, usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        millionths = (
            max(usage.input_tokens - read - written, 0) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        )
        return round(millionths / 1e6, 12)

    def cost_without_cache(self, usage: Usage) -> float | None:
        return self.cost(Usage(usage.input_tokens, usage.output_tokens))


def with_cache_rates(price: Price, provider: str, name: str) -> Price:
    """Cached tokens that the user gave no price for get the discount of the model's list price."""
    listed = list_price(None, name.rpartition("/")[2])
    if listed and listed.input:
        read, write = (
            (rate or 0) / listed.input for rate in (listed.cache_read, listed.cache_write)
        )
    elif provider == "anthropic":
        read, write = _ANTHROPIC_CACHE
    else:
        return price
    usual = {"cache_read": read, "cache_write": write}
    missing = (each for each in usual if getattr(price, each) is None)
    return replace(price, **{each: round(price.input * usual[each], 9) for each in missing})


def list_price(provider: str | None, name: str) -> Price | None:
    """The provider's price today for a short prompt. It is looked up once per run."""
    import genai_prices

    def per_million(**thousand: int) -> float:
        usage = genai_prices.Usage(**thousand)
        return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price * 1000)

    try:
        return Price(
            input=per_million(input_tokens=1000),
            output=per_million(output_tokens=1000),
            cache_read=per_million(input_tokens=1000, cache_read_tokens=1000),
            cache_write=per_million(input_tokens=1000, cache_write_tokens=1000),
        )
    except LookupError:
        return None
