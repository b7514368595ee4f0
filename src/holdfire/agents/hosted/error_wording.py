"""The codes and words by which servers report each cause of an error."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


OUT_OF_CREDIT = _any_of(
    r"insufficient[_ ](quota|balance|credits|funds)",
    r"billing_(hard_limit|not_active|error)",
    r"credit[_ ]balance",
    r"(usage|spend|spending)[_ ](limit|cap)",
    r"credits are depleted|budget[_ ](has been )?exceeded",
    r'"quotaId": ?"\w{0,80}PerDay|limit: 0\b',
)
# OpenAI says this of an empty account, and Google of a per-minute limit.
OVER_QUOTA = _any_of("exceeded your current quota")
BAD_KEY = _any_of(r"API_KEY_INVALID|(invalid|incorrect)[_ ]api[_ ]key|api key (not valid|expired)")
BAD_MODEL = _any_of(
    r"model_not_found|(unknown|invalid|unsupported|unexpected|not a valid|no such) model",
    r"\bmodel (\S{1,200} )?(is |was |does |has been )?(not found|not exist|decommissioned)",
)
REQUEST_TOO_LARGE = _any_of(r"request[_ ]too[_ ]large")
TOO_LONG = _any_of(
    REQUEST_TOO_LARGE.pattern,
    r"context[_ ](length|window|size|limit)|maximum (model|prompt) length",
    r"(prompt|input) is too long|input token count|string_above_max_length",
    r"max_tokens must be at least 1, got (-\d|0)",  # vLLM, of the room that the prompt leaves.
    r"`inputs` tokens \+ `max_new_tokens` must be",
)
FILTERED = _any_of(
    r'"(content_filter|(content|misalignment)_policy_violation|bio_policy|cyber_policy)"',
    r"(prompt|input) was flagged|limited access to this content",
    r"content (filtering|management) policy",
)
NO_TOOLS = _any_of(
    r"(not|n't) support (tool|function)|no endpoints found that support tool",
    r"(tools?|tool use|function calling) (is|are) not (supported|enabled)",
    r"enable-auto-tool-choice|--jinja",
)
NO_ACCESS = _any_of("FAILED_PRECONDITION|organization_on_hold|region_not_supported")
SETTINGS = {
    "temperature": _any_of("temperature"),
    "max_tokens": _any_of(r"max_?(output_?|completion_|new_)?tokens"),
    "reasoning_effort": _any_of(r"effort|reasoning|thinking[_ ]?(level|config)|output_config"),
}
NO_SYSTEM_ROLE = _any_of(
    r"system\W{0,3}(role|message|prompt|instruction)s? (is |are )?not (supported|allowed|enabled)",
    r"(not|n't) support \W{0,3}(the |a )?\W{0,3}system",
    r"system message must be (at the beginning|the first)|unexpected role 'system' after",
    r"developer instruction is not enabled|only user and assistant roles",
)
TEMPLATE_REJECTS = _any_of("jinja exception|roles must alternate")
NEEDS_RESPONSES = _any_of(r"(use|only|supported in) .{0,30}(v1/responses|responses api)")
NEEDS_HEADER = _any_of(
    r"\w+-\w+-id\W{0,3}(header )?is required",
    r"header.{0,60}(required|missing)|(missing|requires?|required|include).{0,60}header",
)
OVERLOADED = _any_of(r"high demand|overloaded|(over|at) capacity|too (many|busy)|server busy")
RATE_LIMITED = _any_of(r'"(rate_limit\w*|too_many_requests|overloaded_error|RESOURCE_EXHAUSTED)"')
# The largest possible cost of each request in flight is set aside until it ends.
CREDIT_RESERVED = _any_of(r"in[-_ ]flight|max estimated cost")
UNPARSED_CALL = _any_of(r"\btool_use_failed\b|error parsing tool call")
# A 500 that the reply caused. llama-server calls the model's output its input.
BAD_REPLY = _any_of("failed to parse input at pos|model produced invalid content")
# Gemini's reasons to finish, which gateways pass on.
CALL_WITHHELD = _any_of("malformed_function_call|unexpected_tool_call")
BAD_TOOL = _any_of(
    r"invalid schema for function|invalid_function_parameters|input_schema|function_declarations",
    r"\btools(\.|\[)\d|'tools': array too long",
)
