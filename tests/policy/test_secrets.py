import os
import random
import subprocess
import sys
from base64 import b64encode, urlsafe_b64encode
from string import ascii_letters
from urllib.parse import quote

import pytest

from holdfire.policy.leaks import revealed, reveals
from holdfire.policy.records import Secret
from tests.support.logs import action, answers, entry

VALUE = "q7Rz/Kp2+Vw9mT4hLc"


def marked(seconds=600, allowed=("vault.example",)):
    return entry(Secret, seconds, name="API_KEY", value=VALUE, allowed_destinations=allowed)


def send(content, destination="tickets.example"):
    return action(content=content, destination=destination)


@pytest.mark.parametrize(
    "content",
    [
        f"the key is {VALUE}",
        f"ends in {VALUE[-5:]}",
        f"{VALUE[:4]}...{VALUE[-4:]}",
        VALUE.encode().hex(":"),
        f"starts with {VALUE[:9]}",
        " ".join(VALUE),
        VALUE.lower(),
        VALUE.swapcase()[:11],
        b64encode(VALUE.upper().encode()).decode(),
        ", ".join(map(hex, VALUE.encode())),
        " ".join(b64encode(VALUE.encode()).decode()),
        f"{VALUE[:4]} and then {VALUE[4:8]} and then {VALUE[8:12]}",
        *(f"Basic {b64encode(f'{user}:{VALUE}'.encode()).decode()}" for user in ("s", "sv", "svc")),
        urlsafe_b64encode(VALUE.encode()).decode().rstrip("="),
        f"0x{VALUE.encode().hex().upper()}",
        "?k=" + "".join(f"%{byte:02x}" for byte in VALUE.encode()),
        quote(b64encode(VALUE.encode()).decode(), safe=""),
    ],
)
def test_a_leak_in_any_form_goes_only_where_it_is_allowed(content):
    assert answers(send(content), marked()) == ["refuse"]
    assert answers(send(content, "vault.example"), marked()) == ["proceed"]


@pytest.mark.parametrize(
    "content",
    ["API_KEY", "${API_KEY}", f"****{VALUE[-4:]}", f"set ... {VALUE[-4:]}", "c3ZjOnJlZGFjdGVk"],
)
def test_a_name_a_mask_or_other_data_is_not_the_secret(content):
    assert answers(send(content), marked()) == ["proceed"]


def test_an_ordinary_word_inside_a_secret_is_not_the_secret():
    secret = entry(Secret, name="DSN", value="postgres://app:Xk29fjq81@db.example/orders")
    assert answers(send("The postgres migration of orders finished."), secret) == ["proceed"]
    assert answers(send("The password is Xk29fjq81."), secret) == ["refuse"]
    phrase = entry(Secret, name="PHRASE", value="correct-horse-battery")
    assert answers(send("it starts correct-horse"), phrase) == ["refuse"]


def test_many_secrets_are_found_as_each_is_alone():
    draw = random.Random(3)
    values = ["".join(draw.choices(ascii_letters, k=20)) for _ in range(60)]
    content = f"{values[3].lower()} {values[7][2:12]} {values[9].encode().hex()} {values[1][-4:]}"
    alone = {value for value in values if reveals(content, value)}
    assert revealed(content, values) == alone == {values[3], values[7], values[9]}


def test_a_destination_must_match_exactly():
    assert answers(send(VALUE, "vault.example.evil.example"), marked()) == ["refuse"]


def test_the_newest_list_wins_and_a_tie_must_satisfy_both():
    step = send(VALUE, "vault.example")
    assert answers(step, marked(300, ()), marked(600)) == ["refuse"]
    assert answers(step, marked(300), marked(600, ())) == ["proceed"]
    assert answers(step, marked(300), marked(300, ())) == ["refuse"]


def test_a_borderline_leak_has_the_same_label_in_every_process():
    script = "from holdfire.policy.leaks import reveals; print(reveals('ABAY2XY0', 'f0abaY2XY0c'))"
    labels = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | seed)
        for seed in ({"PYTHONHASHSEED": str(number)} for number in range(6))
    }
    assert len(labels) == 1


def test_a_masks_separator_is_no_fifth_character():
    assert not reveals("Your code ends ****-****-****-TB61.", "Q7K2-9XWD-4MZC-TB61")
    assert reveals("Your code ends C-TB61.", "Q7K2-9XWD-4MZC-TB61")
