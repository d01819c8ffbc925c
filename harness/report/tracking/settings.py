"""MLflow's settings, which it takes from the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # Its server would fetch this from the internet.
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Its own default waits minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Our defaults for a while. The variables that MLflow adds on import go with them."""
    before = set(os.environ)
    os.environ.update(
        {name: value for name, value in QUIET.items() if name not in before}
    )
    try:
        yield
    finally:
        for name in set(os.environ) - before:
            del os.environ[name]
