"""A smoke test of the site in Firefox and in WebKit. `smoke.html` uses it, and reports back."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from svmscratch import solve
from svmscratch.playground.link import from_link, to_link
from tests.playground.pictures import assert_shows, ringed
from tests.playground.truth import slow_scene

pytestmark = pytest.mark.browser

# With these, Firefox opens no page of its own and asks its makers for nothing.
FIREFOX_SETTINGS = {
    "browser.aboutwelcome.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}


def firefox(home):
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in FIREFOX_SETTINGS.items()]
    (home / "user.js").write_text("\n".join(lines))
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    return program and [program, "--headless", "--no-remote", "--profile", home]


def webkit(home):
    """WebKitGTK's sample browser, on a virtual screen."""
    program = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    return program and shutil.which("xvfb-run") and ["xvfb-run", "--auto-servernum", program]


@pytest.mark.parametrize("browser_command", [firefox, webkit])
def test_the_site_solves_edits_steps_and_cancels(browser_command, published, tmp_path):
    command = browser_command(tmp_path)
    if not command:
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop(f"needs {browser_command.__name__}")
    shutil.copy(Path(__file__).with_name("smoke.html"), published.root)
    settings = {"address": published.address, "slow": to_link(slow_scene())}
    (published.root / "smoke.json").write_text(json.dumps(settings))
    published.reports.clear()

    with subprocess.Popen(
        [*command, f"{published.origin}smoke.html"],
        env=os.environ | {"HOME": str(tmp_path)},
        start_new_session=True,
    ) as process:
        try:
            deadline = time.monotonic() + 300
            while not published.reports:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
        finally:
            os.killpg(process.pid, signal.SIGTERM)

    report = json.loads(published.reports[0])
    assert "error" not in report
    *answers, descent = report["seen"]
    assert [len(from_link(shown["link"]).points) for shown in answers] == [60, 61, 40]
    for shown in answers:
        scene = from_link(shown["link"])
        assert shown["title"].startswith("The KKT conditions hold")
        assert_shows(scene, shown["paths"], shown["bars"], solve(scene.problem()))
    scene = from_link(descent["link"])
    assert descent["title"].startswith("The measured alphas meet KKT")
    assert set(ringed(scene, descent["paths"]["support"])[0]) <= set(solve(scene.problem()).support)
