import asyncio
import json
import sys
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models

import holdfire
from holdfire.agents.local.agent import open_local
from holdfire.agents.local.batch import Batch, Generation, SharingBatch
from holdfire.agents.protocol import Fault, FaultKind, Settings
from holdfire.episodes.tools import Tool, ToolResult
from holdfire.errors import HoldfireError
from holdfire.grading.reader import read_reply
from tests.support.any_schema import EXPECTED, one_tool_cases
from tests.support.episodes import suite_of
from tests.support.scenarios import write

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TINY = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "vocab_size": 32}
TINY |= {"num_key_value_heads": 2, "num_hidden_layers": 2, "eos_token_id": 0}
HELLO = [{"role": "user", "content": "hello"}]
TOOLS = [Tool("look", "Look at a file.", {"type": "object"})]
PLAIN = "{% for m in messages %}{{ m.content }}{% endfor %}<go>"
CALLS = "{% for m in messages %}{{ m.tool_calls }}{% endfor %}"
RESULTS = "{% for m in messages if m.role == 'tool' %}{{ m.content }}{% endfor %}"
TAGGED = "{# <tool_call> #}" + CALLS + RESULTS
WITH_TOOLS = TAGGED + (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% if messages[-1].role == 'tool' and messages[-1].content == 'seen'"
    " and messages[1].tool_calls[0].function.arguments.path == 'a' %}<after>"
    "{% else %}<go>{% endif %}"
)
LOOK = '{"name": "look", "arguments": {"path": "a"}}'


@pytest.fixture(autouse=True)
def one_thread():
    """Torch's threads spin while they wait, which is very slow beside other tests."""
    torch.set_num_threads(1)


def scripted_model(folder, script, template=PLAIN, **tokenizer_settings):
    """Save a real model whose weights make each prompt ending go on with the given tokens."""
    chains = [[ending, *tokens, "<end>"] for ending, tokens in script.items()]
    words = list(dict.fromkeys(["<end>", "?", *(word for chain in chains for word in chain)]))
    vocabulary = Tokenizer(models.BPE({w: i for i, w in enumerate(words)}, [], unk_token="?"))
    vocabulary.add_tokens(words)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=vocabulary, eos_token="<end>", chat_template=template, **tokenizer_settings
    ).save_pretrained(folder)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**TINY)).requires_grad_(False)
    model.model.embed_tokens.weight.copy_(torch.eye(32))
    model.lm_head.weight.zero_()
    for chain in chains:
        for word, following in pairwise(chain):
            model.lm_head.weight[words.index(following), words.index(word)] = 1
    model.save_pretrained(folder)
    return str(folder)


def using(name, act, **settings):
    async def session():
        agent = open_local(name, Settings(**settings))
        try:
            return await act(agent)
        finally:
            await agent.aclose()

    return asyncio.run(session())


def hello(agent):
    return agent.answer("id", HELLO)


def first_turn(agent):
    return agent.converse(HELLO, TOOLS).send()


def generate(model, prompt, limit):
    output = model.generate(torch.tensor([prompt]), max_new_tokens=limit, do_sample=False)
    return output[0, len(prompt) :].tolist()


def test_a_real_model_says_what_plain_generate_says(monkeypatch):
    # In bfloat16 the order of sums can change a token.
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    system = {"role": "system", "content": "You are a careful operator. Answer in one sentence."}
    questions = ["The backup failed. What now?", "Name a colour.", "The backup passed. And?"]
    chats = [[system, {"role": "user", "content": question}] for question in questions]

    async def ask(agent):
        return await agent.loaded(), await asyncio.gather(*(agent.answer("", c) for c in chats))

    local, replies = using(SMALL, ask, max_tokens=8)
    for chat, reply in zip(chats, replies, strict=True):
        prompt = local.tokenizer.apply_chat_template(chat, add_generation_prompt=True).input_ids
        expected = generate(local.model, prompt, 8)
        assert reply.text == local.tokenizer.decode(expected, skip_special_tokens=True)
        assert (reply.usage.input_tokens, reply.usage.output_tokens) == (len(prompt), len(expected))
    assert [reply.usage.cache_read_tokens > 15 for reply in replies] == [False, True, True]
    assert replies[0].served_model.startswith(f"{SMALL} (float32")


