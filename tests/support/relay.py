"""A TCP relay on loopback that can stop forwarding without closing anything, as a dead link does."""

import socket
import threading
import time
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.refusing = False
        self.delay = 0
        self._target = port
        self._era = 0
        self._sockets = []
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        """The connections that are open stay so, and carry nothing more."""
        self._era += 1

    def close(self):
        for one in (self._server, *self._sockets):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                caller = self._server.accept()[0]
                if self.refusing:
                    caller.close()
                    continue
                pair = [caller, socket.create_connection(("127.0.0.1", self._target))]
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._forward, args=(*ends, self._era), daemon=True).start()

    def _forward(self, source, sink, era):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and era == self._era:
                time.sleep(self.delay)
                sink.sendall(data)
            if era == self._era:
                sink.shutdown(socket.SHUT_WR)
