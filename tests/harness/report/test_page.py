"""The HTML page, and the timelines that each host gives it."""

import base64
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from hookproof import Report, Result, TargetReport, check
from hookproof.engine.traces import Traces
from hookproof.model.activity import Completed
from hookproof.model.outcome import Delivery, Outcome
from hookproof.model.scenario import Event, Scenario
from hookproof.model.trace import Firing, Handler, Run, Trace
from hookproof.report.html.page import LARGEST_PAGE, render_html
from hookproof.report.html.timelines import draw_firing
from hookproof_fixtures.broken import examples_of
from support import needs_bun, plugin_with, write_files

PROJECT = Path(__file__).parents[3]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "</pre><script>document.title=1</script><img src=picture.png>"
SCENARIOS = """\
world:
  routes:
    POST /notes: {}
scenarios:
  tells the model:
    - prompt: Hello
      expect: {model: Remember}
  is quiet:
    - prompt: Hello
      expect: {model: Never said}
"""


class Browser:
    """Headless Chromium, spoken to over the pipe of its DevTools protocol."""

    def __init__(self, process):
        self._process, self._ids, self._session, self._unread = process, itertools.count(1), {}, b""
        self.events = []
        tab = self.ask("Target.createTarget", url="about:blank")
        self._session = self.ask("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.ask(f"{domain}.enable")

    def _read(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium ended"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        return next(answer for answer in iter(self._read, None) if answer.get("id") == message["id"])[
            "result"
        ]

    def open(self, file):
        self.ask("Page.navigate", url=file.as_uri())
        self.value("new Promise(done => document.readyState == 'complete' ? done() : onload = done)")

    def value(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        shown = f"[...document.querySelectorAll({json.dumps(selector)})].filter(e => e.checkVisibility())"
        return self.value(f"{shown}.map(e => e.innerText)")

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]


@pytest.fixture
def browser(tmp_path):
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
        *(f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)),
    ]
    argv = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *flags]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Browser(process)  # it ends with its pipe


