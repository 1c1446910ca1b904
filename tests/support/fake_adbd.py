"""The phone's end of the adb wire protocol, and a private adb server to put in front of it."""

import os
import queue
import socket
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

import adbutils
from adbutils._utils import adb_path

from bench.services import free_port
from tests.support.server import eventually

HEADER = struct.Struct("<4s5I")
VERSION = 0x01000001
MAX_PAYLOAD = 256 * 1024


@contextmanager
def private_adb_server(home):
    """Yields the environment that leads to it. It looks for no USB phones, emulators or mDNS."""
    port = free_port()
    environment = {
        "ANDROID_ADB_SERVER_HOST": "127.0.0.1",
        "ANDROID_ADB_SERVER_PORT": str(port),
        "ANDROID_USER_HOME": str(home),
        "HOME": str(home),
        "TMPDIR": str(home),
        "ADB_MDNS": "0",
        "ADB_EMU": "0",
        "ADB_USB": "0",
    }
    command = [adb_path(), "-L", f"tcp:{port}", "server", "nodaemon"]
    process = subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listening)
        yield environment
    finally:
        process.kill()
        process.wait()


class Stream:
    """One service that the adb server has opened."""

    def __init__(self, send, number):
        self._send = send
        self._number = number
        self._buffer = b""
        self.incoming = queue.Queue()
        self.acknowledged = threading.Semaphore(0)
        self.closed = threading.Event()

    def read(self, size):
        while len(self._buffer) < size:
            if not (data := self.incoming.get()):
                raise EOFError
            self._buffer += data
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data

    def write(self, data):
        for start in range(0, len(data), MAX_PAYLOAD):
            if self.closed.is_set():
                raise EOFError
            self._send(b"WRTE", self._number, self._number, data[start : start + MAX_PAYLOAD])
            self.acknowledged.acquire()

    def end(self):
        self.closed.set()
        self.incoming.put(b"")
        self.acknowledged.release()


class FakeAdbd:
    """`android.service(name)` gives the function that serves a stream, or None to refuse it."""

    def __init__(self, android, adb_port):
        self.android = android
        self.authorised = True
        self._adb = adbutils.AdbClient("127.0.0.1", adb_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.serial = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sending = threading.Lock()

    def plug_in(self):
        threading.Thread(target=self._converse, daemon=True).start()
        # For an unauthorised phone `connect` takes its time, and then returns its failure as a string.
        threading.Thread(target=self._adb.connect, args=[self.serial], daemon=True).start()
        eventually(lambda: self.state() == ("device" if self.authorised else "unauthorized"))

    def unplug(self):
        if self.state():
            self._adb.disconnect(self.serial)
            eventually(lambda: self.state() is None)

    def close(self):
        self.unplug()
        self._listener.close()

    def state(self):
        return {phone.serial: phone.state for phone in self._adb.list()}.get(self.serial)

    def _converse(self):
        wire, _ = self._listener.accept()
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        streams = {}

        def send(command, first, second, data=b""):
            magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
            with self._sending, suppress(OSError):
                wire.sendall(HEADER.pack(command, first, second, len(data), sum(data), magic) + data)

        def serve(service, stream, number):
            with suppress(EOFError):
                service(stream)
            send(b"CLSE", number, number)

        with wire, wire.makefile("rb") as reader, suppress(OSError):
            while header := reader.read(HEADER.size):
                command, number, _, length, _, _ = HEADER.unpack(header)
                data = reader.read(length)
                if command == b"CNXN" and self.authorised:
                    send(b"CNXN", VERSION, MAX_PAYLOAD, b"device::ro.product.model=Fake;features=cmd")
                elif command == b"CNXN" or (command == b"AUTH" and number == 2):  # 2: a signature
                    send(b"AUTH", 1, 0, bytes(20))
                elif command == b"OPEN":
                    if service := self.android.service(data.rstrip(b"\0").decode()):
                        streams[number] = Stream(send, number)
                        send(b"OKAY", number, number)
                        threading.Thread(target=serve, args=[service, streams[number], number], daemon=True).start()
                    else:
                        send(b"CLSE", 0, number)
                elif command == b"WRTE" and number in streams:
                    streams[number].incoming.put(data)
                    send(b"OKAY", number, number)
                elif command == b"OKAY" and number in streams:
                    streams[number].acknowledged.release()
                elif command == b"CLSE" and number in streams:
                    streams.pop(number).end()
        for stream in streams.values():
            stream.end()
