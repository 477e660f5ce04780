import shutil
import socket
import threading

import pytest
import uvicorn

from sigtorch import Gallery
from sigtorch.web.server import create_app


@pytest.fixture
def gallery(enrolled, tmp_path):
    return Gallery(shutil.copy(enrolled.store.path, tmp_path))


@pytest.fixture
def serve(gallery):
    """Starts the service on a free loopback port, on a copy of the gallery, and gives its URL."""
    running = []

    def serve(token=None, gallery=gallery, **options):
        app = create_app(gallery, token, **options)
        listener, server = (
            socket.create_server(("127.0.0.1", 0)),
            uvicorn.Server(uvicorn.Config(app, log_level="error")),
        )
        running.append((server, threading.Thread(target=server.run, args=([listener],))))
        running[-1][1].start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield serve
    for server, thread in running:
        server.should_exit = True
        thread.join()
