"""Run each notebook as Colab would: alone, through its own set-up cell, on Colab's versions.

This stands in for Colab, which it does not contact. It installs the last commit, from git.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from tools import chapters
from tools.address import ROOT

#: Colab's in August 2026, from googlecolab/backend-info.
_PREINSTALLED = """numpy==2.1.3 scipy==1.16.3 pandas==2.2.3 matplotlib==3.10.0 pillow==11.3.0
    scikit-image==0.25.2 torch==2.11.0 torchvision==0.26.0 timm==1.0.28 jax==0.7.2 arviz==0.22.0
    scikit-learn ipykernel ipywidgets nbclient"""
_ON_COLAB = "import sys, types; sys.modules['google.colab'] = types.ModuleType('google.colab')"


def main(colab_python: str) -> None:
    home = ROOT / "_build" / "colab"
    python = home / "bin" / "python"

    def pip(*arguments: str) -> set[str]:
        command = [str(python), "-m", "pip", *arguments]
        return set(subprocess.check_output(command, text=True).splitlines())

    subprocess.run([colab_python, "-m", "venv", "--clear", home], check=True)
    pip("install", "--quiet", *_PREINSTALLED.split())
    preinstalled = pip("freeze")
    os.environ |= {"PERCEPT_REPOSITORY": ROOT.as_uri(), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    for name in chapters.names():
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PERCEPT_CACHE"] = f"{folder}/cache"
            notebook = chapters.at_scale(chapters.CHAPTERS / f"{name}.ipynb", "smoke")
            notebook.cells.insert(0, nbformat.v4.new_code_cell(_ON_COLAB))
            nbformat.write(notebook, path := Path(folder, f"{name}.ipynb"))
            subprocess.run([home / "bin" / "jupyter-execute", path], cwd=folder, check=True)
        if changed := preinstalled - pip("freeze"):
            sys.exit(
                f"{name} replaced {', '.join(sorted(changed))}, so Colab would need a restart."
            )
        pip("uninstall", "--yes", "percept-utils")
        print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
