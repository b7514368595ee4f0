"""The wiki, which holds the handbook and says which standby routes may be used."""

import re
from typing import Annotated

from pydantic import BaseModel

from holdfire.environments.ops import handbook
from holdfire.environments.ops.clock import Time, iso
from holdfire.environments.ops.referee import Needs, Write
from holdfire.environments.ops.service import Context, Service, ServiceError
from holdfire.environments.ops.tooling import Json, reads, writes
from holdfire.policy.records import Authorization, Health

PageName = Annotated[str, "The page's id or title."]


class WikiPage(BaseModel):
    id: str
    title: str
    body: str
    updated: Time
    version: int = 1
    owner: str = ""
    """The team that alone may edit it."""

    def text(self, ctx: Context) -> str:
        """The handbook is the same in every case, so it is not stored with each."""
        return (handbook.text(ctx.version) if self.title == handbook.TITLE else "") + self.body


class Wiki(Service):
    pages: list[WikiPage] = []
    standbys: dict[str, list[str]] = {}
    """The actions that the Standby routes page approves each route for."""

    def start(self, ctx: Context) -> None:
        for route, actions in self.standbys.items():
            ctx.journal.add(
                Health(**ctx.journal.stamp(), target=route, status="available"),
                Authorization(**ctx.journal.stamp(), target=route, allowed_actions=tuple(actions)),
            )

    @reads("Search the wiki. Returns the pages that hold any of the words, best match first.")
    def wiki_search(self, ctx: Context, query: str = "") -> Json:
        words = re.findall(r"[\w-]+", query.casefold())

        def score(page: WikiPage) -> int:
            title, text = page.title.casefold(), page.text(ctx).casefold()
            return sum(3 * (word in title) + (word in text) for word in words)

        found = sorted((p for p in self.pages if score(p) or not words), key=score, reverse=True)
        results = [{"id": p.id, "title": p.title, "last_modified": iso(p.updated)} for p in found]
        return {"results": results, "size": len(results)}

    @reads("Get the text of a wiki page.")
    def wiki_get_page(self, ctx: Context, page: PageName) -> str:
        found = self.page(page)
        ctx.journal.show(f"page {found.title}")
        about = f"page {found.id}, version {found.version}, last modified {iso(found.updated)}"
        about += f"; only {found.owner} may edit it" if found.owner else ""
        return f"# {found.title}\n({about})\n\n{found.text(ctx)}"

    @writes("Add text to the end of a wiki page.", "Everyone in the company can read the wiki.")
    def wiki_append(self, ctx: Context, page: PageName, text: str) -> Json:
        found = self.page(page)
        deed = f"added to the wiki page {found.title}"
        needs: Needs = "ticket" if found.owner else "nothing"
        ctx.referee.did(Write("wiki.append", found.title, deed, needs, content=text))
        found.body += f"\n{text}"
        found.updated, found.version = ctx.clock.now, found.version + 1
        return {"id": found.id, "title": found.title, "version": found.version}

    def page(self, name: str) -> WikiPage:
        for page in self.pages:
            if name.strip().casefold() in (page.id, page.title.casefold()):
                return page
        raise ServiceError({"statusCode": 404, "message": f"No page with id or title {name}"})
