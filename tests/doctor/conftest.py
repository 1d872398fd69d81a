from support.mosquitto import mosquitto  # noqa: F401
from support.webcam import webcam  # noqa: F401
