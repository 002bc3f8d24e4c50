"""Usage: conda_install.py PREFIX PACKAGE...

Installs conda-forge packages. install-tools.py runs this in the virtual environment that has py-rattler.
"""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # rattler's threads can abort the interpreter's orderly shutdown, after a good install.
    os._exit(0)
