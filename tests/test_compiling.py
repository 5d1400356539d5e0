import os
import subprocess
import sys

from support import ROOT

USER = (
    "from robench import compiled\nfrom own.kernel_parts import part\n\n@compiled()\ndef whole():\n    return part()\n"
)
PART = "from robench import compiled\n\n@compiled()\ndef part():\n    return {}\n"


def output_of(code, folder, **environment):
    kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=kept | environment, text=True).strip()


def test_a_kernel_follows_an_edit_to_a_function_in_another_file(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/kernels.py").write_text(USER)
    for number in ("1", "2"):
        (tmp_path / "own/kernel_parts.py").write_text(PART.format(number))
        code = "from own.kernels import whole; print(whole())"
        assert output_of(code, tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")) == number
    assert any(tmp_path.glob("cache/robench/kernels/*/*/*whole*.nbi"))


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    """A file in a folder's place stops root too."""
    for source in [*(ROOT / "robench").rglob("*.py"), ROOT / "robench/__init__.pyi"]:
        (copy := tmp_path / source.relative_to(ROOT)).parent.mkdir(exist_ok=True, parents=True)
        copy.write_bytes(source.read_bytes())
        copy.with_name("__pycache__").touch()
    code = (
        "import robench, torch; x = torch.ones(1, 3); i = torch.tensor([0]); print(robench.edge_dot(x, x, i, i).item())"
    )
    assert output_of(code, tmp_path, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == "3.0"
