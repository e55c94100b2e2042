#!/bin/bash
# Runs the formatters' checks, the linters and the type checkers. Needs a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

install_packages "${lint_packages[@]}"
python_tools=build/python-lint
if [[ ! -x $python_tools/bin/mypy ]]; then
    /usr/bin/python3 -m venv $python_tools
    $python_tools/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2
fi

tools/check_layers.sh
git ls-files -z '*.c' '*.cpp' '*.h' '*.cl' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
$python_tools/bin/ruff check tools
$python_tools/bin/ruff format --check tools
$python_tools/bin/mypy --config-file tools/pyproject.toml tools
git ls-files -z '*.c' '*.cpp' ':!tests/data/first-release' |
    xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build 2> >(grep -v 'warnings\? generated' >&2)
# Kernels of a family share one argument list, and the compiler keeps private structs in registers.
git ls-files -z 'cl/kernels/*.cl' 'cl/lab/*.cl' 'tests/kernels/*.cl' | xargs -0 -P "$(nproc)" -I{} \
    clang-tidy --quiet --checks=-misc-unused-parameters,-clang-analyzer-optin.performance.Padding {} -- \
    -x cl -cl-std=CL1.2 -Xclang -finclude-default-header -Icl -DFEATURES=FEATURE_ALL \
    -Wall -Wno-unused-function -Wno-psabi -Wno-pragma-once-outside-header 2> >(grep -v 'warnings\? generated' >&2)
