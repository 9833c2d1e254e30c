"""Ports for the servers that tests start."""

import socket
import weakref


def reserve_port(owner):
    """Returns a port on loopback that no other program is given for as long as `owner` exists.

    A port that is merely free now may be taken before its server starts, or while that is down. So
    a socket stays bound to it. That socket does not listen, so a server can still bind the port
    with SO_REUSEADDR, as servers do, and callers are refused while there is none.
    """
    placeholder = socket.socket()
    placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    placeholder.bind(("127.0.0.1", 0))
    weakref.finalize(owner, placeholder.close)
    return placeholder.getsockname()[1]
