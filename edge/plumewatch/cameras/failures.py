"""Says why a camera failed in words of our own, because the libraries' messages hold its password."""

import errno
import socket
import ssl

from plumewatch.errors import Unreachable

OPEN_TIMEOUT = 10.0
READ_TIMEOUT = 8.0

NO_ANSWER = "the camera does not answer in time; check its power, cable and address"
WRONG_LOGIN = "the camera refused the user name or password; check both"
WRONG_PATH = "the camera has nothing at that path; look the address up in its manual"
NOT_VIDEO = "what the camera sends is not a picture or video; check the address and port"
DROPPED = "the camera dropped the connection"
_NO_ROUTE = "there is no route to the camera; check its power, its address and this machine's network"
_NO_DEVICE = "there is no such device; check the cable, and list cameras with ls /dev/v4l/by-id"

_BY_ERRNO = {
    errno.ECONNREFUSED: "the camera refused the connection; check the port, and that streaming is turned on",
    errno.ECONNRESET: DROPPED,
    errno.EPIPE: DROPPED,
    errno.ETIMEDOUT: NO_ANSWER,
    errno.EHOSTUNREACH: _NO_ROUTE,
    errno.ENETUNREACH: _NO_ROUTE,
    errno.ENOENT: _NO_DEVICE,
    errno.ENODEV: _NO_DEVICE,
    errno.ENOTTY: "that device is not a camera; list cameras with ls /dev/v4l/by-id",
    errno.EACCES: "this user may not open the camera; add it to the group 'video'",
    errno.EBUSY: "another program is using the camera; stop it, or the plumewatch service",
    errno.EIO: "the connection failed; check the camera's name or address, and its cable",
}


def explain_status(status: int) -> Unreachable:
    known = {401: WRONG_LOGIN, 403: WRONG_LOGIN, 404: WRONG_PATH}
    return Unreachable(known.get(status, f"the camera answered with error {status}; check the address"))


def explain(error: OSError) -> Unreachable:
    if isinstance(error, ssl.SSLCertVerificationError):
        return Unreachable(
            "the camera's certificate is not trusted; check the clock, or name it in SSL_CERT_FILE"
        )
    if isinstance(error, ssl.SSLError):
        return Unreachable("the encrypted connection failed; check the port, and http against https")
    if isinstance(error, socket.gaierror):
        return Unreachable("the camera's name is unknown; check it, or use the IP address")
    if isinstance(error, TimeoutError):
        return Unreachable(NO_ANSWER)
    if isinstance(error, ConnectionResetError):
        return Unreachable(DROPPED)
    code = error.errno or 0
    name = errno.errorcode.get(code, type(error).__name__)
    return Unreachable(_BY_ERRNO.get(code, f"reading the camera failed with {name}"))
