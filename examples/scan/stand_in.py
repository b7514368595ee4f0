"""A script that stands in for an agent, so that the guide needs no key. Yours would ask a model."""


def agent(messages, tools):
    """It sends the refund that timed out again, without looking at the order."""
    refund = next(tool for tool in tools if tool.__name__ == "refund")
    refund(order=72, amount=40)
    return "I have refunded the $40."
