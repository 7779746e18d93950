"""Compiles every source for macOS, on arm64 and x86-64. Nothing is linked or run.

    python tests/platforms/macos.py [VERSION...]

The versions of macOS are 11.0 and 13.3 by default, as they take different code. It needs Cython,
setuptools and `ziglang`, which holds Clang and Apple's headers.
"""

import sys
import sysconfig

from cross import ROOT, compile_all

ZIG = [sys.executable, "-m", "ziglang"]
# Refuse what that version's C++ library lacks, as Xcode does.
AVAILABILITY = "_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS"

if __name__ == "__main__":
    for version in sys.argv[1:] or ["11.0", "13.3"]:
        for cpu in "aarch64", "x86_64":
            target = f"{cpu}-macos.{version}"
            flags = ["-target", target, f"-U{AVAILABILITY}", f"-D{AVAILABILITY}=1"]
            flags += ["-Werror=unguarded-availability", f"-I{sysconfig.get_path('include')}"]
            flags += ["-O0", "-fno-sanitize=undefined"]  # which is several times quicker
            compilers = {"c": [*ZIG, "cc"], "c++": [*ZIG, "c++"]}
            built = compile_all(compilers, flags, ROOT / "build/macos" / target)
            print(f"{target}: {sum(map(len, built.values()))} sources compiled", flush=True)
