#!/bin/sh
# Builds and runs every case of this bundle, and writes results.txt. It needs nvcc and a driver.
# Take the folder back, and give it to `tilesmith gpu-bundle --read`.
#
#   ./run.sh                      for this machine's GPU
#   ARCH=sm_87 ./run.sh build     only build
set -eu
cd "$(dirname "$0")"

if ! command -v nvcc >/dev/null; then
  echo "error: nvcc is not on the PATH. It comes with the CUDA Toolkit" >&2
  exit 3
fi
echo "Building"
nvcc -O1 -cudart none -o runner runner.cpp -lcuda
# shellcheck disable=SC2016
find kernels -name '*.cu' -print0 |
  xargs -0 -n 1 -P "$(nproc)" sh -c 'nvcc -w -cubin "-arch=$0" -o "$1bin" "$1"' "${ARCH:-native}"
[ "${1:-}" != build ] || exit 0

# A fault or a hang ends the runner. It is started again at the next case.
run_all() {
  results=$1
  shift
  : >"$results"
  next=0
  until "$@" "$results" "$next"; do
    reached=$(grep -c '^case ' "$results" || true)
    if [ "$reached" -le "$next" ]; then
      echo "error: the runner cannot start on this machine" >&2
      exit 3
    fi
    next=$reached
  done
}

echo "Running"
run_all results.txt ./runner --time

for tool in memcheck racecheck synccheck; do
  if ! command -v compute-sanitizer >/dev/null; then
    outcome=skipped
  else
    echo "Running under $tool"
    outcome=failed
    if compute-sanitizer --tool "$tool" --error-exitcode 1 ./runner --once "$tool.txt" 0 >"$tool.log" 2>&1; then
      outcome=passed
    fi
    rm -f "$tool.txt"
  fi
  echo "sanitizer $tool $outcome" >>results.txt
done
echo "Wrote $PWD/results.txt"
