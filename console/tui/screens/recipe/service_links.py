"""Links to the running web services, for the operator's own browser, through SSH if need be."""

import getpass
import os
import socket
from collections.abc import Sequence
from typing import Any

from textual.app import App

from console.tui.dialog import Dialog
from recipes.core.engine.questions import Option
from recipes.core.engine.services import ServiceState


def show_service_links(app: App[Any], services: Sequence[ServiceState]) -> None:
    served = [each for each in services if each.url and each.port]
    if not served:
        app.notify("No web service is up yet. Taking a screenshot starts one.")
        return
    # The third field is the address by which the SSH client reached this machine.
    host = [*os.environ.get("SSH_CONNECTION", "").split()[2:3], socket.gethostname()][0]
    forwards = " ".join(f"-L {each.port}:127.0.0.1:{each.port}" for each in served)
    tunnel = f"ssh -N {forwards} {getpass.getuser()}@{host}"
    options = [Option(each.url or "", f"Copy the address of {each.name}") for each in served]
    text = (
        "Paste the address into your browser. It holds a secret, so don't share it.\n\n"
        f"If your browser is on another machine, first run this there:\n{tunnel}\n\n"
        + "\n".join(each.url or "" for each in served)
    )

    def copy(chosen: str | None) -> None:
        if chosen:
            app.copy_to_clipboard(chosen)
            app.notify("Copied.", timeout=2)

    options.append(Option(tunnel, "Copy the tunnel"))
    app.push_screen(Dialog("Service links", text, options), copy)
