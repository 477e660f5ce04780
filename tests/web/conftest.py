import shutil
import socket
import threading

import pytest
import uvicorn

from sigtorch import Gallery
from sigtorch.web.server import create_app


@pytest.fixture
def serve(enrolled, tmp_path):
    """Starts the service on a free loopback port, on a copy of the gallery, and gives its URL."""
    running = []

    def serve(token=None):
        app = create_app(Gallery(shutil.copy(enrolled.store.path, tmp_path)), token)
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
