#!/bin/bash
# The Python module, as the target python-package stages it.
# shellcheck source=tests/support/python.sh
. "$TESSERA_TESTS/support/python.sh"

install_python_packages "$build/python-tests" pytest==8.3.5 numpy==2.2.6
PYTHONPATH=$build/python run_pytest "$build/python-tests" python
