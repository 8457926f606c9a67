"""Opening the page in a browser, without showing its token to other users."""

import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

_SECONDS_TO_START = 120


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Anyone can read a command line, so the browser is given a private file that leads on."""
    home = Path.home()  # a browser from a snap can read nothing else
    within = home if (home / "snap").is_dir() else None
    folder = tempfile.TemporaryDirectory(prefix="pyramid-envs-", dir=within)
    with folder:
        file = Path(folder.name, "open.html")
        link = f'<a href="{escape(address)}">Open pyramid-envs</a>'
        file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(address)}">{link}')
        # Starting some browsers takes until they close.
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        removal = threading.Timer(_SECONDS_TO_START, folder.cleanup)
        removal.start()
        try:
            yield
        finally:
            removal.cancel()
