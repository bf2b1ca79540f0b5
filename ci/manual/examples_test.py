"""Runs the examples of one page of the manual: examples_test.py TILESMITH PAGE

The word after a block's opening fence says how. The commands run in a scratch folder that has the
files that they name, and with their budgets cut to seconds.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from example_files import ROOT, provide

SKIPPED = 77


def shell(command):
    finished = subprocess.run(
        ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return finished.returncode, finished.stdout


def must_pass(command):
    status, output = shell(command)
    if status == 3 and "CUDA Toolkit" in output:
        sys.exit(SKIPPED)
    assert status == 0, f"exit {status} from: {command}\n{output}"


def shortened(command):
    command = re.sub(r"--cases \d+", "--cases 2", re.sub(r" +#.*", "", command))
    command = re.sub(r" --(time|jobs|seed) \w+", "", command)
    command = command.replace("total_time=60", "total_time=1")
    if re.search(r"tilesmith fuzz\b(?!.*--first)", command):
        return command + " --time 3s --jobs 1 --seed 1"
    return command + " --trials 2" if "tilesmith tune " in command else command


def check_script(command):
    """A script builds or measures for minutes, so it need only know its options."""
    script = ROOT / command.split()[0]
    assert os.access(script, os.X_OK), f"there is no {script}"
    text = script.read_text()
    text += "".join((ROOT / helper).read_text() for helper in re.findall(r"\w[\w/]*/\w+\.py", text))
    for option in re.findall(r"--[\w-]+", command.partition(" -- ")[0]):
        assert option in text or "tilesmith fuzz" in text, f"{script.name} has no {option}"


def run_sh(text):
    for line in text.splitlines():
        if line.startswith("ci/"):
            check_script(line.partition("#")[0])
        else:
            command = provide(shortened(line))
            # Another compiler's faults are no failure of the example.
            must_pass(command + " || [ $? = 1 ]" if "--against" in command else command)


def run_console(text):
    """The lines that are shown must be printed, in that order. `...` stands for any text."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        status, output = shell(provide(shortened(command)))
        lines = [".*".join(map(re.escape, line.split("..."))) for line in shown.splitlines()]
        pattern = r"(?:.*\n)*?".join(rf"{line} *\n" for line in lines)
        assert status <= 3 and re.search(pattern, output), f"{command} printed:\n{output}"


def run_file(name, command):
    def run(text):
        Path(name).write_text(text)
        must_pass(provide(command))

    return run


def run_c(text):
    include, body = text.split("\n", 1)
    Path("use.c").write_text(
        f"#include <stdio.h>\n{include}\nvoid use(DLTensor* inputs, DLTensor* outputs) {{{body}}}"
    )
    must_pass(provide("tilesmith compile model.onnx -o model.so && clang-22 -Werror -c use.c"))


def run_cpp(text):
    if "#include" in text:  # A file for the compiler itself.
        Path("part.cpp").write_text(text)
        return must_pass(f"clang++-22 -std=c++23 -fsyntax-only -I'{ROOT}/compiler' part.cpp")
    Path("use.cpp").write_text(f"#include <tilesmith/compiler.h>\nint main() {{{text}}}")
    library = Path(sys.argv[1]).parent.parent / "lib/libtilesmith.so"
    must_pass(
        f"clang++-22 -I'{ROOT}/compiler' use.cpp '{library}' -Wl,-rpath,'{library.parent}' -o use"
        " && ./use"
    )


def run_python(text):
    Path("use.py").write_text("import numpy as np\n" + text)
    Path("bf16.tile").write_text("output y[i<3]: bf16 = bf16(i)\n")
    Path("copy.tile").write_text("input x: bf16[3]\noutput z[i<3]: bf16 = x[i]\n")
    must_pass("tilesmith run bf16.tile && python3 use.py")
    must_pass("tilesmith run copy.tile --input x=x.npy && cmp y.npy z.npy")


RUNNERS = {
    "sh": run_sh,
    "console": run_console,
    "tile": run_file("example.tile", "tilesmith check example.tile"),
    "arith": run_file("example.arith", "tilesmith replay example.arith"),
    "rules": run_file("example.rules", "tilesmith prove example.rules"),
    "c": run_c,
    "cpp": run_cpp,
    "python": run_python,
    # Output, diagrams and grammar, and what the page says that another test runs.
    "text": lambda text: None,
}


def check_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), f"{page.name} links to {target}, which is not there"
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, f"{page.name} links to #{anchor}, which {path.name} lacks"


def main(tilesmith, page):
    check_links(page)
    with TemporaryDirectory(prefix="tilesmith-docs-") as scratch:
        os.chdir(scratch)
        # Debian's NumPy is for Debian's Python.
        os.environ["PATH"] = f"{scratch}/bin:{tilesmith.parent}:/usr/bin:{os.environ['PATH']}"
        Path("build").symlink_to(tilesmith.parent.parent)
        for kind, text in re.findall(r"^```(.*)\n((?:.*\n)*?)```$", page.read_text(), re.MULTILINE):
            assert kind in RUNNERS, f"a block must be one of {list(RUNNERS)}:\n{text}"
            RUNNERS[kind](text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
