"""Runs a command as the Compose file would: not as root, and under a seccomp profile in Docker's format.

Usage: confined.py PROFILE COMMAND... With `none` as the profile, every system call is allowed.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

_ALLOW, _ERRNO, _NOBODY = 0x7FFF0000, 0x00050000, 65534
_OPERATORS = {"SCMP_CMP_LE": 3, "SCMP_CMP_MASKED_EQ": 7}


class _Comparison(ctypes.Structure):
    _fields_ = [("index", ctypes.c_uint), ("op", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64)]


def _load(profile):
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ERRNO | profile["defaultErrnoRet"]))
    for rule in profile["syscalls"]:
        assert rule["action"] == "SCMP_ACT_ALLOW"
        args = [
            (each["index"], _OPERATORS[each["op"]], each["value"], each.get("valueTwo", 0))
            for each in rule.get("args", [])
        ]
        comparisons = (_Comparison * len(args))(*args)
        for name in rule["names"]:
            # Like Docker, this skips a call that is newer than the library.
            if (number := library.seccomp_syscall_resolve_name(name.encode())) != -1:
                assert library.seccomp_rule_add_array(context, _ALLOW, number, len(args), comparisons) == 0, name
    assert library.seccomp_load(context) == 0


if __name__ == "__main__":
    if sys.argv[1] != "none":
        _load(json.loads(Path(sys.argv[1]).read_text()))
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    os.execv(sys.argv[2], sys.argv[2:])
