#!/bin/bash
# Runs the formatters' checks, the linters and the type checkers. Needs a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

install_packages "${lint_packages[@]}"
python_tools=build/python-lint
install_python_packages $python_tools ruff==0.6.9 mypy==1.11.2 numpy==1.26.4

tools/check_layers.sh
git ls-files -z '*.c' '*.cpp' '*.h' '*.cl' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
$python_tools/bin/ruff check .
$python_tools/bin/ruff format --check .
$python_tools/bin/mypy tools
# The add-on holds the module, through a link.
$python_tools/bin/mypy src/blender
tidy() {
    xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build "$@" 2> >(grep -v 'warnings\? generated' >&2)
}
git ls-files -z '*.c' '*.cpp' ':!tests' | tidy
# The analyser is slow, and the paths of a test are those that running it takes.
git ls-files -z 'tests/*.c' 'tests/*.cpp' ':!tests/data/first-release' | tidy '--checks=-clang-analyzer-*'
# Kernels of a family share one argument list, and the compiler keeps private structs in registers.
git ls-files -z 'cl/kernels/*.cl' 'cl/lab/*.cl' 'tests/kernels/*.cl' | xargs -0 -P "$(nproc)" -I{} \
    clang-tidy --quiet --checks=-misc-unused-parameters,-clang-analyzer-optin.performance.Padding {} -- \
    -x cl -cl-std=CL1.2 -Xclang -finclude-default-header -Icl -DFEATURES=FEATURE_ALL \
    -Wall -Wno-unused-function -Wno-psabi -Wno-pragma-once-outside-header 2> >(grep -v 'warnings\? generated' >&2)
