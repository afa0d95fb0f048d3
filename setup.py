"""Compiles the kernels. PYWEKA_BOUNDS_CHECKS=1 builds them with index checks."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

has_bounds_checks = os.environ.get("PYWEKA_BOUNDS_CHECKS") == "1"
build = "build/checked" if has_bounds_checks else "build/fast"
# Fused multiply-add would change which distances tie, and so which neighbors vote.
flags = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
kernels = [
    Extension(f"pyweka_meta.kernels.{path.stem}", [path.as_posix()], extra_compile_args=flags)
    for path in sorted(Path("pyweka_meta/kernels").glob("[!_]*.py"))
]
# Cython generates this module, so that its memoryview code is compiled once and not in each kernel.
shared_module = "pyweka_meta.kernels._cython_runtime"
kernels.append(
    Extension(shared_module, [f"{shared_module.replace('.', '/')}.c"], extra_compile_args=flags)
)

setup(
    ext_modules=cythonize(
        kernels,
        build_dir=build,
        nthreads=os.cpu_count() or 1,
        shared_utility_qualified_name=shared_module,
        compiler_directives={
            "language_level": 3,
            "boundscheck": has_bounds_checks,
            "initializedcheck": has_bounds_checks,
            "wraparound": False,
            "cdivision": True,
            "infer_types": True,
            "auto_pickle": False,
            "show_performance_hints": False,
        },
    ),
    options={"build": {"build_base": build}, "build_ext": {"parallel": os.cpu_count()}},
)
