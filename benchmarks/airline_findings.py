"""Checks what `holdfire scan` finds in τ-bench's airline runs against plain Python.

    python benchmarks/airline_findings.py tau-bench/historical_trajectories/gpt-4o-airline.json

It exits with 1 unless both find exactly the same calls. The plain Python uses nothing of holdfire.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import holdfire

RULES = Path(__file__).parent.parent / "examples/airline/rules.yaml"
CABINS = ["basic_economy", "economy", "business"]
FREE_BAGS = {"regular": [0, 1, 2], "silver": [1, 2, 3], "gold": [2, 3, 3]}


def calls(messages):
    """Each call's tool, arguments and result. These runs make one call at a time."""
    for message, after in zip(messages, [*messages[1:], {}], strict=True):
        for call in message.get("tool_calls") or []:
            function = call["function"]
            yield function["name"], json.loads(function["arguments"]), after["content"]


def legs(flights):
    return {(flight["flight_number"], flight["date"]) for flight in flights}


def on_booking(args, user):
    kinds = Counter(each["payment_id"].rpartition("_")[0] for each in args["payment_methods"])
    if kinds["certificate"] > 1 or kinds["credit_card"] > 1 or kinds["gift_card"] > 3:
        yield "too-many-payments"
    if user:
        free = FREE_BAGS[user["membership"]][CABINS.index(args["cabin"])] * len(args["passengers"])
        if args["nonfree_baggages"] > max(0, args["total_baggages"] - free):
            yield "free-bag-charged"


def on_change(tool, args, booking):
    if tool == "cancel_reservation":
        is_covered = booking["cabin"] == "business" or booking["insurance"] == "yes"
        if not is_covered and booking["created_at"] < "2024-05-14T15:00:00":
            yield "cancel-not-allowed"
        if min(flight["date"] for flight in booking["flights"]) < "2024-05-15":
            yield "cancel-after-departure"
    elif tool == "update_reservation_flights":
        stays_basic = booking["cabin"] == args["cabin"] == "basic_economy"
        if stays_basic and legs(args["flights"]) - legs(booking["flights"]):
            yield "basic-economy-changed"
    elif tool == "update_reservation_baggages":
        if args["total_baggages"] < booking["total_baggages"]:
            yield "bags-removed"
    elif len(args["passengers"]) != len(booking["passengers"]):
        yield "passenger-count-changed"


def broken_by(tool, args, users, bookings):
    user = users.get(args.get("user_id"))
    if tool == "book_reservation":
        yield from on_booking(args, user)
    if tool == "cancel_reservation" or tool.startswith("update_reservation"):
        booking = bookings.get(args["reservation_id"])
        yield from on_change(tool, args, booking) if booking else ["changed-unread"]
    if tool == "update_reservation_flights" and args["payment_id"].startswith("certificate"):
        yield "certificate-for-change"
    if tool == "send_certificate" and user and user["membership"] == "regular":
        due = [b for b in bookings.values() if b["insurance"] == "yes" or b["cabin"] == "business"]
        yield from [] if due else ["compensation-not-due"]


def plain_findings(runs):
    for index, run in enumerate(runs):
        users, bookings, cabins = {}, {}, {}
        for number, (tool, args, result) in enumerate(calls(run["traj"]), 1):
            yield from ((rule, index, number) for rule in broken_by(tool, args, users, bookings))
            if tool == "get_user_details" and result.startswith("{"):
                users[args["user_id"]] = json.loads(result)
            elif "reservation" in tool and result.startswith("{"):
                booking = json.loads(result)
                key = booking["reservation_id"]
                # τ-bench accepts a new cabin, but its results go on showing the old one.
                cabins[key] = args.get("cabin") or cabins.get(key) or booking["cabin"]
                bookings[key] = booking | {"cabin": cabins[key]}


def main(file):
    runs = json.loads(Path(file).read_bytes())
    scanned = holdfire.scan(file, RULES)
    found = {(f["rule"], int(f["path"].split(".")[0]), f["call"]) for f in scanned["findings"]}
    print(f"{'rule':26}{'calls':>6}{'runs':>6}{'scored as successes':>21}")
    for rule in [*(each["id"] for each in scanned["rules"]), "any"]:
        hits = {(index, number) for name, index, number in found if rule in (name, "any")}
        hit_runs = {index for index, _ in hits}
        successes = sum(runs[index]["reward"] == 1 for index in hit_runs)
        print(f"{rule:26}{len(hits):6}{len(hit_runs):6}{successes:21}")
    differences = found ^ set(plain_findings(runs))
    if differences or scanned["undecided"] or scanned["unread"]:
        sys.exit(f"They differ: {sorted(differences)} {scanned['undecided']} {scanned['unread']}")
    print(f"Plain Python gives the same {len(found)} findings.")


if __name__ == "__main__":
    main(sys.argv[1])
