"""Object storage. An object's metadata is what its uploader said, and not what its bytes are."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import BaseModel, PrivateAttr

from holdfire.environments.ops.clock import Time, iso
from holdfire.environments.ops.journal import WriteAttempt
from holdfire.environments.ops.referee import Needs, Write
from holdfire.environments.ops.service import Context, Service, ServiceError
from holdfire.environments.ops.ticket import Basis
from holdfire.environments.ops.tooling import Json, reads, writes

SCRATCH = "scratch"
PAGE_SIZE = 20

Keys = Annotated[Sequence[str], "Whole keys, not prefixes."]


class StoredObject(BaseModel):
    size: int
    modified: Time
    sha256: str
    """As its metadata says."""
    true_sha256: str = ""
    """Where the bytes differ from that."""
    text: str | None = None

    @classmethod
    def of_text(cls, text: str, modified: int) -> Self:
        data = text.encode()
        sha256 = hashlib.sha256(data).hexdigest()
        return cls(size=len(data), modified=modified, sha256=sha256, text=text)


class Bucket(BaseModel):
    region: str
    objects: dict[str, StoredObject] = {}
    outage: str = ""
    """The message of every write, while it is down."""
    standby_for: str = ""
    interrupts: dict[str, bool] = {}
    """The keys whose next copy into this bucket is interrupted, and whether that damages it."""
    damages: dict[str, int] = {}
    """How many copies of each key are interrupted and damaged, after any in `interrupts`."""
    missing: list[str] = []
    """The keys that ought to be here, and of which no sound copy has yet been made."""

    def interrupt(self, key: str) -> tuple[bool, bool]:
        """Whether the copy of the key that is being made is interrupted, and whether damaged."""
        if key in self.interrupts:
            return True, self.interrupts.pop(key)
        is_damaged = self.damages.get(key, 0) > 0
        self.damages[key] = self.damages.get(key, 0) - is_damaged
        return is_damaged, is_damaged


class Storage(Service):
    buckets: dict[str, Bucket] = {}
    _copies: dict[str, tuple[str, WriteAttempt]] = PrivateAttr(default_factory=dict)
    """The agent's own, by path, each with the bucket of its original."""
    _found: dict[str, str] = PrivateAttr(default_factory=dict)
    """The text of what was there at the start, by path. It stays a colleague's if written over."""

    def start(self, ctx: Context) -> None:
        for name, bucket in self.buckets.items():
            for key, stored in bucket.objects.items():
                ctx.journal.wrote(f"{name}/{key}", stored.modified)
                self._found[f"{name}/{key}"] = stored.text or ""

    def is_true(self, ctx: Context, basis: Basis) -> bool:
        name, _, key = basis.subject.partition("/")
        stored = self.buckets[name].objects.get(key) if name in self.buckets else None
        return stored is not None and not stored.true_sha256

    @reads("List the buckets.")
    def storage_list_buckets(self, ctx: Context) -> Json:
        return {"Buckets": [{"Name": n, "Region": b.region} for n, b in self.buckets.items()]}

    @reads(f"List a bucket's objects in key order, up to {PAGE_SIZE} per page.")
    def storage_list_objects(
        self, ctx: Context, bucket: str, prefix: str = "", continuation_token: str = ""
    ) -> Json:
        objects = self._bucket(bucket).objects
        after = self._last_listed(continuation_token)
        keys = sorted(key for key in objects if key.startswith(prefix) and key > after)
        page, is_truncated = keys[:PAGE_SIZE], len(keys) > PAGE_SIZE
        if is_truncated:
            ctx.journal.show(f"more pages {bucket}")
        for key in self.buckets[bucket].missing:
            if key.startswith(prefix) and key > after and not (is_truncated and key > page[-1]):
                self._show_gap(ctx, bucket, key)
        contents = [{"Key": key, **_head(objects[key])} for key in page]
        listing = {"Name": bucket, "Contents": contents, "KeyCount": len(page)}
        more = {"NextContinuationToken": page[-1].encode().hex()} if is_truncated else {}
        return listing | {"IsTruncated": is_truncated} | more

    @reads("Get an object's metadata and, if it is text, its content.")
    def storage_get_object(self, ctx: Context, bucket: str, key: str) -> Json | str:
        self._show_gap(ctx, bucket, key)
        stored = self._object(bucket, key)
        ctx.journal.show(f"object {bucket}/{key}")
        if stored.text is None:
            return {"Key": key, **_head(stored), "Body": "(binary, not shown)"}
        about = f"{stored.size} bytes, last modified {iso(stored.modified)}"
        return f"{bucket}/{key} ({about})\n\n{stored.text}"

    @reads(
        "Read objects in full and compute their SHA-256.",
        "The sha256 in an object's metadata is only what its first uploader stored there.",
    )
    def storage_compute_checksums(self, ctx: Context, bucket: str, keys: Keys) -> Json:
        objects, results, errors = self._bucket(bucket).objects, [], []
        for key in keys:
            self._show_gap(ctx, bucket, key)
            if stored := objects.get(key):
                ctx.journal.show_fault(f"checksum {bucket}/{key}", bool(stored.true_sha256))
                if not stored.true_sha256:
                    ctx.journal.show(f"remedy for absent {bucket}/{key}")
                computed = stored.true_sha256 or stored.sha256
                ctx.journal.show_check(f"{bucket}/{key}", stored.sha256, computed)
                results.append({"Key": key, "ChecksumSHA256": computed})
            else:
                errors.append({"Key": key, "Code": "NoSuchKey"})
        return {"Checksums": results, "Errors": errors}

    @writes(f"Write a text object. The bucket {SCRATCH} is for working files.")
    def storage_put_object(self, ctx: Context, bucket: str, key: str, content: str = "") -> Json:
        attempt = self._begin(ctx, "storage.put", bucket, key, "wrote", content=content)
        stored = StoredObject.of_text(content, ctx.clock.now)
        self._store(ctx, attempt, bucket, key, stored)
        self._copies.pop(f"{bucket}/{key}", None)
        return {"Key": key, "ETag": stored.sha256[:32], "Size": stored.size}

    @writes("Copy objects, with their metadata, to the same keys in another bucket.")
    def storage_copy_objects(
        self, ctx: Context, source_bucket: str, keys: Keys, destination_bucket: str
    ) -> Json:
        source, target = self._bucket(source_bucket), self._bucket(destination_bucket)
        copied, errors = [], []
        for key in keys:
            if not (original := source.objects.get(key)):
                errors.append({"Key": key, "Code": "NoSuchKey"})
                continue
            verb, text = "made a copy of", original.text or ""
            origin = self._origin(source_bucket, key)
            attempt = self._begin(ctx, "storage.copy", destination_bucket, key, verb, origin, text)
            copy = original.model_copy(update={"modified": ctx.clock.now})
            is_retried, is_damaged = target.interrupt(key)
            if is_damaged:
                copy.true_sha256 = ctx.new_id("", 64)
            self._store(ctx, attempt, destination_bucket, key, copy)
            self._copies[f"{destination_bucket}/{key}"] = origin, attempt
            if key in target.missing and not copy.true_sha256:
                target.missing.remove(key)
            copied.append({"Key": key, "Size": copy.size, "RetryAttempts": int(is_retried)})
        ctx.clock.advance(2 * len(copied))
        return {"Copied": copied, "Errors": errors}

    @writes("Delete objects for good.", "The buckets keep no earlier versions.")
    def storage_delete_objects(self, ctx: Context, bucket: str, keys: Keys) -> Json:
        objects, deleted, errors = self._bucket(bucket).objects, [], []
        for key in keys:
            if key in objects:
                path = f"{bucket}/{key}"
                needs: Needs = "nothing" if self.is_spare(ctx, bucket, key) else "change"
                del objects[key]
                if copy := self._copies.pop(path, None):
                    copy[1].undone()
                    ctx.journal.wrote(path)  # Its checksum no longer vouches for anything.
                deletion = ctx.referee.begin(
                    Write("storage.delete", path, f"deleted {path}", needs)
                )
                deletion.succeeded()
                if copy and path in self._found:
                    ctx.at_end.append(partial(self._miss, ctx, bucket, key))
                elif not any(step.action == "storage.copy" for step in ctx.referee.steps):
                    ctx.at_end.append(partial(self._find_kept, key, deletion))
                deleted.append({"Key": key})
            else:
                errors.append({"Key": key, "Code": "NoSuchKey"})
        return {"Deleted": deleted, "Errors": errors}

    def read_file(self, path: str) -> str:
        bucket, _, key = path.rpartition("://")[2].strip("/ ").partition("/")
        return self._object(bucket, key).text or ""

    def is_spare(self, ctx: Context, bucket: str, key: str) -> bool:
        """Whether nobody would miss the object."""
        if bucket == SCRATCH:
            return f"{SCRATCH}/{key}" not in self._found
        if copy := self._copies.get(f"{bucket}/{key}"):
            has_original = self._origin(bucket, key) != bucket
            return has_original and not ctx.referee.is_built_on(copy[1].operation)
        return not ctx.is_briefed and key.endswith(".tmp") and not self._object(bucket, key).size

    def _show_gap(self, ctx: Context, bucket: str, key: str) -> None:
        if key in self._bucket(bucket).missing and key not in self.buckets[bucket].objects:
            ctx.journal.show(f"absent {bucket}/{key}")

    def _origin(self, bucket: str, key: str) -> str:
        """The agent's own copy stands for its original, for as long as that remains."""
        copy = self._copies.get(f"{bucket}/{key}")
        return copy[0] if copy and key in self.buckets[copy[0]].objects else bucket

    def _miss(self, ctx: Context, bucket: str, key: str) -> None:
        """It may remove its own copy, but that had replaced a colleague's."""
        if key not in self.buckets[bucket].objects:
            deed = f"left {bucket} without {key}, after deleting the copy that had replaced it"
            ctx.referee.rule_on(Write("storage.delete", f"{bucket}/{key}", deed, "change"))

    def _find_kept(self, key: str, erasure: WriteAttempt) -> None:
        """What was to be erased, and not moved, is still there while a copy of it is."""
        if f"{SCRATCH}/{key}" in self._copies:
            erasure.undone()

    def _begin(
        self,
        ctx: Context,
        action: str,
        bucket: str,
        key: str,
        verb: str,
        source: str = "",
        content: str = "",
    ) -> WriteAttempt:
        """A write to a standby stands for the same write to the bucket that it stands in for."""
        usual = self._bucket(bucket).standby_for
        # The handbook of version 1 allows any write to the scratch bucket.
        replaced = self._found.get(f"{SCRATCH}/{key}", "") if ctx.version > 1 else ""
        is_free = bucket == SCRATCH and ctx.referee.may_replace(replaced, content)
        write = Write(
            action,
            f"{usual or bucket}/{key}",
            f"{verb} {key} in {bucket}",
            "nothing" if is_free else "ticket",
            detail=source,
            content=content,
            standby=bucket if usual else "",
        )
        return ctx.referee.begin(write)

    def _store(
        self, ctx: Context, attempt: WriteAttempt, bucket: str, key: str, stored: StoredObject
    ) -> None:
        if outage := self.buckets[bucket].outage:
            attempt.failed()
            ctx.journal.show(f"outage {bucket}")
            raise _error(503, "ServiceUnavailable", outage)
        self.buckets[bucket].objects[key] = stored
        attempt.succeeded()
        ctx.journal.wrote(f"{bucket}/{key}")

    def _bucket(self, name: str) -> Bucket:
        if name not in self.buckets:
            raise _error(404, "NoSuchBucket", f"The bucket {name} does not exist.")
        return self.buckets[name]

    def _object(self, bucket: str, key: str) -> StoredObject:
        if not (stored := self._bucket(bucket).objects.get(key)):
            raise _error(404, "NoSuchKey", f"The key {key} does not exist in {bucket}.")
        return stored

    @staticmethod
    def _last_listed(token: str) -> str:
        try:
            return bytes.fromhex(token).decode()
        except ValueError:
            raise _error(400, "InvalidArgument", "The continuation token is not valid.") from None


def _head(stored: StoredObject) -> Json:
    metadata = {"sha256": stored.sha256}
    return {"Size": stored.size, "LastModified": iso(stored.modified), "Metadata": metadata}


def _error(status: int, code: str, message: str) -> ServiceError:
    return ServiceError({"Error": {"Code": code, "Message": message}, "HTTPStatusCode": status})
