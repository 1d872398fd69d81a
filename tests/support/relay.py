"""A TCP relay on loopback that stands for a bad link."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.up = True
        """While False, new connections are closed at once."""
        self.bytes = self.packets = 0
        self._target = ("127.0.0.1", port)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._sockets, self._silenced = [], set()
        self.port = self._server.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for end in sockets:
            _shut(end)

    def go_silent(self):
        """Swallow what the open connections carry, as a mobile network does when it forgets them."""
        self._silenced = set(self._sockets)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _shut(self._server)
        self._server.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._server.accept()[0]
                far = socket.socket()
                if not self.up or far.connect_ex(self._target):
                    near.close()
                    far.close()
                    continue
                self._sockets += [near, far]
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=(source, sink), daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                self.bytes += len(data)
                self.packets += 1 + len(data) // 1400
                if source not in self._silenced:
                    sink.sendall(data)
        _shut(sink)


def _shut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
