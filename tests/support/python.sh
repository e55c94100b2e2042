# shellcheck shell=bash
# Running Python tests, in virtual environments of the build folder.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"
# shellcheck source=tools/packages.sh
. "$TESSERA_TESTS/../tools/packages.sh"

# shellcheck disable=SC2034
build=$(dirname "$TESSERA")
export PYTHONDONTWRITEBYTECODE=1

# run_pytest ENVIRONMENT FOLDER_OF_TESTS
run_pytest() {
    "$1/bin/python" -m pytest -p no:cacheprovider -q --basetemp "$work/pytest" "$TESSERA_TESTS/$2"
}
