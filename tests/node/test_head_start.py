import socket

from support.mosquitto import PATIENCE
from support.scripted import settings_for

from plumewatch.cameras import parse_source
from plumewatch.media.shots import never
from plumewatch.node import head_start
from plumewatch.node.head_start import HeadStart


def test_rtsp_cameras_connect_before_the_node_asks_and_none_is_shared_or_leaked(tmp_path, monkeypatch):
    opened, really_open = [], head_start.open_camera

    def open_camera(source, **options):
        opened.append(really_open(source, **options))
        return opened[-1]

    monkeypatch.setattr(head_start, "open_camera", open_camera)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/stream"
        sources = [url, url, url, "rtsp://127.0.0.1:0/bad-port", "missing.mp4"]
        cameras = [{"name": str(index), "source": source} for index, source in enumerate(sources)]
        settings = settings_for("mqtt://127.0.0.1", tmp_path, cameras)
        with HeadStart(settings.cameras) as early:
            for _ in range(3):
                server.accept()[0].close()
            options = {"reach": settings.cameras[0].reach, "interval": None, "skips": never}
            taken = {early.open_camera(parse_source(url), **options) for _ in range(2)}
        still_open = {camera for camera in opened if not camera.ended}
        for camera in taken:
            camera.close()
    assert (len(opened), len(taken), still_open) == (3, 2, taken)
