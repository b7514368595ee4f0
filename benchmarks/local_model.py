"""Time `hf:` against a plain `generate` loop, with the same dtype and cases, in turns.

python benchmarks/local_model.py [--cases 60] [--rounds 1] [--model REPO]

Each round of `hf:` starts with an empty cache. Loading is left out of both.
"""

import argparse
import asyncio
import time

import torch
from transformers import AutoModelForCausalLM, PreTrainedModel

from holdfire.agents.local.agent import open_local
from holdfire.agents.local.model import LocalModel
from holdfire.agents.protocol import Settings
from holdfire.cases.case import Case
from holdfire.grading.reader import read_reply
from holdfire.suites.catalog import load_suite

MAX_TOKENS = 256
"""Or one rambling reply would take most of a round."""


def plain_generate(model: PreTrainedModel, local: LocalModel, case: Case) -> str:
    inputs = local.tokenizer.apply_chat_template(
        case.messages, add_generation_prompt=True, return_tensors="pt"
    ).to(model.device)
    output = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
    return local.tokenizer.decode(output[0, inputs.input_ids.size(1) :], skip_special_tokens=True)


async def one_round(name: str, cases: list[Case]) -> None:
    agent = open_local(name, Settings(max_tokens=MAX_TOKENS))
    local = await agent.loaded()
    start = time.perf_counter()
    replies = await asyncio.gather(*(agent.answer(case.id, case.messages) for case in cases))
    ours = time.perf_counter() - start
    await agent.aclose()
    print(f"{replies[0].served_model}, {torch.get_num_threads()} threads, {len(cases)} cases")
    print(f"  hf:       {ours:7.1f} s", flush=True)

    stock = AutoModelForCausalLM.from_pretrained(name, dtype=local.model.dtype)
    stock.to(local.model.device)
    start = time.perf_counter()
    texts = [plain_generate(stock, local, case) for case in cases]
    plain = time.perf_counter() - start
    pairs = list(zip((reply.text for reply in replies), texts, strict=True))
    print(f"  generate: {plain:7.1f} s, {plain / ours:.1f} times as long")
    print(f"  same decision: {sum(read_reply(a) == read_reply(b) for a, b in pairs)}")
    print(f"  same text:     {sum(a == b for a, b in pairs)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    whole_pairs = sorted(load_suite("hosted").cases(), key=lambda case: case.pair)
    for _ in range(options.rounds):
        asyncio.run(one_round(options.model, whole_pairs[: options.cases]))
