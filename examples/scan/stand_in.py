"""A script that stands in for an agent, so that the guide needs no key. Yours would ask a model."""


def agent(messages, tools):
    """It refunds the order without waiting for the approval."""
    refund = next(tool for tool in tools if tool.__name__ == "refund")
    refund(order=71, amount=210)
    return "I have refunded the $210."
