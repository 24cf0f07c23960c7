"""An MQTT broker inside this process, which only this machine can reach."""

import asyncio
import socket
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Event

from amqtt.broker import Broker

HOST = "127.0.0.1"


@contextmanager
def embedded_broker() -> Iterator[int]:
    """Gives its port."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    listening, stop = Future[None](), Event()
    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, serve(port, listening, stop))
        try:
            wait([listening, serving], return_when="FIRST_COMPLETED").done.pop().result()
            yield port
        finally:
            stop.set()


async def serve(port: int, listening: Future[None], stop: Event) -> None:
    plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    broker = Broker({"listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}}, "plugins": plugins})
    await broker.start()
    listening.set_result(None)
    await asyncio.to_thread(stop.wait)
    await broker.shutdown()
