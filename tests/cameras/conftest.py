from support.rtsp import rtsp  # noqa: F401
from support.webcam import webcam  # noqa: F401
