"""Reading walks on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from gaitway.errors import BadInput


@contextmanager
def workers_at(address: str | None) -> Iterator[None]:
    """The workers need this gaitway, and the sites at the same paths. With no address, this machine does the work."""
    if address is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10)
    except ImportError as error:
        raise BadInput("--cluster", "this needs Dask; install gaitway[cluster]") from error
    except (OSError, ValueError) as error:
        raise BadInput(address, f"no Dask scheduler answers here ({error})") from error
    with client, parallel_config(backend="dask"):
        yield
