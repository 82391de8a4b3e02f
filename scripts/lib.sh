# shellcheck shell=bash
# What the scripts share: installing packages, and building. Leaves the caller at the tree's top.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$*"
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo; run this as root: $*"
    fi
}

# install_packages GROUP...: installs whatever is missing from these groups of scripts/packages.
install_packages() {
    local manager group apt dnf package missing=()
    if command -v apt-get >/dev/null; then
        manager=apt
    elif command -v dnf >/dev/null; then
        manager=dnf
    else
        say "found neither apt nor dnf; install the equivalents of scripts/packages yourself"
        return
    fi
    # shellcheck disable=SC2034 # one of the columns is read through $manager
    while read -r group apt dnf; do
        package=${!manager}
        [[ " $* " == *" $group "* && $package != - ]] || continue
        "${manager}_has" "$package" || missing+=("$package")
    done <scripts/packages
    ((${#missing[@]} > 0)) || return 0

    say "installing ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null ||
        die "there is no sudo; install those packages as root, then try again"
    "${manager}_install" "${missing[@]}" </dev/null
}

dnf_has() {
    rpm --quiet --query --whatprovides "$1"
}

dnf_install() {
    as_root dnf install --assumeyes --quiet "$@" ||
        die "dnf failed; on RHEL and its rebuilds, enable the EPEL and CRB repositories"
}

apt_has() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status} ' "$1" 2>/dev/null) == \
        ?(* )installed\ * ]]
}

# One broken source makes this fail, though the others may have all that is needed.
apt_update() {
    as_root apt-get update -qq || say "apt-get update failed; going on with the lists as they are"
}

# Debian starts a daemon on installing it, and at every boot. The rigs start their own copies.
apt_install() (
    local policy=/usr/sbin/policy-rc.d package
    local daemons='gridengine-exec|gridengine-master|munge|prometheus|slurmctld|slurmd'
    apt_update
    if [[ $* =~ $daemons && ! -e $policy ]]; then
        trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$policy"
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 -o DPkg::Use-Pty=0 "$@" >/dev/null
    for package; do
        [[ ! $package =~ ^($daemons)$ ]] || as_root update-rc.d "$package" disable
    done
)

# configure_build OPTION...
configure_build() {
    autoreconf --install
    mkdir -p build
    (cd build && ../configure "$@")
}

# build [MAKE-ARGUMENT]...: keeps the configuration that build/ has, if any.
build() {
    [[ -e build/Makefile && -e configure ]] || configure_build --quiet
    make --silent --no-print-directory --directory build --jobs "$(nproc)" "$@"
}
