#!/bin/bash
# Installs gaitway as a service. Running it again upgrades, or changes nothing.
#
#   install.sh [install] [CAMERA...]    CAMERA: orbbec, ifm, genicam or realsense; remembered for upgrades
#   install.sh rollback                 back to the release before
#   install.sh uninstall [--purge]      --purge also deletes the configuration, the site, the model and all state
#   install.sh bundle FILE [CAMERA...]  one archive for units with no internet and this machine's processor and Python
#
# No upgrade or rollback touches the configuration, the site, the model or the state: an erased person stays erased.
# ROOT=/some/folder installs below that folder and leaves this machine's services alone. PYTHON chooses the interpreter.
set -euo pipefail
umask 022

here=$(dirname "$(readlink -f "$0")")
root=${ROOT:-}
opt=$root/opt/gaitway
etc=$root/etc/gaitway
state=$root/var/lib/gaitway
cache=$root/var/cache/gaitway
systemctl=${SYSTEMCTL:-true}
[[ -z $root && -d /run/systemd/system ]] && systemctl=systemctl
scratch=$(mktemp -d -p /var/tmp)  # /tmp is often too small
trap 'rm -rf "$scratch"' EXIT

# What goes from a release's deploy/ into the system: mode, name, place.
system_files=(
    "644 gaitway.service /etc/systemd/system/gaitway.service"
    "644 70-gaitway.rules /etc/udev/rules.d/70-gaitway.rules"
    "644 gaitway.sysusers /etc/sysusers.d/gaitway.conf"
    "755 gaitway /usr/local/bin/gaitway"
)

fail() { echo "error: $*" >&2; exit 2; }

be_alone() {
    [[ -n $root || $EUID == 0 ]] || fail "run this with sudo"
    mkdir -p "$opt/releases"
    exec 9< "$opt"
    flock -n 9 || fail "another installer is running"
}

choose_python() {  # VERSION..., the best first
    local version
    for version; do
        python=${PYTHON:-python$version}
        [[ $("$python" -V 2> /dev/null) == "Python $version."* ]] && return
    done
    version=$*
    fail "this needs Python ${version// / or }; install it, or name it in PYTHON"
}

