"""Builds the Cython kernels. PLANSIGHT_DEBUG=1 turns bounds checks back on, and =address adds AddressSanitizer."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DEBUG = os.environ.get("PLANSIGHT_DEBUG") in ("1", "address")
SANITIZER = ["-fsanitize=address"] if os.environ.get("PLANSIGHT_DEBUG") == "address" else []
# The Makefile builds in place, and pip would then compile everything again. An sdist needs only their source.
NEEDED = not os.environ.get("PLANSIGHT_KERNELS_BUILT") and {"sdist", "egg_info"}.isdisjoint(sys.argv)
# One copy of Cython's memoryview code serves all kernels, which halves the time to build and to import them.
SHARED = "plansight._cyutility"

if sys.platform == "win32":
    FLAGS = ["/O2", "/std:c++17"]
else:
    # The two -fno flags let loops with comparisons vectorise. Unlike -ffast-math, they change no result.
    FLAGS = ["-O3", "-g0", "-std=c++17", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
    FLAGS += ["-Wno-unused-function"]  # Cython writes converters for structs that no one calls.
    # GCC would otherwise unroll a loop over eight lanes first, and then fail to vectorise what is left.
    FLAGS += ["--param=max-completely-peel-times=4"]
    if DEBUG:
        FLAGS += ["-g", "-D_GLIBCXX_ASSERTIONS"]
    if SANITIZER:
        FLAGS += [*SANITIZER, "-O1", "-g1", "-fno-omit-frame-pointer"]

kernels = [
    Extension(
        ".".join(path.with_suffix("").parts[1:]),
        [path.as_posix()],
        language="c++",
        extra_compile_args=FLAGS,
        extra_link_args=SANITIZER,
    )
    for path in sorted(Path("src").rglob("*.pyx"))
]
kernels.append(Extension(SHARED, ["_cyutility.c"], extra_compile_args=["-g0"]))

setup(
    ext_modules=cythonize(
        kernels if NEEDED else [],
        build_dir="build/debug" if DEBUG else "build/cython",
        nthreads=os.cpu_count() if sys.platform == "linux" else 0,  # Elsewhere, workers would run this file again.
        include_path=["src"],
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": DEBUG,
            "initializedcheck": DEBUG,
            "show_performance_hints": not DEBUG,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