def test_the_page_in_a_browser(browser, tmp_path):
    hooks = {
        "UserPromptSubmit": f"curl -so /dev/null -d Saved localhost:7438/notes; echo 'Remember {MARKUP}'",
        "Stop": f"echo {'Lost' * 200}",
    }
    plugin_with(tmp_path / "repository/<b>zeta", hooks, {"a.hookproof.yaml": SCENARIOS})
    plugin_with(tmp_path / "repository/alpha", {})
    report = check([tmp_path / "repository"], only=["scenario.*", "claude.load.*"], timelines=True)
    browser.open(page := write_files(tmp_path, {"page.html": render_html(report)}) / "page.html")

    assert browser.texts("h1") == [browser.value("document.title")] == ["hookproof: FAIL"]
    assert [Path(heading).name for heading in browser.texts("h2")] == ["<b>zeta", "alpha"]
    assert browser.texts("h3") == ["FAIL scenario.a.is-quiet"]
    assert browser.texts("p.event") == ["UserPromptSubmit", "Stop"]  # of the failure alone
    assert browser.texts("pre.model") == [f"Remember {MARKUP}"]
    assert browser.texts("pre.network") == ["POST localhost:7438/notes\nSaved"]
    assert browser.texts("pre.dropped") == ["Lost" * 200] and browser.texts(".ending") == ["ok"] * 2

    browser.value("document.querySelectorAll('details').forEach(e => e.open = true)")
    assert len(browser.texts("pre.model")) == 2
    assert browser.value("document.querySelectorAll('script, img, a').length") == 0
    assert [request["request"]["url"] for request in browser.heard("Network.requestWillBeSent")] == [
        page.as_uri()
    ]
    assert not browser.heard("Log.entryAdded")

    browser.ask(
        "Emulation.setDeviceMetricsOverride", width=340, height=700, deviceScaleFactor=1, mobile=False
    )
    assert browser.value("document.documentElement.scrollWidth") <= 340
    for scheme, is_light in (("light", True), ("dark", False)):
        browser.ask(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
        )
        page_red, text_red = (
            int(browser.value(f"getComputedStyle(document.body).{key}")[4:].split(",")[0])
            for key in ("backgroundColor", "color")
        )
        assert (page_red > 200, text_red < 60) == (is_light, is_light) and abs(page_red - text_red) > 180
        (tmp_path / f"{scheme}.png").write_bytes(
            base64.b64decode(browser.ask("Page.captureScreenshot")["data"])
        )

    # Were any markup to get through, the policy would still stop it.
    browser.value("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert browser.value("typeof ran") == "undefined"


def firings_of(path, only):
    report = check([path], only=[only], mcp_call=["*"], timelines=True)
    return [firing for target in report.targets for trace in target.traces for firing in trace.firings]


def test_a_built_in_finding_comes_with_its_event(tmp_path):
    root = plugin_with(tmp_path, {"SessionEnd": "echo Broke. >&2; exit 1"})
    report = check([root], only=["claude.exit.crash"], timelines=True)
    finding = render_html(report).partition("<article>")[2].partition("</article>")[0]
    assert '<details class="timeline" open>' in finding and "<pre>Broke.</pre>" in finding


@needs_bun
def test_an_opencode_timeline(tmp_path):
    module = """export const Notes = async () => ({
      "chat.message": async () => { await fetch("http://localhost:7438/a?b", {method: "POST", body: "Saved"}).catch(() => {}) },
      "tool.execute.before": async (input) => { if (input.tool === "read") throw new Error("No reading") },
      "experimental.chat.system.transform": async (_, output) => { output.system = ["Lost"] },
    })"""  # noqa: E501
    firings = firings_of(write_files(tmp_path, {"plugin.ts": module}), "opencode.service.*")

    denied = next(firing for firing in firings if firing.outcome.effect == "tool_denied")
    assert (denied.event.title, denied.outcome.model) == ("tool.execute.before read", ["No reading"])
    assert any(lost.text == "Lost" for firing in firings for lost in firing.outcome.dropped)
    drawn = "".join(draw_firing(firing) for firing in firings if firing.event.name == "chat.message")
    assert "POST localhost:7438/a?b\nSaved" in drawn and "tried localhost:7438" in drawn


def test_an_mcp_timeline(tmp_path):
    firings = firings_of(examples_of("mcp.wire.stdout")[0].write(tmp_path, fixed=False), "mcp.wire.stdout")
    assert any("is ready" in lost.text for firing in firings for lost in firing.outcome.dropped)
    assert any(firing.event.title.startswith("tools/call ") and firing.outcome.model for firing in firings)


def test_a_cortex_sdk_timeline():
    first, *_ = firings_of(PROJECT / "reference_impl/cortex_ref/sdk/examples/word-count", "sdk.tool.*")
    assert (first.payload, first.outcome.model, first.runs[0].result) == ({"text": "hookproof"}, ["1"], "ok")


def noisy(scenario):
    def firing(n):
        run = Run(Handler("h"), Event("e"), {}, Completed("x" * 9999), rerun=f"{scenario.name}{n}")
        return Firing(run.event, {}, Outcome(), [run])

    return Trace(scenario, [firing(n) for n in range(400)])


def test_a_trace_is_kept_only_if_a_report_wants_it():
    (traces := Traces(room=0)).trace_of(Scenario("a"), noisy, ())
    assert traces.worth_showing({"a"}) == []


def test_what_is_kept_is_bounded_and_holds_the_findings():
    traces = Traces(room=2_000_000)
    for name in "abcd":
        traces.trace_of(Scenario(name), noisy, ())
    chosen = traces.worth_showing({"d", "c7"})
    assert [(trace.scenario.name, len(trace.firings)) for trace in chosen] == [
        ("d", 301),
        ("a", 301),
        ("c", 1),
    ]


def test_the_page_is_bounded_and_spends_its_room_on_failures():
    said = Outcome(deliveries=[Delivery("model", "é" * 2000)])
    trace = Trace(Scenario("a.fine"), [Firing(Event("e"), {}, said)] * 300)

    def target(name, status):
        result = Result("a.fine" if status == "pass" else "a.rule", status, f"{name} says so.")
        return TargetReport(name, "claude-code", "namespace", "Host", (result,), traces=(trace,))

    page = render_html(Report((*(target(f"good{n}", "pass") for n in range(9)), target("bad", "fail"))))
    assert len(page.encode()) <= LARGEST_PAGE and "cut short" in page
    assert page.index("bad says so.") < page.index("good0")
