"""The kernels that this processor may lack give the bits of the plain one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.helpers import REPOSITORY

SOURCE, HEADERS = Path(__file__).with_name("whole_engine.cpp"), REPOSITORY / "parser/native/cpp"
# Debian's SIMDe lacks two of the conversions.
SIMDE = """
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
template <class T> using Sixteen [[gnu::vector_size(16 * sizeof(T))]] = T;
#define CONVERTED(x, From, To) __builtin_convertvector(Sixteen<From>(x), Sixteen<To>)
#define _mm512_cvtph_ps(x) CONVERTED(x, _Float16, float)
#define _mm512_cvtepi32_epi8(x) __m128i(CONVERTED(x, int, char))
"""


def need(is_there, packages):
    """CI sets the variable, so that it cannot skip these tests by accident."""
    if not is_there:
        refuse = pytest.fail if "ARCBEAM_TEST_EMULATORS" in os.environ else pytest.skip
        refuse(f"this needs the Debian packages {packages}")


def checksums(folder, kernel, compiler, *flags, emulator=()):
    names = f"-DKERNEL={kernel}", f'-DKERNEL_HEADER="kernels/{kernel}.hpp"', f"-I{HEADERS}"
    options = "-std=c++17", "-O2", "-ffp-contract=off", *names, *flags
    subprocess.run([compiler, *options, SOURCE, "-o", folder / kernel], check=True)
    return subprocess.check_output([*emulator, folder / kernel], text=True).splitlines()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    lines = checksums(tmp_path_factory.mktemp("plain"), "plain", "c++")
    assert len({line.split()[1] for line in lines}) == 6
    return lines


def test_arm_under_qemu(plain, tmp_path):
    compiler, emulator = "aarch64-linux-gnu-g++", "qemu-aarch64"
    need(shutil.which(compiler) and shutil.which(emulator), "g++-aarch64-linux-gnu and qemu-user")
    flags = "-march=armv8.2-a+dotprod", "-static"
    assert checksums(tmp_path, "arm", compiler, *flags, emulator=[emulator]) == plain


def test_vnni_with_its_instructions_written_out_by_simde(plain, tmp_path):
    need(Path("/usr/include/simde").is_dir(), "libsimde-dev")
    (tmp_path / "immintrin.h").write_text(SIMDE)
    flags = f"-I{tmp_path}", "-DSIMDE_NO_NATIVE", "-Wno-psabi", "-O0"
    assert checksums(tmp_path, "vnni", "c++", *flags) == plain
