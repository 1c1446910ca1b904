"""The phone's end of the adb wire protocol, and a private adb server to put in front of it."""

import itertools
import os
import queue
import socket
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

import adbutils
from adbutils._utils import adb_path

from bench.loopback import free_port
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
    """One service that the adb server, or the phone, has opened."""

    def __init__(self, send, number, is_accepted=True):
        self._send = send
        self._number, self.theirs = number, number if is_accepted else 0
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
            self._send(b"WRTE", self._number, self.theirs, data[start : start + MAX_PAYLOAD])
            self.acknowledged.acquire()

    def hang_up(self):
        if not self.closed.is_set():
            self._send(b"CLSE", self._number, self.theirs)
        self.end()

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
        self._numbers = itertools.count(1_000_000)  # of the streams that the phone opens

    def plug_in(self):
        threading.Thread(target=self._converse, daemon=True).start()
        # For an unauthorised phone `connect` takes its time, and then returns its failure as a string.
        threading.Thread(target=self._adb.connect, args=[self.serial], daemon=True).start()
        eventually(lambda: self.state() == ("device" if self.authorised else "unauthorized"))

    def unplug(self):
        if self.state():
            self._adb.disconnect(self.serial)
            eventually(lambda: self.state() is None)
        while self.android.carried:
            self.android.carried.popitem()[1].close()

    def close(self):
        self.unplug()
        self._listener.close()

    def state(self):
        return {phone.serial: phone.state for phone in self._adb.list()}.get(self.serial)

    def _reverse(self, request, stream, open_stream):
        """`android.carried` has, for each of the phone's ports that the cable carries, a socket that stands for it."""
        carried = self.android.carried
        if request == "list-forward":
            rules = "".join(f"UsbFfs tcp:{port} tcp:{port}\n" for port in carried)
            return stream.write(f"{len(rules):04x}{rules}".encode())
        own, theirs = request.removeprefix("forward:tcp:").split(";")
        if int(own) not in carried:
            listener = carried[int(own)] = socket.create_server(("127.0.0.1", 0))

            def accept():
                with suppress(OSError):
                    while True:
                        _bridge(listener.accept()[0], open_stream(theirs))

            threading.Thread(target=accept, daemon=True).start()
        return stream.write(b"OKAY")

    def _converse(self):
        wire, _ = self._listener.accept()
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        streams = {}

        def send(command, first, second, data=b""):
            magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
            with self._sending, suppress(OSError):
                wire.sendall(HEADER.pack(command, first, second, len(data), sum(data), magic) + data)

        def open_stream(name):
            number = next(self._numbers)
            stream = streams[number] = Stream(send, number, is_accepted=False)
            send(b"OPEN", number, 0, name.encode() + b"\0")
            stream.acknowledged.acquire()
            return stream

        def service_for(name):
            if name.startswith("reverse:"):
                return lambda stream: self._reverse(name.removeprefix("reverse:"), stream, open_stream)
            return self.android.service(name)

        def serve(service, stream, number):
            with suppress(EOFError):
                service(stream)
            send(b"CLSE", number, number)

        with wire, wire.makefile("rb") as reader, suppress(OSError):
            while header := reader.read(HEADER.size):
                command, number, ours, length, _, _ = HEADER.unpack(header)
                data = reader.read(length)
                if command == b"CNXN" and self.authorised:
                    send(b"CNXN", VERSION, MAX_PAYLOAD, b"device::ro.product.model=Fake;features=cmd")
                elif command == b"CNXN" or (command == b"AUTH" and number == 2):  # 2: a signature
                    send(b"AUTH", 1, 0, bytes(20))
                elif command == b"OPEN":
                    if service := service_for(data.rstrip(b"\0").decode()):
                        streams[number] = Stream(send, number)
                        send(b"OKAY", number, number)
                        threading.Thread(target=serve, args=[service, streams[number], number], daemon=True).start()
                    else:
                        send(b"CLSE", 0, number)
                elif command == b"WRTE" and ours in streams:
                    streams[ours].incoming.put(data)
                    send(b"OKAY", ours, number)
                elif command == b"OKAY" and ours in streams:
                    streams[ours].theirs = number
                    streams[ours].acknowledged.release()
                elif command == b"CLSE" and ours in streams:
                    streams.pop(ours).end()
        for stream in [*streams.values()]:
            stream.end()


def _bridge(connection, stream):
    """Pass bytes both ways between an app's socket and a stream to the computer."""

    def up():
        with suppress(OSError, EOFError):
            while data := connection.recv(MAX_PAYLOAD):
                stream.write(data)
        stream.hang_up()

    def down():
        with suppress(OSError), connection:
            while data := stream.incoming.get():
                connection.sendall(data)
            connection.shutdown(socket.SHUT_RDWR)

    for pump in (up, down):
        threading.Thread(target=pump, daemon=True).start()