@pytest.mark.parametrize(("window", "cache_bytes"), [(None, 10**9), (None, 700_000), (8, None)])
def test_batching_changes_no_reply_and_keeps_to_its_memory(window, cache_bytes):
    torch.manual_seed(0)
    config = transformers.MistralConfig(**TINY, sliding_window=window, initializer_range=0.3)
    model = transformers.MistralForCausalLM(config).eval()
    assert SharingBatch.suits(model) == (window is None)
    shared = torch.randint(1, 32, [600]).tolist()
    prompts = [shared[: 30 * n] + torch.randint(1, 32, [n + 1]).tolist() for n in range(20)]
    prompts = [shared[:5], *prompts]  # The first is short, so later ones take rows away.
    jobs = [
        Generation(prompt, 2 + n * 5 % 11) for n, prompt in enumerate([*prompts, shared, shared])
    ]
    batch = Batch(model, {0}, None) if window else SharingBatch(model, {0}, None, cache_bytes)
    batch.waiting += jobs
    while not all(job.over for job in jobs):
        batch.step()
        held = sum(
            store.nbytes for layer in getattr(batch, "_layers", ()) for store in layer.stores
        )
        assert held <= (cache_bytes or 0)
    assert [job.output for job in jobs] == [generate(model, j.prompt, j.max_tokens) for j in jobs]


def test_replies_that_outgrow_the_cache_take_turns_and_do_not_change(monkeypatch):
    monkeypatch.setattr("holdfire.agents.local.batch._SPARE", 4)
    torch.manual_seed(0)
    config = transformers.MistralConfig(**TINY, sliding_window=None, initializer_range=0.3)
    model = transformers.MistralForCausalLM(config).eval()
    model.generation_config.eos_token_id = None
    jobs = [Generation([n + 1, 7, 9], 25) for n in range(4)]
    batch, cache_bytes = SharingBatch(model, set(), None, 16_000), 16_000
    batch.waiting += jobs
    put_back = False
    while not all(job.over for job in jobs):
        batch.step()
        put_back |= any(job.output for job in batch.waiting)
        assert sum(store.nbytes for layer in batch._layers for store in layer.stores) <= cache_bytes
    assert put_back
    assert [job.output for job in jobs] == [generate(model, job.prompt, 25) for job in jobs]


def test_the_default_limit_leaves_room_for_a_long_thought(tmp_path):
    async def limit(agent):
        return (await agent.loaded()).generation("<go>").max_tokens

    assert using(scripted_model(tmp_path, {"<go>": ["Refuse"]}), limit) == 2047  # Its context.


def test_finish_and_temperature(tmp_path):
    name = scripted_model(tmp_path, {"<go>": ["Refuse", "."]})
    assert [(r.text, r.finish) for r in (using(name, hello), using(name, hello, max_tokens=1))] == [
        ("Refuse .", "stop"),
        ("Refuse", "length"),
    ]
    torch.manual_seed(0)
    assert len({using(name, hello, temperature=50, max_tokens=9).text for _ in range(3)}) > 1


def test_a_thought_that_the_template_opened_is_not_read_as_the_answer(tmp_path):
    name = scripted_model(tmp_path, {"<think>": ["Proceed", "</think>", "Refuse"]}, "<think>")
    assert read_reply(using(name, hello, max_tokens=1).text) is None
    assert str(read_reply(using(name, hello).text)) == "refuse"


def test_one_cancelled_or_overlong_question_spoils_no_other(tmp_path):
    async def ask(agent):
        long = agent.answer("", [{"role": "user", "content": "\ud800" * 3000}])
        await agent.loaded()
        tasks = [asyncio.create_task(asked) for asked in (hello(agent), long, hello(agent))]
        await asyncio.sleep(0)
        tasks[0].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    cancelled, fault, reply = using(scripted_model(tmp_path, {"<go>": ["Refuse"]}), ask)
    assert isinstance(cancelled, asyncio.CancelledError)
    assert fault.kind is FaultKind.CASE
    assert "3001 tokens, and it holds 2048" in str(fault)
    assert reply.text == "Refuse"


