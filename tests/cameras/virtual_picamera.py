"""Runs inside the root that make_picamera_root.sh unpacks: the real picamera2 on a virtual camera.

Prints what happened as JSON. The shims stand in for what only a Pi has: raw modes and the DMA heap.
"""

import json
import mmap
import os
import time

import libcamera
import picamera2.picamera2
from picamera2 import Picamera2
from picamera2.allocators import Allocator

from plumewatch.cameras import open_camera, parse_source, picamera


class MemoryAllocator(Allocator):
    def __init__(self):
        self.sync = lambda _allocator, buffer, _write: mmap.mmap(buffer.planes[0].fd, 0)
        self._buffers = {}

    def allocate(self, configuration, _use_case):
        for stream in configuration:
            pixels = stream.size.width * stream.size.height
            self._buffers[stream.stream] = [self._buffer(pixels) for _ in range(stream.buffer_count)]

    def buffers(self, stream):
        return self._buffers[stream]

    @staticmethod
    def _buffer(pixels):
        file = os.memfd_create("frame")
        os.ftruncate(file, pixels * 3 // 2)
        planes = [libcamera.FrameBuffer.Plane(), libcamera.FrameBuffer.Plane()]
        for plane, offset, length in zip(planes, (0, pixels), (pixels, pixels // 2), strict=True):
            plane.fd, plane.offset, plane.length = file, offset, length
        return libcamera.FrameBuffer(planes)


def problem_of(camera):
    while not camera.problem:
        camera.take(0.1)
    return camera.problem


def main():
    picamera2.picamera2.DmaAllocator = MemoryAllocator
    Picamera2._get_raw_modes = lambda _: [{"format": "SRGGB10", "size": (1280, 960)}]
    report = {}
    with open_camera(parse_source("picamera")) as camera:
        report["other_format"] = problem_of(camera)

    picamera.FORMAT = "NV12"  # The only one that the virtual camera has.
    opened, start = [], Picamera2.start
    Picamera2.start = lambda self: opened.append(self) or start(self)
    picamera.READ_TIMEOUT = 3

    with open_camera(parse_source("picamera")) as camera:
        shots = [camera.take(20) for _ in range(3)]
        assert all(shots), camera.problem
        report["size"] = opened[0].camera_config["main"]["size"]
        report["varied"] = bool(shots[-1].frame.std() > 1)
        opened[0].process_requests = lambda _display: time.sleep(0.05)  # As when the cable comes loose.
        while len(opened) < 2:
            camera.take(1)
        report["closed_after_stall"] = not opened[0].is_open
        report["frames_after_stall"] = camera.take(30) is not None
    with open_camera(parse_source("picamera:3")) as camera:
        report["absent"] = problem_of(camera)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
