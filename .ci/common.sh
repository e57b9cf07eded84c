# SPDX-License-Identifier: GPL-3.0-or-later
# What every CI step starts with.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
source scripts/packages.sh

# Each route builds from nothing, as a user does, and ccache makes that cheap. A hit needs the
# same compiler name and options, and a build folder directly below the source.
install_with_apt ccache
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CXX=c++ CMAKE_GENERATOR=Ninja
export ROBUST_WERROR=ON
