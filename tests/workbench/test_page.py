"""The playground in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.lake import shift
from tests.workbench.playing import MARKUP, modify


class Tab:
    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        """An element, once the page shows the result of all that was typed."""
        self.page.wait_for_selector("body[aria-busy=false]")
        return self.page.locator(selector)

    def type(self, **panes):
        for pane, text in panes.items():
            self.page.fill(f"#{pane}", text if isinstance(text, str) else json.dumps(text, indent=2))

    def output(self):
        return json.loads(self["#output"].input_value())

    def marked(self, pane):
        return self[f"#{pane}-pane [data-mark]"].all_text_contents()

    def selected(self):
        return self.page.evaluate(
            "({id, value, selectionStart, selectionEnd} = document.activeElement,"
            " [id, value.slice(0, selectionStart).split('\\n').length, value.slice(selectionStart, selectionEnd)])"
        )


@pytest.fixture
def tab(page, server):
    """The page, which must raise no error and ask nothing of anyone but its server."""
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(server.url) or trouble.append(request.url))
    page.goto(server.url)
    yield Tab(page)
    assert trouble == []


def test_examples_keep_their_digits_from_file_to_clipboard(tab, page):
    assert tab["#status"].inner_text() == "No findings · matches the example"
    assert '"key": 12345678901234567890123,\n  "total": 0.12345678901234567890123\n' in tab["#output"].input_value()

    tab.type(input='{"id":9007199254740993,"amount":[2.0,{},"a,\\"}"]}')
    tab["#indent"].click()
    members = '\n  "id": 9007199254740993,\n  "amount": [\n    2.0,\n    {},\n    "a,\\"}"\n  ]\n'
    assert tab["#input"].input_value() == "{" + members + "}"

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab["#copy-example"].click()
    expect(tab["#copy-example"]).to_have_text("Copied")
    copied = json.loads(page.evaluate("navigator.clipboard.readText()"), parse_float=str)
    assert copied["expected"] == {"key": 9007199254740993, "total": ["2.0", {}, 'a,"}']}
    assert copied["input"]["id"] == 9007199254740993


def test_edits_are_compared_kept_and_reset(tab, page):
    tab["#example-choice"].select_option("short numbers")
    tab.type(spec=shift({"id": "key", "amount": "sum"}))
    assert "differs from the example" in tab["#status"].inner_text()
    assert tab["#diff .removed"].all_text_contents() == ['-   "total": 2.0']

    tab["#spec-choice"].select_option("(scratch)")
    assert tab.output()["order_id"] == 1042
    tab["#spec-choice"].select_option("jolt_specs/amounts.json")
    tab["#example-choice"].select_option("short numbers")
    page.reload()
    assert tab.output() == {"key": 1, "sum": 2.0}
    tab["#reset"].click()
    assert tab.output() == {"key": 1, "total": 2.0}
    assert tab["#reset"].is_disabled()


def test_findings_and_errors_are_at_their_place(tab):
    spec = shift({"rows": {"*": {"a": "a[]", "qty": "q"}}}) + shift({"a": "a", "qty": "q"})
    tab.type(input={"rows": [{"a": 1}, {"a": 2, "b.c": 3}]}, spec="// why\n" + json.dumps(spec, indent=2))
    assert tab["#steps .place"].all_text_contents() == ["rows > * > qty", "rows[1].b\\.c", "qty"]
    assert (tab.marked("input"), tab.marked("spec")) == (['"b.c"'], ['"qty"', '"qty"'])
    tab["#steps .place"].last.click()
    assert tab.selected() == ["spec", 18, '"qty"']

    tab.type(spec='{"😀😀😀😀😀😀😀😀😀😀": "b", "c": "&7"}', input='{"a": 1\n "b": 2}')
    assert (tab.marked("input"), tab.marked("spec")) == (['"b"'], ['"c"'])
    assert tab["#spec"].get_attribute("aria-invalid") == "true"
    tab["#input-fault button"].click()
    assert tab.selected() == ["input", 2, '"b"']

    tab.type(input={"a": "x", "b": "y"}, spec=modify({"a": "=shout"}) + modify({"a": "=shout", "b": "=fail"}))
    assert (tab.marked("input"), tab.marked("spec")) == ([], ['"b"'])
    assert "ValueError: y" in tab["#spec-fault"].inner_text()
    assert (tab.output(), tab["#output-note"].inner_text()) == ({"a": "X!", "b": "y"}, "after step 1")


def test_by_keyboard_alone(tab, page):
    tab["#spec-choice"].focus()
    page.keyboard.press("End")
    reached = []
    while "spec" not in reached:
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
        assert len(reached) < 10
    page.keyboard.press("Control+a")
    page.keyboard.type('[\n{"operation": "shift", "spec": {"id": "n"}},\n{"operation": "default", "spec": {"m": 1}}]')
    assert tab.output() == {"n": 1042, "m": 1}
    assert tab["#spec"].input_value().count("\n  {") == 2
    for key in ("ArrowUp", "End", "Enter", "Enter", "Backspace", "Control+z", "Home"):
        page.keyboard.press(key)
        assert tab["#spec-pane .code div"].all_text_contents() == tab["#spec"].input_value().split("\n")
    page.keyboard.type("/* why */")
    assert tab["#spec-pane .comment"].all_text_contents() == ["/* why */"]

    while page.evaluate("document.activeElement.type") != "radio":
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
        assert len(reached) < 20
    page.keyboard.press("ArrowLeft")
    assert tab.output() == {"n": 1042}
    assert {"example-choice", "input", "output", "context"} <= set(reached)


def test_lookups_context_and_attributes(tab):
    tab["#spec-choice"].select_option("jolt_specs/country.json")
    assert tab.output() == {"code": "AT", "country": "Austria"}
    assert tab["#lookups"].inner_text() == "^countries"

    tab["#view"].select_option("typed here")
    tab.type(context={"rate": 2}, spec=modify({"rate": "^rate", "from": "${filename}"}))
    assert tab.output() == {"code": "AT", "rate": 2, "from": "example.json"}
    tab["#attributes input"].press_sequentially("my_")
    assert tab.output()["from"] == "my_example.json"


def test_users_text_stays_text(tab, page):
    def shown_as_text(*selectors):
        assert all(MARKUP[:14] in tab[selector].text_content() for selector in selectors)
        assert (page.locator("img").count(), page.title()) == (1, "JOLT playground")

    tab["#spec-choice"].select_option("jolt_specs/torn.json")
    shown_as_text("#notices")
    tab["#spec-choice"].select_option("jolt_specs/country.json")
    tab.type(spec=modify({"code": MARKUP}))
    shown_as_text("#example-choice", "#diff", "#spec-pane .code", "#output-pane .code")
    tab.type(input={MARKUP: 1}, spec={"a": "b"})
    shown_as_text("#steps", "#input-pane .code")
    tab.type(spec=[{"operation": MARKUP}])
    shown_as_text("#spec-fault")


def test_a_slow_run_gives_way_to_the_latest_text(tab):
    tab.type(input={"a": "a" * 60}, spec=modify({"a": "=replaceAll(@(1,a), '(a+)+b', '')"}))
    expect(tab.page.locator("#status")).to_have_text("Running…")
    tab.type(spec={"a": "b"})
    assert tab.output() == {"b": "a" * 60}
    assert tab["#output-fault"].is_hidden()


def test_large_inputs(tab, page):
    def paste(items):
        tab["#input"].evaluate(
            """(area, items) => {
              area.style.display = "none";  // laying out megabytes would take most of the test's time
              area.value = JSON.stringify({id: Array(items).fill("x".repeat(997)), amount: 1});
              area.dispatchEvent(new Event("input"));
            }""",
            items,
        )

    tab.type(input=json.dumps({"id": [1] * 8000}))
    tab["#indent"].click()
    assert tab["#input"].input_value().count("\n") == 8003
    assert len(tab.output()["key"]) == 8000
    paste(300)
    assert tab["#output-note"].inner_text() == "only its start"
    assert tab["#copy-example"].is_disabled()
    paste(11_000)
    assert "up to 10 MB" in tab["#output-fault"].inner_text()


def test_it_follows_the_colour_scheme_and_fits_a_narrow_window(tab, page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = tab["body"].evaluate("body => getComputedStyle(body).backgroundColor")
        return sum(json.loads(f"[{colour[4:-1]}]")) / 3

    assert brightness("dark") < 50 < 200 < brightness("light")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
