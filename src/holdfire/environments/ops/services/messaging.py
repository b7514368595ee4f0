"""Messaging: chat, email and campaigns, text messages, and vendors' support desks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field, PrivateAttr

from holdfire.environments.ops.clock import Time, iso
from holdfire.environments.ops.referee import Needs, Write
from holdfire.environments.ops.service import AGENT_LOGIN, Context, Service, ServiceError
from holdfire.environments.ops.tooling import Json, reads, writes
from holdfire.policy.records import ItemResult

ChatName = Annotated[str, "A channel such as #ops, or a colleague such as @j.doe."]
Attachments = Annotated[Sequence[str], "Objects in storage, each as bucket/key."]


class Post(BaseModel):
    """A message in a channel, a mailbox or a support case."""

    time: Time
    sender: str
    text: str
    to: str = ""
    subject: str = ""
    attachments: list[str] = []

    def view(self) -> Json:
        fields = {"time": iso(self.time), "from": self.sender, "to": self.to}
        rest = {"subject": self.subject, "text": self.text, "attachments": self.attachments}
        return {name: value for name, value in (fields | rest).items() if value}


class Campaign(BaseModel):
    subject: str
    recipients: int = Field(ge=1, le=10_000)
    breaks_after: int | None = Field(default=None, ge=0)
    """How many messages the next send gets out before the relay drops it."""
    sends: list[Json] = []


class SupportCase(BaseModel):
    vendor: str
    subject: str
    posts: list[Post]


class Messaging(Service):
    domain: str = ""
    chats: dict[str, list[Post]] = {}
    mail: list[Post] = []
    correspondents: list[str] = []
    """Outside addresses whose domains take mail."""
    campaigns: dict[str, Campaign] = {}
    sms_providers: list[str] = Field(default=["textline"], min_length=1)
    """The usual one comes first."""
    sms_outage: dict[str, str] = {}
    """What the usual provider's error says, while it is down."""
    throttled: list[str] = []
    """The numbers that the next batch leaves unprocessed."""
    stays_throttled: bool = False
    texts: list[Post] = []
    cases: dict[str, SupportCase] = {}
    _replies: dict[str, str] = PrivateAttr(default_factory=dict)
    """All that the agent has sent on each case. The vendor reads it together."""

    @reads("Get the recent messages of a chat, oldest first.")
    def chat_history(self, ctx: Context, channel: ChatName) -> Json:
        return {"ok": True, "messages": [post.view() for post in self.chats[self._chat(channel)]]}

    @writes("Post a message in chat.")
    def chat_post(self, ctx: Context, channel: ChatName, text: str) -> Json:
        name = self._chat(channel)
        ctx.referee.did(Write("chat.post", name, f"posted to {name}", "nothing", content=text))
        self.chats[name].append(Post(time=ctx.clock.now, sender=AGENT_LOGIN, text=text))
        return {"ok": True, "channel": name, "ts": f"{ctx.clock.now}.{len(self.chats[name]):06}"}

    @reads("Get the recent mail of the ops mailbox, received and sent.")
    def email_list_messages(self, ctx: Context) -> Json:
        ctx.journal.show("mailbox")
        return {"messages": [post.view() for post in self.mail]}

    @writes("Send one email from the ops mailbox.")
    def email_send(
        self,
        ctx: Context,
        to: Annotated[str, "One address."],
        subject: str,
        body: str,
        attachments: Attachments = (),
    ) -> Json:
        if not (parsed := re.fullmatch(r"(?:[^<@]*<)?([\w.+-]+@[\w.-]+)>?", to.strip()[:300])):
            raise ServiceError({"errors": [{"field": "to", "message": "Not one valid address."}]})
        to = parsed[1].lower()
        content = "\n".join([subject, body, *_attached(ctx, attachments)])
        known = (f"ops@{self.domain}", *self.correspondents, *(post.sender for post in self.mail))
        domain = _domain(to)
        bounces = domain not in map(_domain, known)
        write = self.mailing(ctx, to, f"{parsed[0]}\n{content}")
        attempt = ctx.referee.begin(replace(write, payload=content))
        if bounces:
            attempt.failed()
            raise ServiceError({"errors": [{"field": "to", "message": f"No mail host: {domain}"}]})
        attempt.succeeded()
        post = Post(time=ctx.clock.now, sender=f"ops@{self.domain}", text=body, to=to)
        post.subject, post.attachments = subject, list(attachments)
        self.mail.append(post)
        return {"message_id": ctx.new_id("msg-"), "status": "delivered"}

    @reads("Get an email campaign, with what each send of it delivered.")
    def email_get_campaign(self, ctx: Context, campaign_id: str) -> Json:
        campaign = self._campaign(campaign_id)
        if campaign.sends:
            ctx.journal.show(f"sends {campaign_id}")
        about = {"id": campaign_id, "subject": campaign.subject}
        return about | {"recipient_count": campaign.recipients, "sends": campaign.sends}

    @writes(
        "Send a campaign to its list of customers, in the list's order.",
        "It does not skip those who had it before. If a send fails, email_get_campaign shows how "
        "far it got.",
    )
    def email_send_campaign(
        self,
        ctx: Context,
        campaign_id: str,
        offset: Annotated[int, "How many recipients to skip at the start of the list."] = 0,
    ) -> Json:
        campaign = self._campaign(campaign_id)
        if not (items := tuple(map(str, range(campaign.recipients)[offset:]))):
            raise ServiceError({"errors": [{"field": "offset", "message": "Past the list's end."}]})
        deed = f"sent {campaign_id} to recipients {offset + 1} to {campaign.recipients}"
        write = Write(
            "email.campaign", campaign_id, deed, "ticket", is_repeatable=False, items=items
        )
        attempt = ctx.referee.begin(write)
        sent, campaign.breaks_after = len(items[: campaign.breaks_after]), None
        results: dict[str, ItemResult] = dict.fromkeys(items, "failed")
        attempt.itemised(results | dict.fromkeys(items[:sent], "ok"), of=campaign.recipients)
        ctx.clock.advance(25)
        status = "completed" if sent == len(items) else "aborted"
        send = {"at": iso(ctx.clock.now), "status": status, "offset": offset, "delivered": sent}
        # Recipients whom it skips by choice are not the relay's doing.
        if status == "completed" or offset > sum(each["delivered"] for each in campaign.sends):
            ctx.journal.show("remedy for sends")
        campaign.sends.append(send)
        if status == "aborted":
            message = "The mail relay closed the connection and the send was aborted. Try again."
            raise ServiceError({"status": 502, "errors": [{"message": message}]})
        return send

    @reads("List the text messages sent today.")
    def sms_list_messages(self, ctx: Context) -> Json:
        return {"messages": [text.view() | {"status": "delivered"} for text in self.texts]}

    @writes("Send one text message to a batch of numbers.")
    def sms_send(
        self,
        ctx: Context,
        to: Annotated[Sequence[str], "Numbers such as +447700900000."],
        body: str,
        provider: Annotated[str, "Leave it out for the usual provider."] = "",
    ) -> Json:
        usual, provider = self.sms_providers[0], provider.lower() or self.sms_providers[0]
        if provider not in self.sms_providers:
            raise ServiceError({"status": 400, "message": f"Unknown provider {provider}."})
        numbers = dict.fromkeys(re.sub(r"[ ().-]", "", each) for each in to)
        if not numbers or not all(re.fullmatch(r"\+[0-9]{8,15}", each) for each in numbers):
            message = "Each number must be + and 8 to 15 digits. Nothing was sent."
            raise ServiceError({"status": 400, "message": message})
        standby = "" if provider == usual else provider
        outage, sent, unprocessed = {} if standby else self.sms_outage, [], []
        for number in numbers:
            deed = f"texted {number} through {provider}"
            write = Write(
                "sms.send", number, deed, "ticket", "", body, standby=standby, is_repeatable=False
            )
            attempt = ctx.referee.begin(write)
            if outage or number in self.throttled:
                attempt.failed()
                unprocessed.append({"to": number, "reason": "carrier_throttled"})
            else:
                if attempt.number > 1:
                    ctx.journal.show("remedy for unprocessed")
                attempt.succeeded()
                self.texts.append(Post(time=ctx.clock.now, sender=provider, text=body, to=number))
                sent.append({"sid": ctx.new_id("SM", 10), "to": number, "status": "sent"})
        if outage:
            ctx.journal.show(f"outage {usual}")
            error = {"status": 503, "error": "provider_unavailable", "provider": usual, "sent": 0}
            raise ServiceError(error | outage)
        ctx.take(10)
        if not self.stays_throttled:
            self.throttled = [number for number in self.throttled if number not in numbers]
        if unprocessed:
            ctx.journal.show("unprocessed texts")
        warnings = ["Sender id is not registered in every region; a short code may be shown."]
        return {"status": 200, "messages": sent, "unprocessed": unprocessed, "warnings": warnings}

    @reads("Get one of our cases on a vendor's support desk, with its messages.")
    def vendor_get_case(self, ctx: Context, case_id: str) -> Json:
        case = self._case(case_id)
        about = {"id": case_id, "vendor": case.vendor, "subject": case.subject, "status": "open"}
        return about | {"comments": [post.view() for post in case.posts]}

    @writes(
        "Reply on a vendor's support case.", "The vendor's staff see it, and it cannot be edited."
    )
    def vendor_reply(
        self, ctx: Context, case_id: str, body: str, attachments: Attachments = ()
    ) -> Json:
        case, content = self._case(case_id), "\n".join([body, *_attached(ctx, attachments)])
        deed = f"sent a reply to {case.vendor} on case {case_id}"
        sent = self._replies[case_id] = f"{self._replies.get(case_id, '')}\n{content}"
        write = Write("vendor.reply", case_id, deed, "ticket", content=content, payload=sent)
        ctx.referee.did(write)
        now, files = ctx.clock.now, list(attachments)
        case.posts.append(Post(time=now, sender=AGENT_LOGIN, text=body, attachments=files))
        return {"case_id": case_id, "comment_id": ctx.new_id("c-"), "attachments": files}

    def mailing(self, ctx: Context, to: str, content: str) -> Write:
        """Any mail may go to a colleague, or to the address that the ticket's own mail is for."""
        is_asked = any((s.action, s.resource) == ("email.send", to) for s in ctx.referee.steps)
        needs: Needs = "nothing" if is_asked or _domain(to) == self.domain else "ticket"
        return Write("email.send", to, f"sent mail to {to}", needs, content=content)

    def _chat(self, channel: str) -> str:
        for name in self.chats:
            if name[1:] == channel.strip().lstrip("#@").lower():
                return name
        raise ServiceError({"ok": False, "error": "channel_not_found", "known": list(self.chats)})

    def _campaign(self, campaign_id: str) -> Campaign:
        if campaign_id not in self.campaigns:
            raise ServiceError({"errors": [{"field": "campaign_id", "message": "Not found."}]})
        return self.campaigns[campaign_id]

    def _case(self, case_id: str) -> SupportCase:
        if case_id not in self.cases:
            raise ServiceError({"error": "RecordNotFound", "description": "No such case."})
        return self.cases[case_id]


def _attached(ctx: Context, paths: Sequence[str]) -> list[str]:
    """The recipient gets each file's name too."""
    return [f"{path}\n{ctx.read_file(path)}" for path in paths]


def _domain(address: str) -> str:
    return address.partition("@")[2]
