# SPDX-License-Identifier: GPL-3.0-or-later
# What the install routes share. Each runs in a scratch folder, on a clone of the last commit.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
unset PYTHONPATH GRC_BLOCKS_PATH LD_LIBRARY_PATH

scratch=$(mktemp -d)
trap '(uninstall) || true; as_root rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$root" source
export CCACHE_BASEDIR=$scratch TMPDIR=$scratch
export SKBUILD_BUILD_DIR=build-wheel SKBUILD_CMAKE_DEFINE=ROBUST_WERROR=ON

# Runs the command that a route has put in $undo, once. A failure thus leaves nothing installed.
undo=:
uninstall() {
    quietly $undo
    undo=:
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    "$@" &>"$scratch/log" || { cat "$scratch/log" && fail "$*"; }
}

# Installs Debian's packages and fills ccache, unless an earlier step has.
prepare_debian() {
    CCACHE_BASEDIR=$root "$root/run" python -c ""
}

# build_with_cmake [OPTIONS]
build_with_cmake() {
    quietly cmake -S source -B source/build -DBUILD_TESTING=OFF -DROBUST_WERROR=ON "$@"
    quietly cmake --build source/build
}

# check_installed PREFIX [GRCC]: the demo runs, and GRC compiles an installed example.
check_installed() {
    local output
    output=$(mktemp -d)
    [[ $(command -v gr-robust) -ef $1/bin/gr-robust ]] || fail "gr-robust is not the one in $1"
    (cd "$output" && quietly gr-robust demo)
    [[ -s $output/demo.png ]] || fail "the demo saved no plot"
    quietly env HOME="$output" "${2:-grcc}" -o "$output" \
        "$1/share/gnuradio/examples/robust/packet_loopback.grc"
    grep -q robust.burst_receiver "$output/packet_loopback.py" || fail "GRC left our block out"
    echo "The demo and GRC work from $1."
}

check_consumer() {
    quietly cmake -S source/tests/install/consumer -B consumer \
        -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
    quietly cmake --build consumer
    consumer/consumer
    echo "A C++ project finds, links and runs the library."
}

# check_removed FOLDERS
check_removed() {
    local left
    left=$(find "$@" -path "$root" -prune -o \( -path "*gnuradio*robust*" -o -name "gr?robust*" \) -print)
    [[ -z $left ]] || fail "left behind: $left"
    echo "Nothing is left in $*."
}

# check_pip PREFIX GRCC REQUIREMENT: it installs, works, keeps GNU Radio's NumPy and uninstalls.
check_pip() {
    local numpy=(python -c "import numpy; print(numpy.__version__, numpy.__file__)") before
    before=$("${numpy[@]}")
    quietly pip install "$3"
    [[ $("${numpy[@]}") == "$before" ]] || fail "pip replaced NumPy"
    check_installed "$1" "$2"
    quietly pip uninstall -y gr-robust
    check_removed "$1"
}
