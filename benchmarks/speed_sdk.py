"""The reference: send each request with the `openai` SDK as it comes. Nothing is graded or stored.

python benchmarks/speed_sdk.py REQUESTS_FILE BASE_URL AT_ONCE [MOST]

With MOST, the requests after so many are read but not sent.
"""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI


async def main(requests: str, url: str, at_once: str, most: str = "inf") -> None:
    async def ask_in_turn() -> None:
        for number, line in numbered:
            request = json.loads(line)
            if number < float(most):
                fields = {name: request[name] for name in ("messages", "tools") if name in request}
                await client.chat.completions.create(model="scripted", **fields)

    with Path(requests).open() as lines:
        numbered = enumerate(lines)
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            await asyncio.gather(*(ask_in_turn() for _ in range(int(at_once))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
