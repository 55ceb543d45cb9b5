"""Chromium, kept from reaching anything but loopback."""

from tests.support.servers import program

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
