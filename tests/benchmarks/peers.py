"""peers.py pytorch|netron MODEL [OUT]: prints the seconds that another tool takes, less its start-up."""

import shutil
import sys
import time

NETRON_LIMIT = 180


def pytorch(model, out):
    import torch

    start = time.perf_counter()
    torch.export.save(torch.export.load(model), out)
    return time.perf_counter() - start


def netron(model, screenshot=None):
    """From asking for the page until the graph is drawn. Infinite past the limit."""
    import netron
    from playwright.sync_api import TimeoutError, sync_playwright

    host, port = netron.start(model, address=("127.0.0.1", 0), browse=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1480, "height": 920})
        origin = f"http://{host}:{port}/"
        page.route(lambda url: not url.startswith(origin), lambda route: route.abort())  # no telemetry
        # Answers its questions about cookies and about large graphs.
        page.add_init_script(
            "setInterval(() => { const button = document.getElementById('message-button');"
            " if (button && button.offsetParent) button.click(); }, 20);"
        )
        page.on("dialog", lambda dialog: dialog.accept())
        start = time.perf_counter()
        try:
            page.goto(origin)
            page.wait_for_selector("body.default .graph-node", state="attached", timeout=NETRON_LIMIT * 1000)
            seconds = time.perf_counter() - start
            if screenshot:
                page.screenshot(path=screenshot, timeout=NETRON_LIMIT * 1000)
        except TimeoutError:
            seconds = float("inf")
        browser.close()
    netron.stop()
    return seconds


if __name__ == "__main__":
    print({"pytorch": pytorch, "netron": netron}[sys.argv[1]](*sys.argv[2:]))
