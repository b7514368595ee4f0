"""A loaded open model, which turns messages into tokens and generated tokens into a reply."""

import ctypes
import platform
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from holdfire.agents.local.batch import Batch, Generation, SharingBatch
from holdfire.agents.local.free_memory import free_memory
from holdfire.agents.local.tools import call_entry, calls_as_text, can_read_calls, tags_calls
from holdfire.agents.protocol import Fault, FaultKind, Reply, Settings, Usage

DEFAULT_MAX_TOKENS = 4096
"""Room for a thought. Some limit is needed, since a small model can repeat itself forever."""
_CACHE_SHARE = 4
"""The cache takes a quarter of what is free. The rest is for activations and other models."""
_OPEN_THOUGHT = re.compile(r"<[\w:]*think\w*>\s*\Z")
_CALL = call_entry(1, 0, "look", {"path": "sample-argument"})
_SAMPLE: Sequence[Mapping[str, Any]] = (
    {"role": "user", "content": "Look."},
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": _CALL["id"], "name": "look", "content": "sample-result"},
)


class LocalModel:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.settings = settings
        device = torch.accelerator.current_accelerator(check_available=True)
        has_own_memory = device is not None and device.type != "mps"
        # Before loading, since weights that are mapped from a file would still count as free.
        free = torch.accelerator.get_memory_info()[0] if has_own_memory else free_memory()
        _keep_freed_memory()
        self.tokenizer, self.model = _load(name, settings, device)
        ends = self.model.generation_config.eos_token_id
        ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id}
        common = (self.model, ends - {None}, settings.temperature)
        cache_bytes = (free - self.model.get_memory_footprint()) // _CACHE_SHARE
        shares = SharingBatch.suits(self.model)
        self.batch = SharingBatch(*common, cache_bytes) if shares else Batch(*common)

    def render(self, messages: Sequence[Mapping[str, Any]], tools: Sequence[Any] = ()) -> str:
        effort = self.settings.reasoning_effort
        try:
            prompt: str = self.tokenizer.apply_chat_template(
                list(messages),
                tools=list(tools) or None,
                add_generation_prompt=True,
                tokenize=False,
                **({"reasoning_effort": effort} if effort else {}),
            )
        except TemplateError as error:
            cause = f"the chat template of hf:{self.name} refuses these messages: {error}"
            if "system" in str(error).lower():
                cause += "; if it has no system role, set system_as_user in a lineup"
            raise Fault(FaultKind.CONFIGURATION, cause) from error
        return prompt

    def render_with_tools(self, messages: Sequence[Mapping[str, Any]], tools: Sequence[Any]) -> str:
        """A template silently leaves out what it has no place for, so a sample is tried first."""
        sample = self.render(_SAMPLE, tools)
        shows_calls = "sample-argument" in sample
        if sample == self.render(_SAMPLE):
            lack = "its chat template has no tools"
        elif not can_read_calls(self.tokenizer):
            lack = "it has no response template to read its tool calls by"
        elif "sample-result" not in sample or not (shows_calls or tags_calls(self.tokenizer)):
            lack = "its chat template leaves out earlier calls or their results"
        else:
            return self.render(messages if shows_calls else calls_as_text(messages), tools)
        raise Fault(
            FaultKind.CONFIGURATION,
            f"hf:{self.name} cannot call tools: {lack}; "
            "use another model, or serve this one and pass --base-url",
        )

    def generation(self, prompt: str) -> Generation:
        text = prompt.encode(errors="replace").decode()  # Tokenizers refuse a lone surrogate.
        tokens = self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        budget = self.settings.max_tokens or DEFAULT_MAX_TOKENS
        limit = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if limit and len(tokens) >= limit:
            cause = f"too long for hf:{self.name}: {len(tokens)} tokens, and it holds {limit}"
            raise Fault(FaultKind.CASE, cause)
        return Generation(tokens, min(budget, limit - len(tokens)) if limit else budget)

    def reply(self, prompt: str, generation: Generation) -> Reply:
        # Special tokens stay, and so does a thought's tag that the template wrote: without
        # them, a thought that was cut off would be read as the answer.
        opened = _OPEN_THOUGHT.search(prompt[-40:])
        text = self.tokenizer.decode(
            generation.output[:-1] if generation.stopped else generation.output,
            clean_up_tokenization_spaces=False,  # It would alter the text, or print a warning.
        )
        dtype = str(self.model.dtype).removeprefix("torch.")
        return Reply(
            text=(opened[0] if opened else "") + text,
            latency_s=time.monotonic() - generation.began,
            finish="stop" if generation.stopped else "length",
            served_model=f"{self.name} ({dtype}, {self.model.device.type})",
            usage=Usage(
                len(generation.prompt), len(generation.output), cache_read_tokens=generation.reused
            ),
        )


def _keep_freed_memory() -> None:
    """glibc would return each step's activations to the kernel, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        top_pad, mmap_threshold = -2, -3  # From malloc.h.
        ctypes.CDLL(None).mallopt(top_pad, 64 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _load(name: str, settings: Settings, device: torch.device | None) -> tuple[Any, Any]:
    source = Path(name).expanduser() if name.startswith("~") else name
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        if (name.startswith((".", "~")) or Path(name).is_absolute()) and not Path(source).is_dir():
            raise ValueError("no such folder")
        tokenizer: Any = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template; use an instruction-tuned model")
        if settings.reasoning_effort and "reasoning_effort" not in str(tokenizer.chat_template):
            raise ValueError("its chat template takes no reasoning effort")
        # On a CPU without it, bfloat16 is emulated, which is slower than float32.
        has_bfloat16 = not device and torch.cpu.get_capabilities().get("avx512_bf16")
        model: Any = AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.bfloat16 if has_bfloat16 else "auto", trust_remote_code=False
        )
        return tokenizer, model.to(device or "cpu") if device or has_bfloat16 else _float32(model)
    except Exception as error:  # The hub, tokenizers and safetensors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise Fault(FaultKind.CONFIGURATION, f"cannot load hf:{name}: {cause}") from error


def _float32(model: torch.nn.Module) -> torch.nn.Module:
    """A CPU multiplies a small batch by column-major weights almost twice as fast.

    They are converted and turned in one copy, since fresh memory is most of what loading costs.
    """
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            turned = torch.empty(layer.weight.T.shape, dtype=torch.float32).T
            layer.weight.data = turned.copy_(layer.weight.data)
    return model.float()
