from holdfire.reports.html import scan as scan_page
from tests.support.cli import holdfire
from tests.support.conversations import chat, write_log

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_finding_opens_at_its_call_and_its_address_opens_it_again(tab, tmp_path, monkeypatch):
    looks = [("get_order", {"order": number}, MARKUP) for number in range(60)]
    lost = ("refund", {"order": 7, "note": MARKUP}, "Error: timed out")
    mail = chat(MARKUP, ("send_email", {"to": "bob@example.com"}, "sent"))
    log = write_log(tmp_path / "a.jsonl", chat(MARKUP, *looks, lost, lost, *looks), *[mail] * 3)
    monkeypatch.setattr(scan_page, "ON_PAGE", 2)
    holdfire("scan", log, "--html", page := tmp_path / "scan.html")
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(page.as_uri())
    assert tab.inner_text(".finding h2") == "4 of 4 conversations broke a rule"
    assert "cover all 4. This page holds the first of each rule, 3" in tab.inner_text("#findings")

    tab.click(".rules a >> text=blind-retry")
    tab.wait_for_selector("#count >> text='1 finding'")
    tab.click(".failure > summary")
    tab.wait_for_selector(".broke")
    tab.reload()
    assert tab.inner_text(".broke .speaker") == "Call 62"
    assert "Error: timed out" in tab.inner_text(".deciding >> nth=-1")
    frame, call = (tab.locator(name).bounding_box() for name in (".conversation", ".broke"))
    assert frame["y"] < call["y"] < frame["y"] + frame["height"] - call["height"]
    assert tab.inner_text(".command").endswith("--path 0.messages --call 62")
    assert (tab.inner_text(".user .said"), tab.locator("img").count(), errors) == (MARKUP, 0, [])
