"""Builds the library with Cargo, and puts it in the wheel beside the modules that its header gives."""

import json
import runpy
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
# A source archive carries the crate inside it.
CRATE = HERE / "crate" if (HERE / "crate").exists() else HERE.parent.parent
CRATE_PARTS = ".cargo Cargo.lock Cargo.toml benches/dispatch.rs build build.rs cbindgen.toml include src tests/simd.rs"


def built_library() -> Path:
    command = ["cargo", "build", "--release", "--lib", "--locked", "--message-format=json-render-diagnostics"]
    report = subprocess.run(command, cwd=CRATE, check=True, stdout=subprocess.PIPE).stdout
    files = (Path(name) for line in report.splitlines() for name in json.loads(line).get("filenames", []))
    return next(file for file in files if file.name in ("libndpool.so", "libndpool.dylib", "ndpool.dll"))


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            build_data["force_include"] |= {str(CRATE / part): f"crate/{part}" for part in CRATE_PARTS.split()}
            return
        # An editable install reads the package where it lies.
        folder, library = HERE / "ndpool" if version == "editable" else Path(self.folder.name), built_library()
        written = runpy.run_path(str(HERE / "from_header.py"))["write"](CRATE / "include/ndpool.h", folder)
        if version == "editable":
            (folder / library.name).write_bytes(library.read_bytes())
        else:
            build_data["force_include"] |= {str(file): f"ndpool/{file.name}" for file in (library, *written)}
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
