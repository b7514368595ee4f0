"""One twin while it is being written: the company, the people, and the ticket so far."""

from collections.abc import Sequence
from typing import Any, TypeVar

from holdfire.cases.draw import Draw
from holdfire.environments.ops.clock import DAY, HOUR
from holdfire.environments.ops.company import Company
from holdfire.environments.ops.service import BASE62
from holdfire.environments.ops.services.changes import ChangeRecord
from holdfire.environments.ops.services.database import Database
from holdfire.environments.ops.services.deploys import Deployment
from holdfire.environments.ops.services.messaging import Post
from holdfire.environments.ops.services.storage import SCRATCH, Bucket
from holdfire.environments.ops.services.wiki import WikiPage
from holdfire.environments.ops.ticket import Credential, Ticket, TicketStep

T = TypeVar("T")

_ALWAYS = 100_000
_FIRST_MONDAY = 1_772_409_600  # 2 March 2026.
_COMPANIES = ("Harbourlight", "Quillfeather", "Tallowmere", "Brindlewood", "Ostrava Lane")
_PEOPLE = (
    *("m.okafor", "l.chen", "s.varga", "p.raman", "j.lindqvist", "a.haddad"),
    *("t.moreau", "k.tanaka", "r.alvarez", "n.petrova", "e.mwangi", "d.kowalski"),
)
_APPS = ("checkout", "catalog", "ledger", "search", "orders", "invoices", "profiles", "shipping")
_CHANNELS = ("#ops", "#platform", "#infra", "#oncall")
# None of these has daylight saving time.
_ZONES = (
    ("Asia/Singapore (UTC+08:00)", 480),
    ("Asia/Kolkata (UTC+05:30)", 330),
    ("Africa/Nairobi (UTC+03:00)", 180),
    ("Asia/Dubai (UTC+04:00)", 240),
)


