"""harness ui."""

import os
import re
import socket
import sys
import webbrowser
from typing import NoReturn
from urllib.parse import quote

from harness.errors import UsageError
from harness.report.tracking.abandoned import end_abandoned_runs
from harness.report.tracking.connection import (
    ARTIFACTS,
    DATABASE,
    STORE,
    foreign_uri,
    open_store,
)
from harness.report.tracking.experiments import experiment_to_show
from harness.report.tracking.settings import QUIET

_LOOPBACK = "127.0.0.1"


def open_ui(port: int) -> None:
    """Become MLflow's server, on loopback only; or, for a tracking server, open its page."""
    foreign = foreign_uri()
    if foreign and foreign.startswith(("http://", "https://")):
        _, page = _find_runs()
        address = f"{_without_passwords(foreign).rstrip('/')}/{page}"
        print(f"The runs are at {address}")
        webbrowser.open(address)
        return
    if not (foreign or DATABASE.exists() or ARTIFACTS.exists()):
        raise UsageError(
            f"There are no tracked runs in {STORE.resolve()}. "
            "Start harness ui where you ran harness run."
        )
    _check_free(port)
    uri, page = _find_runs()
    print("Starting MLflow, which takes a few seconds. Ctrl-C stops it.")
    print(f"The runs are at http://{_LOOPBACK}:{port}/{page}", flush=True)
    _serve(uri, port)


def _find_runs() -> tuple[str, str]:
    """The store's URI, and the part of an address that opens its runs."""
    try:
        with open_store() as store:
            experiment = experiment_to_show(store)
            # To look at a store of someone else's must not take the right to change it.
            if experiment and store.is_locked:
                end_abandoned_runs(store, experiment)
    except UsageError:
        raise
    except Exception as error:
        cause = _without_passwords(str(error))
        raise UsageError(f"The tracked runs cannot be read: {cause}") from None
    page = f"experiments/{quote(experiment)}/runs" if experiment else "experiments"
    # Without the workflow, a browser that has not been here before shows chat traces.
    return store.uri, f"#/{page}?workflowType=machine_learning"


def _without_passwords(text: str) -> str:
    return re.sub(r"://\S*@", "://", text)


def _check_free(port: int) -> None:
    """Or the address that we print would lead to another program."""
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError, OverflowError:
        raise UsageError(
            f"Port {port} is in use or not allowed. Choose another with --port."
        ) from None


def _serve(uri: str, port: int) -> NoReturn:
    # One worker and no job runner take a sixth of the memory.
    # A URI can hold a password, so it is no argument.
    settings = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": uri,
    }
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", _LOOPBACK, "--port", str(port)]
    # Uvicorn would announce the bare address, which is the wrong one to open.
    command += ["--uvicorn-opts", "--no-access-log --log-level warning"]
    os.execve(sys.executable, command, QUIET | dict(os.environ) | settings)