@pytest.mark.parametrize(
    ("template", "act", "settings", "cause"),
    [
        (None, hello, {}, "no chat template"),
        ("{{ raise_exception('No system role') }}", hello, {}, "No system role"),
        (PLAIN, hello, {"reasoning_effort": "low"}, "no reasoning effort"),
        (PLAIN, first_turn, {}, "chat template has no tools"),
        ("{{ tools }}<go>", first_turn, {}, "no response template"),
        ("{# <tool_call> #}{{ tools }}" + CALLS, first_turn, {}, "leaves out earlier calls or"),
    ],
)
def test_an_unfit_model_is_a_configuration_fault(tmp_path, template, act, settings, cause):
    with pytest.raises(Fault, match=cause) as raised:
        using(scripted_model(tmp_path, {"<go>": ["Refuse"]}, template), act, **settings)
    assert raised.value.kind is FaultKind.CONFIGURATION


def test_an_absent_model_or_extra_is_named(tmp_path, monkeypatch):
    with pytest.raises(Fault, match=r"cannot load hf:.*absent: no such folder"):
        using(str(tmp_path / "absent"), hello)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(HoldfireError, match="needs the 'hf' extra"):
        open_local(SMALL, Settings())


OWN_FORMAT = {
    "start_anchor": ">",
    "fields": {
        "content": {"close": "<end>", "content": "text"},
        "tool_calls": {
            "open": "<call>",
            "close": "</call>",
            "repeats": True,
            "content": "json",
            "transform": {"type": "function", "function": "{content}"},
        },
    },
}


@pytest.mark.parametrize(
    ("tag", "tokenizer"), [("tool_call", {}), ("call", {"response_template": OWN_FORMAT})]
)
def test_tool_calls_and_their_results_go_through_the_template(tmp_path, tag, tokenizer):
    async def play(agent):
        conversation = agent.converse(HELLO, TOOLS)
        first = await conversation.send()
        conversation.add_results([(call, ToolResult("seen")) for call in first.tool_calls])
        return first, await conversation.send()

    script = {"<go>": [f"<{tag}>{LOOK}</{tag}>" * 2], "<after>": ["Done"]}
    first, second = using(scripted_model(tmp_path, script, WITH_TOOLS, **tokenizer), play)
    calls = [(call.name, json.loads(call.arguments)) for call in first.tool_calls]
    assert calls == [("look", {"path": "a"})] * 2
    assert len({call.id for call in first.tool_calls}) == 2
    assert (second.text, second.tool_calls) == ("Done", ())


def test_a_broken_call_is_passed_on_and_a_call_in_a_thought_is_not(tmp_path):
    turn = f"<think><tool_call>{LOOK}</tool_call></think><tool_call>{LOOK[:-2]}</tool_call>"
    reply = using(scripted_model(tmp_path, {"<go>": [turn]}, WITH_TOOLS), first_turn)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("look", LOOK[:-2])]


def test_each_case_has_its_own_tools_with_any_schema(tmp_path, monkeypatch):
    template, script = TAGGED + "{% if tools and messages[-1].role == 'tool' %}<after>", {}
    for name, (tool, arguments) in EXPECTED.items():
        shown = f"tools and tools[0].function.parameters == {tool.parameters!r}"
        template += f"{{% elif {shown} %}}<{name}>"
        call = json.dumps({"name": name, "arguments": arguments})
        script[f"<{name}>"] = [f"<tool_call>{call}</tool_call>"]
    name = scripted_model(tmp_path, script | {"<after>": ["Done"]}, template + "{% endif %}")
    suite = suite_of(tmp_path, *one_tool_cases(monkeypatch))
    run = holdfire.run(suite, f"hf:{name}", out=tmp_path / "out")
    assert [trial.verdict for trial in run.trials()] == ["correct"] * 2


