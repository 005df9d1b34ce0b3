"""Driving a stock Firefox, which Playwright can't. Marionette is WebDriver over a socket."""

import json
import socket
import subprocess

from tests.server.page.waiting import PATIENCE_SECONDS, eventually


class Firefox:
    def __init__(self, program, profile, preferences):
        preferences = {"marionette.port": 0} | preferences
        lines = (f"user_pref({json.dumps(list(each))[1:-1]});\n" for each in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        self._port = profile / "MarionetteActivePort"
        self._command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        try:
            port = eventually(lambda: self._port.exists() and self._port.read_text())
            with socket.create_connection(("127.0.0.1", int(port)), PATIENCE_SECONDS) as connection:
                self._stream = connection.makefile("rwb")
            self._receive()  # its greeting
            self.call("NewSession")
        except BaseException:
            self._process.kill()
            raise
        return self

    def __exit__(self, *_):
        self._stream.close()
        self._process.terminate()
        self._process.wait()

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def click(self, selector):
        self.call("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.call("ElementSendKeys", id=self._find(selector), text=text)

    def wait_for(self, condition):
        """A condition in JavaScript, in which `$` finds an element."""
        script = f"const $ = (x) => document.querySelector(x); return Boolean({condition});"
        eventually(lambda: self.call("ExecuteScript", script=script, args=[]))

    def _find(self, selector):
        (reference,) = self.call("FindElement", using="css selector", value=selector).values()
        return reference

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))
