"""The seccomp filter that bubblewrap is given, since a read-only mount does not stop a connection to a socket file.

Internet and netlink sockets reach only the sandbox's own network, and a connected pair reaches only itself.
"""

import errno
import os
import struct

from tidepool.sandbox.view import Unavailable

# By machine: its AUDIT_ARCH, and the numbers of socket and socketpair.
_MACHINES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199), "riscv64": (0xC00000F3, 198, 199)}
_IO_URING_SETUP = 425  # a ring opens sockets without those calls
_X32_CALLS = 0x40000000
_AF_INET, _AF_INET6, _AF_NETLINK = 2, 10, 16
_SOCK_STREAM, _SOCK_SEQPACKET, _SOCK_TYPE_MASK = 1, 5, 0xF  # one end of a datagram pair can send to any address

# From linux/filter.h and linux/seccomp.h.
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000

Step = tuple[int, int, int, int]  # The operation, the steps to skip if true and if false, and the operand.


def seccomp_filter() -> bytes:
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise Unavailable(f"Local sockets can't be closed on {machine}. Use x86-64, ARM64 or RISC-V.")
    arch, socket, socketpair = _MACHINES[machine]
    missing = _step(_RETURN, _FAIL | errno.ENOSYS)
    families = [_step(_LOAD, _FIRST_ARGUMENT), *_allow_only(_AF_INET, _AF_INET6, _AF_NETLINK)]
    pairs = [_step(_LOAD, _SECOND_ARGUMENT), _step(_AND, _SOCK_TYPE_MASK), *_allow_only(_SOCK_STREAM, _SOCK_SEQPACKET)]
    steps = [
        *(_step(_LOAD, _ARCH), (_IF_EQUAL, 1, 0, arch), missing),
        *(_step(_LOAD, _CALL), (_IF_AT_LEAST, 0, 1, _X32_CALLS), missing),
        *_when(_IO_URING_SETUP, [missing]),
        *_when(socket, families),
        *_when(socketpair, pairs),
        _step(_RETURN, _ALLOW),
    ]
    return b"".join(struct.pack("=HBBI", *step) for step in steps)


def _step(operation: int, operand: int) -> Step:
    return operation, 0, 0, operand


def _when(value: int, steps: list[Step]) -> list[Step]:
    return [(_IF_EQUAL, 0, len(steps), value), *steps]


def _allow_only(*values: int) -> list[Step]:
    allowing = [step for value in values for step in _when(value, [_step(_RETURN, _ALLOW)])]
    return [*allowing, _step(_RETURN, _FAIL | errno.EACCES)]