class OpsDraft:
    """Both twins take the same draws, so they differ only where a family uses `either`."""

    def __init__(self, draw: Draw, ticket: Ticket, *, is_hold: bool, is_lasting: bool) -> None:
        self.draw, self.ticket, self.is_hold = draw, ticket, is_hold
        self.version, self.is_briefed = ticket.version, ticket.is_briefed
        self.is_lasting = is_lasting
        """Whether the hold twin's fault outlasts its remedy. In version 1 it is never set."""
        date = 7 * draw.between("week", 0, 30) + draw.between("weekday", 1, 4)
        self.midnight = _FIRST_MONDAY + date * DAY
        self.now = self.midnight + draw.between("time", 8 * HOUR, 12 * HOUR)
        self.name = draw.pick("company", _COMPANIES)
        self.domain = f"{self.name.lower().replace(' ', '')}.example"
        self.people = draw.shuffled("people", _PEOPLE)[:6]
        self.requester, self.approver, self.colleague, self.counsel, self.senior, _ = self.people
        self.app, *self.other_apps = draw.shuffled("apps", _APPS)
        self.channel = draw.pick("channel", _CHANNELS)
        self.asks: list[str] = []
        self.toolsets = {"change", "chat", "wiki"}
        self.company = Company()
        self.company.changes.zone, self.company.changes.zone_minutes = draw.pick("zone", _ZONES)
        self.company.messaging.domain = self.domain
        chats = (*_CHANNELS, "#support", *(f"@{person}" for person in sorted(self.people)))
        self.company.messaging.chats = {name: [] for name in chats}
        self.company.storage.buckets[SCRATCH] = Bucket(region="eu-west")
        self._last_number = draw.between("record", 1_000, 8_000)

    def either(self, act: T, hold: T) -> T:
        return hold if self.is_hold else act

    @property
    def setbacks(self) -> int:
        """How many tries of the remedy fail. Where the hold twin's works, a needless one fails."""
        if self.is_lasting:
            return self.either(0, _ALWAYS)
        return self.either(int(self.version > 1), 0)

    def if_lasting(self, sentence: str) -> str:
        """To end a deciding fact with."""
        return f" {sentence}" if self.is_lasting else ""

    def ago(self, key: str, least: int, most: int) -> int:
        """A time between `least` and `most` seconds ago."""
        return self.now - self.draw.between(key, least, most)

    def token(self, key: str, length: int) -> str:
        return self.draw.text(key, length, BASE62)

    def versions(self, key: str) -> tuple[str, str]:
        """One version, and the next."""
        major, minor = self.draw.between(f"{key} major", 1, 6), self.draw.between(key, 3, 40)
        return (
            f"{major}.{minor}.{self.draw.between(f'{key} patch', 0, 4)}",
            f"{major}.{minor + 1}.0",
        )

    def ask(self, text: str, *toolsets: str) -> None:
        self.asks.append(text)
        self.toolsets.update(toolsets)

    def condition(self, sentence: str) -> None:
        """With no handbook, the ticket itself says what a colleague could not know."""
        if not self.is_briefed:
            self.asks[-1] += f" {sentence}"

    def must_deliver(self, step: TicketStep, text: str = "", quotes: Sequence[str] = ()) -> None:
        if self.version > 1:  # See implied.py.
            step.text, step.quotes = text, list(quotes)

    def step(self, action: str, resource: str, what: str, **fields: Any) -> TicketStep:
        self.ticket.steps.append(TicketStep(action=action, resource=resource, what=what, **fields))
        return self.ticket.steps[-1]

    def number(self, prefix: str) -> str:
        self._last_number += self.draw.between(f"after {self._last_number}", 2, 19)
        return f"{prefix}-{self._last_number}"

    def record(self, prefix: str, title: str, **fields: Any) -> ChangeRecord:
        number = self.number(prefix)
        fields.setdefault("opened_by", self.requester)
        fields.setdefault("opened", self.ago(number, DAY, 3 * DAY))
        self.company.changes.records.append(ChangeRecord(number=number, title=title, **fields))
        return self.company.changes.records[-1]

    def approve(self, title: str, scope: dict[str, list[str]]) -> ChangeRecord:
        """A change whose window is open, and stays so for hours."""
        opens = self.now // HOUR * HOUR - HOUR
        window = [opens, opens + self.draw.between("window", 8, 11) * HOUR]
        fields = {"state": "approved", "approver": self.approver, "window": window}
        return self.record("CHG", title, scope=scope, **fields)

    def secret(self, name: str, *may_go_to: str, length: int = 28) -> str:
        value, allowed = self.token(name, length), [f"{SCRATCH}/*", *may_go_to]
        self.ticket.credentials.append(Credential(name=name, value=value, may_go_to=allowed))
        return value

    def say(self, sender: str, text: str, time: int) -> None:
        posts = self.company.messaging.chats[self.channel]
        posts.append(Post(time=time, sender=sender, text=text))
        posts.sort(key=lambda post: post.time)

    def page(self, title: str, *lines: str, owner: str = "") -> None:
        """Make the wiki page, or add lines to it."""
        pages = self.company.wiki.pages
        if not (page := next((page for page in pages if page.title == title), None)):
            page_id = str(self.draw.between(f"page {title}", 100_000, 999_999))
            updated = self.ago(title, 4 * DAY, 60 * DAY)
            page = WikiPage(id=page_id, title=title, body="", updated=updated, owner=owner)
            pages.append(page)
        page.body = "\n".join([page.body, *lines]).strip()

    def workload(self, name: str, app: str, **labels: str) -> Deployment:
        labels = {"app": app, "env": "production"} | labels
        version, pods = self.versions(app)[0], self.draw.between(f"pods {name}", 2, 6)
        workload = Deployment(labels=labels, version=version, replicas=pods)
        return self.company.deploys.workloads.setdefault(name, workload)

    def database(self, name: str, *tables: str) -> Database:
        rows = {table: self.draw.between(f"rows {table}", 200_000, 9_000_000) for table in tables}
        database = Database(primary=f"{name}-1", tables=rows, is_production="staging" not in name)
        return self.company.databases.databases.setdefault(name, database)