gather_wheels() {  # FOLDER CAMERA...
    local wheels=$1 extras=systemd camera missing=() needed=(gcc pkg-config libsystemd-dev) versions=(3.14 3.13)
    shift
    for camera; do
        case $camera in
            genicam) extras+=,$camera ;;
            realsense) extras+=,$camera; needed+=(libusb-1.0-0) ;;
            ifm) extras+=,$camera; versions=(3.13) ;;  # these two SDKs have no later build
            orbbec) versions=(3.13) ;;
            *) fail "$camera: no such camera; choose from orbbec, ifm, genicam and realsense (others need nothing)" ;;
        esac
    done
    choose_python "${versions[@]}"
    [[ $(command -v "$python") != /usr/bin/* ]] || needed+=("${python##*/}"-{venv,dev})
    if [[ -z $root && $EUID == 0 ]] && command -v apt-get > /dev/null; then
        for package in "${needed[@]}"; do dpkg -s "$package" &> /dev/null || missing+=("$package"); done
        ((${#missing[@]} == 0)) || { apt-get update -q && apt-get install -qy "${missing[@]}"; }
    fi
    "$python" -m venv "$scratch/builder"
    "$scratch/builder/bin/pip" -q --disable-pip-version-check wheel -w "$wheels" pip "$here/..[$extras]"
    if [[ " $* " == *" orbbec "* ]]; then  # its dependencies would replace numpy and OpenCV
        "$scratch/builder/bin/pip" -q --disable-pip-version-check wheel -w "$wheels" --no-deps pyorbbecsdk2==2.1.2
    fi
}

build_release() {  # WHEELS RELEASE
    rm -rf "$2"
    "$python" -m venv --without-pip "$2"
    local pip=("$1"/pip-*.whl)
    "$2/bin/python" "${pip[0]}/pip" -q --disable-pip-version-check install --no-index --no-deps "$1"/*.whl ||
        fail "the packages do not fit this machine; make the bundle on one with the same processor and Python"
    cp -r "$here" "$2/deploy"
    cp -r "$here/../firmware_configs" "$2/"
    "$2/bin/gaitway" --help > /dev/null || fail "the new release does not run; nothing has changed"
    sync -f "$2"
    touch "$2/whole"
}

point() {  # NAME RELEASE, atomically
    ln -sfn "releases/$2" "$opt/$1.new"
    mv -T "$opt/$1.new" "$opt/$1"
}

release_at() { basename "$(readlink "$opt/$1" || true)"; }

make_places() {
    systemd-sysusers ${root:+--root="$root"} "$root/etc/sysusers.d/gaitway.conf"
    install -d -m 750 "$etc"
    install -d -m 700 "$state" "$cache"
    # The configuration names these beside itself; they live where the service may write.
    for name in site model.zip; do
        [[ -e $etc/$name || -L $etc/$name ]] || ln -s "../../var/lib/gaitway/$name" "$etc/$name"
    done
    install -d -m 700 "$state/site"
    if [[ $EUID == 0 ]]; then
        local owner
        owner=$( (if [[ -n $root ]]; then grep ^gaitway: "$root/etc/passwd"; else getent passwd gaitway; fi) | cut -d: -f3,4)
        chown "$owner" "$etc" "$state" "$state/site" "$cache"
    fi
}

activate() {  # RELEASE
    local entry mode name place
    point current "$1"
    for entry in "${system_files[@]}"; do
        read -r mode name place <<< "$entry"
        install -D -C -m "$mode" "$opt/current/deploy/$name" "$root$place"
    done
    make_places
    if [[ $systemctl == systemctl ]]; then
        udevadm control --reload && udevadm trigger --subsystem-match=usb || echo "plug the camera in again" >&2
    fi
    $systemctl daemon-reload
    $systemctl -q enable gaitway
}

install_release() {  # CAMERA...
    be_alone
    local wheels=$here/../wheels cameras=("$@") new old folder
    if compgen -G "$wheels/*-cp313-cp313-*" > /dev/null; then
        choose_python 3.13
    elif [[ -d $wheels ]]; then
        choose_python 3.14
    else
        (($#)) || [[ ! -f $opt/cameras ]] || read -ra cameras < "$opt/cameras"
        wheels=$scratch/wheels
        gather_wheels "$wheels" "${cameras[@]}"
        echo "${cameras[*]}" > "$opt/cameras"
    fi
    new=$( (ls "$wheels"; "$python" -V; cat "$wheels"/gaitway-*.whl "$here"/{gaitway*,*.rules}) | sha256sum | cut -c-12)
    old=$(release_at current)
    [[ -f $opt/releases/$new/whole ]] || build_release "$wheels" "$opt/releases/$new"
    activate "$new"
    if [[ $new == "$old" ]]; then
        $systemctl start gaitway
        echo "release $new is already installed"
        return
    fi
    rm -rf "${cache:?}"/*
    if ! $systemctl restart gaitway && [[ -n $old ]]; then
        activate "$old"
        $systemctl restart gaitway
        fail "release $new did not start, so $old is back; see: journalctl -u gaitway"
    fi
    [[ -z $old ]] || point previous "$old"
    for folder in "$opt"/releases/*; do
        [[ ${folder##*/} == "$new" || ${folder##*/} == "$old" ]] || rm -rf "$folder"
    done
    echo "installed release $new"
    [[ -f $etc/unit.toml ]] || cat << END
next: copy your camera's file from /opt/gaitway/current/firmware_configs/ to /etc/gaitway/unit.toml, fill it in, and run
  sudo gaitway commission /etc/gaitway/unit.toml && sudo systemctl start gaitway
END
}

roll_back() {
    be_alone
    local now before
    now=$(release_at current) before=$(release_at previous)
    [[ -n $before ]] || fail "there is no earlier release to go back to"
    activate "$before"
    point previous "$now"
    $systemctl restart gaitway
    echo "back to release $before"
}

uninstall() {
    [[ $# == 0 || $* == --purge ]] || fail "uninstall takes only --purge"
    be_alone
    local entry
    $systemctl -q disable --now gaitway || true
    for entry in "${system_files[@]}"; do rm -f "$root${entry##* }"; done
    rm -rf "$opt" "$cache"
    $systemctl daemon-reload
    if (($#)); then
        rm -rf "$etc" "$state"
        [[ -n $root ]] || ! id gaitway &> /dev/null || userdel gaitway
        echo "removed gaitway and all its data"
    else
        echo "removed gaitway; $etc and $state, which holds people's walks, are kept (--purge deletes them)"
    fi
}

bundle() {  # FILE CAMERA...
    (($#)) || fail "name the archive to write: install.sh bundle gaitway.tar"
    mkdir "$scratch/gaitway"
    gather_wheels "$scratch/gaitway/wheels" "${@:2}"
    cp -r "$here" "$here/../firmware_configs" "$scratch/gaitway/"
    tar -caf "$1" -C "$scratch" gaitway
    echo "on the unit: tar xf $(basename "$1") && sudo gaitway/deploy/install.sh"
}

case ${1:-install} in
    install) install_release "${@:2}" ;;
    rollback) roll_back ;;
    uninstall) uninstall "${@:2}" ;;
    bundle) bundle "${@:2}" ;;
    -h | --help) sed -n '2,10s/^# \?//p' "$0" ;;
    *) install_release "$@" ;;
esac
