"""The console as a process, and nodes' messages made by hand."""

import json
import subprocess
import sys
import time
import urllib.request
from datetime import UTC, datetime
from urllib.error import HTTPError

import cv2
import numpy as np
from support.mosquitto import PATIENCE, wait_until

from plumewatch.node.messages import CameraState, Label, Status
from plumewatch.node.pictures import with_label

COMMAND = [sys.executable, "-m", "plumewatch", "console"]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Console:
    def __init__(self, folder, command):
        self.log = folder / "console.log"
        self.command = list(map(str, command))

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=log, text=True)
        line = self.process.stdout.readline()
        assert line.startswith("Open http://127.0.0.1:"), self.log.read_text()
        self.url = line.split()[1]
        self.root, self.token = self.url.split("/?token=")
        return self

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def request(self, path, body=None, headers=None, token=None):
        """The status, the content and the headers."""
        url = f"{self.root}{path}{'&' if '?' in path else '?'}token={self.token if token is None else token}"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = _DIRECT.open(urllib.request.Request(url, data, headers or {}), timeout=PATIENCE)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read(), response.headers

    def api(self, path, body=None):
        status, content, headers = self.request(f"/api/{path}", body)
        assert status == 200, content
        return json.loads(content) if headers.get_content_type() == "application/json" else content

    def alarms(self, count):
        """Oldest first, once there are that many."""
        wait_until(lambda: self.api("alarms")["total"] >= count, f"{count} alarms")
        return sorted(self.api("alarms?limit=2000")["alarms"], key=lambda alarm: alarm["number"])

    def wait_until_subscribed(self, broker):
        """For a broker that logs subscriptions."""
        wanted = ("+/+/event", "+/+/frame", "+/update/status")
        wait_until(lambda: all(topic in (broker.folder / "log").read_text() for topic in wanted))
        return self


def console_on(url, folder, *options, port=0):
    return Console(
        folder, [*COMMAND, "--broker", url, "--port", port, "--state-dir", folder / "console", *options]
    )


def iso(seconds_ago=0):
    return datetime.fromtimestamp(time.time() - seconds_ago, UTC).isoformat()


def event(name, node="barn", camera="yard", **changes):
    return {
        **{"event": "started", "kind": "smoke", "id": name, "step": 0, "node": node, "camera": camera},
        **{"time": iso(), "time_trusted": True, "model": "1", "box": [0.2, 0.3, 0.4, 0.6], "score": 0.9},
        **changes,
    }


def jpeg(purpose, size=(48, 64), shade=128, **label):
    picture = cv2.imencode(".jpg", np.full((*size, 3), shade, np.uint8))[1].tobytes()
    return with_label(picture, Label(purpose=purpose, time=iso(), **label))


def retained(node, cameras=("yard",), *, online=True, heard_ago=0, model="1", **state):
    """What a node leaves on the broker, by topic."""
    status = dict.fromkeys(Status.model_fields, 0) | {"throttled": None, "storage_problem": None}
    status |= {"node": node, "time": iso(heard_ago), "time_trusted": True, "version": "1", "model": model}
    usual = {
        "too_dark_for_smoke": False,
        "open_alarms": [],
        "sensitivity": 0.5,
        "ignore": {},
        "snoozed": False,
    }
    state = dict.fromkeys(CameraState.model_fields) | usual | {"drill": "idle"} | state
    messages = {"availability": "online" if online else "offline"}
    messages["status"] = status | {"adaptations": {}, "cameras": {}}
    for camera in cameras:
        messages[f"{camera}/state"] = state
        messages[f"{camera}/smoke"] = "ON" if state["open_alarms"] else "OFF"
        messages[f"{camera}/fire"] = "OFF"
        messages[f"{camera}/fire/availability"] = "offline" if state["fault"] else "online"
    return {f"plumewatch/{node}/{topic}": payload for topic, payload in messages.items()}


def retain(publisher, messages):
    for topic, payload in messages.items():
        publisher.publish(topic, payload, retain=True)


def raise_alarm(publisher, name, node="barn", camera="yard", frames=5, **changes):
    """An event with its pictures."""
    under = f"plumewatch/{node}/{camera}"
    publisher.publish(f"{under}/event", event(name, node, camera, **changes))
    publisher.publish(f"{under}/snapshot", jpeg("alarm", alarm=name))
    for index in range(frames):
        place = {"index": index, "count": frames, "seconds_before": 2.0 * (frames - 1 - index)}
        publisher.publish(f"{under}/frame", jpeg("lead-up", shade=40 * index, alarm=name, **place))
