# Shared by the scripts beside it. They write to .venv/ and .tools/ in the checkout, and may install Debian packages.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
tools=$root/.tools
venv313=$tools/venv313
export PATH=$venv/bin:$PATH:/usr/sbin

say() { echo "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# Installs whichever of these packages are missing. Fails without apt, or without root or sudo.
from_debian() {
    have apt-get || return
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || { have sudo && as_root=(sudo "${as_root[@]}"); } || return
    say "Installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

conda_forge_into() { # FOLDER PACKAGE
    have micromamba || return
    say "Installing from conda-forge: $2"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" >&2
}

# Puts a program on the PATH from the conda-forge package of the same name, unless it is there already.
from_conda_forge() {
    export PATH=$PATH:$tools/$1/bin:$tools/$1/sbin
    have "$1" || conda_forge_into "$tools/$1" "$1"
}

# Makes $venv on this version of Python: the one on the PATH, or else Debian's or conda-forge's.
make_venv() {
    local version=${1:-$(<"$root/.python-version")}
    local python=python$version
    "$venv/bin/$python" -m pip --version &>/dev/null && return
    "$python" -c 'import ensurepip' 2>/dev/null || { from_debian "$python-venv" 2>/dev/null && python=/usr/bin/$python; } ||
        { conda_forge_into "$tools/$python" "python=$version" && python=$tools/$python/bin/$python; } ||
        { say "This needs Python $version with its venv module. Install that, or micromamba."; return 1; }
    "$python" -m venv --clear "$venv"
}

# pip install, unless the same was installed since pyproject.toml last changed.
from_pypi() {
    local stamp
    stamp=$venv/installed-$(cat "$root/pyproject.toml" - <<<"$*" | cksum | tr ' ' -)
    [[ -e $stamp ]] && return
    say "Installing with pip: ${*: -1}"
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@") && touch "$stamp"
}

set_up_demo() {
    make_venv
    from_pypi --editable '.[trainer]'
}

# Only Mosquitto is a must. A test that lacks anything else is skipped, and says what it lacks.
set_up_tests() {
    local extra
    make_venv
    from_debian mosquitto mosquitto-clients || from_conda_forge mosquitto ||
        { say "The tests need Mosquitto. Install it, or install micromamba and run this again."; return 1; }
    from_debian gcc libc6-dev pkg-config libsystemd-dev systemd iproute2 libusb-1.0-0 rsync ||
        say "Going on without the system packages that some tests need."
    have chromium || from_debian chromium || say "Going on without Chromium."
    from_conda_forge mediamtx || say "Going on without mediamtx, which needs micromamba."
    from_pypi --editable '.[trainer,cluster,dev]'
    for extra in systemd genicam realsense; do
        from_pypi --editable ".[$extra]" || say "Going on without the $extra extra."
    done
}

# Orbbec's and ifm's SDKs have no build for a later Python.
set_up_python313() {
    local venv=$venv313
    make_venv 3.13 && from_pypi --editable '.[trainer,dev,ifm]' && from_pypi --no-deps pyorbbecsdk2==2.1.2
}