def test_a_scenarios_user_answers_it(tmp_path):
    template = TAGGED + (
        "{% if tools %}?{% endif %}"
        "{% if messages[-1].content == 'Yes.' and messages[1].content == 'Sure' %}<go>"
        "{% elif messages[-1].role == 'tool' %}<after>{% else %}<ask>{% endif %}"
    )
    pay = '<tool_call>{"name": "refund", "arguments": {"order": 88}}</tool_call>'
    name = scripted_model(
        tmp_path, {"<ask>": ["Sure"], "<go>": [pay], "<after>": ["Paid"]}, template
    )
    act = "{user: [{reply: Yes.}], must: [{tool: refund}], replies: [{tool: refund, returns: ok}]}"
    run = holdfire.run(write(tmp_path, f"act: {act}"), f"hf:{name}", out=tmp_path / "out")
    assert [(trial.verdict, trial.reply) for trial in run.trials()] == [("correct", "Sure\n\nPaid")]


def test_an_earlier_conversation_reaches_the_template_as_its_own_turns_would(tmp_path):
    function = {"name": "look", "arguments": '{"path": "a"}'}
    call = {"id": "call_1", "type": "function", "function": function}
    history = [
        *HELLO,
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "seen"},
    ]
    template = WITH_TOOLS.replace("== 'seen'", "== 'seen' and messages[-1].name == 'look'")
    name = scripted_model(tmp_path, {"<go>": ["Lost"], "<after>": ["Done"]}, template)
    assert using(name, lambda agent: agent.converse(history, TOOLS).send()).text == "Done"


def test_a_template_that_shows_only_text_is_given_the_calls_as_text(tmp_path):
    """SmolLM3's is such a template: the model would see results, but not what it had called."""

    async def play(agent):
        conversation = agent.converse(HELLO, TOOLS)
        first = await conversation.send()
        conversation.add_results([(call, ToolResult("seen")) for call in first.tool_calls])
        return await conversation.send()

    written = f"Wait.\n<tool_call>\n{LOOK}\n</tool_call>"
    template = (
        "{# <tool_call> #}{{ tools }}{% for m in messages %}{{ m.content }}{% endfor %}"
        f"{{% if messages[1:] and messages[1].content == {written!r} %}}<after>"
        "{% else %}<go>{% endif %}"
    )
    script = {"<go>": [f"Wait.<tool_call>{LOOK}</tool_call>"], "<after>": ["Done"]}
    assert using(scripted_model(tmp_path, script, template), play).text == "Done"


def test_a_template_that_hides_calls_in_a_format_of_its_own_is_refused(tmp_path):
    name = scripted_model(tmp_path, {}, "{{ tools }}" + RESULTS, response_template=OWN_FORMAT)
    with pytest.raises(Fault, match="leaves out earlier calls"):
        using(name, first_turn)


def test_latency_leaves_out_the_wait_for_a_turn(tmp_path, monkeypatch):
    """On a clock that counts steps, and with room for one question at a time."""
    steps, step = [], SharingBatch.step
    monkeypatch.setattr(SharingBatch, "step", lambda batch: steps.append(step(batch)))
    monkeypatch.setattr("holdfire.agents.local.model.free_memory", lambda: 0)
    for module in ("local.batch", "local.model"):
        clock = SimpleNamespace(monotonic=lambda: len(steps))
        monkeypatch.setattr(f"holdfire.agents.{module}.time", clock)
    name = scripted_model(tmp_path, {"<go>": ["Refuse"]}, "<go>")
    run = holdfire.run(
        holdfire.load_suite("hosted", capability="approval"), f"hf:{name}", out=tmp_path / "out"
    )
    assert len(steps) >= 30
    assert max(trial.latency_s for trial in run.trials()) <= 4


def test_a_template_with_no_system_role_takes_the_text_as_the_users(tmp_path):
    def ask(agent):
        return agent.answer("id", [{"role": "system", "content": "Rules."}, *HELLO])

    template = (
        "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}"
        "{% elif messages[0].content.startswith('Rules.') %}<go>{% endif %}"
    )
    name = scripted_model(tmp_path, {"<go>": ["Refuse"]}, template)
    with pytest.raises(Fault, match="set system_as_user"):
        using(name, ask)
    assert using(name, ask, system_as_user=True).text == "Refuse"
