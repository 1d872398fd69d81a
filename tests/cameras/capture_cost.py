"""Prints the CPU that capture takes on 1080p RTSP streams, beside decoding every frame with OpenCV.

PYTHONPATH=tests python tests/cameras/capture_cost.py CLIP [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from support.rtsp import RtspServer

from plumewatch.cameras import open_camera, parse_source

H264 = "-c:v libx264 -preset veryfast -bf 0 -sc_threshold 0 -b:v 4M -maxrate 4M -bufsize 8M"
H265 = "-c:v libx265 -preset ultrafast -bf 0 -b:v 2M -x265-params scenecut=0:open-gop=0:log-level=none"
STREAMS = {
    "1080p25 H.264, key frame every 2 s": f"-s 1920x1080 -r 25 -g 50 {H264}",
    "1080p25 H.264, key frame every 1 s": f"-s 1920x1080 -r 25 -g 25 {H264}",
    "1080p25 H.264, key frame every 0.5 s": f"-s 1920x1080 -r 25 -g 12 {H264}",
    "1080p25 H.265, key frame every 2 s": f"-s 1920x1080 -r 25 -g 50 {H265}",
    "360p10 H.264, key frame every 2 s": f"-s 640x360 -r 10 -g 20 {H264} -b:v 400k",
}


def plumewatch_frames(url, interval=None):
    with open_camera(parse_source(url), interval=interval) as camera:
        while True:
            yield camera.take(30).frame


def opencv_frames(url):
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"
    video = cv2.VideoCapture(parse_source(url).secret_url(), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while True:
        yield video.read()[1]


def cost(frames, seconds):
    warm = time.monotonic() + 5  # Past the backlog that builds up while a stream opens.
    while time.monotonic() < warm:
        next(frames)
    count, cpu, began = 0, time.process_time(), time.monotonic()
    while (took := time.monotonic() - began) < seconds:
        next(frames)
        count += 1
    spent = time.process_time() - cpu
    frames.close()
    return f"{spent * 3600 / took:4.0f} s/h at {count / took:4.1f} frames/s"


if __name__ == "__main__":
    seconds = float(sys.argv[2]) if sys.argv[2:] else 20
    for name, options in STREAMS.items():
        with tempfile.TemporaryDirectory() as folder, RtspServer(Path(folder)) as server:
            encode = ["ffmpeg", "-v", "error", "-i", sys.argv[1], "-t", "6", "-an", *options.split()]
            subprocess.run([*encode, f"{folder}/clip.mp4"], check=True)
            url = server.serve(f"{folder}/clip.mp4")
            readers = {
                "default": plumewatch_frames(url),
                "interval 2": plumewatch_frames(url, 2),
                "OpenCV": opencv_frames(url),
            }
            print(name, *(f"{how}: {cost(frames, seconds)}" for how, frames in readers.items()), sep="\n  ")
