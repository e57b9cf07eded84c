# SPDX-License-Identifier: GPL-3.0-or-later
# Package installers for ./run and CI. Each returns at once when nothing is missing.

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_with_apt() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt: ${missing[*]}"
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

install_with_conda() {
    local package missing=()
    for package in "$@"; do
        compgen -G "$CONDA_PREFIX/conda-meta/$package-[0-9]*.json" >/dev/null ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing into $CONDA_PREFIX: ${missing[*]}"
    local tool=${MAMBA_EXE:-${CONDA_EXE:-$(command -v micromamba || echo conda)}}
    "$tool" install -y -p "$CONDA_PREFIX" -c conda-forge "${missing[@]}"
}

# The first argument is a virtual environment. Its NumPy stays the one GNU Radio was built with.
install_with_pip() {
    local venv=$1 package numpy missing=()
    for package in "${@:2}"; do
        grep -qsxF "$package" "$venv/installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing into $venv: ${missing[*]}"
    numpy=$("$venv/bin/python" -c "import numpy; print(numpy.__version__)")
    "$venv/bin/python" -m pip install --quiet --retries 1 "numpy==$numpy" "${missing[@]}" &&
        printf '%s\n' "${missing[@]}" >>"$venv/installed"
}
