# shellcheck shell=bash
# Shared by the scripts in this directory: options, Debian packages and building.

set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$project/build
pg_config=
server_versions=(15 16 17 18)

common_usage="\
  --pg-config PATH  the server to build for (default: that of an earlier build, else Debian's)
  --build DIR       the build directory (default: build)
  --help            print this"

step() {
  printf '==> [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
}

die() {
  echo "tools/${0##*/}: $*" >&2
  exit 1
}

# Takes the common options, and leaves the others in the array `arguments`. Needs `usage`.
parse_common_options() {
  arguments=()
  while (($#)); do
    case $1 in
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
      --pg-config | --build) (($# > 1)) || die "$1 needs a value" ;;&
      --pg-config)
        pg_config=$(command -v "$2") || die "$2 is not a program"
        pg_config=$(realpath --no-symlinks "$pg_config")
        shift
        ;;
      --build) build=$(realpath -m "$2") && shift ;;
      -h | --help) printf '%s\n%s\n' "${usage:?}" "$common_usage" && exit ;;
      *) arguments+=("$1") ;;
    esac
    shift
  done
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "sudo is missing; run this as root: $*"
    sudo "$@"
  fi
}

is_installed() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

update_package_lists() {
  [[ ${lists_updated-} ]] || as_root apt-get update -qq
  lists_updated=yes
}

# Headers are taken at the installed server's own release, while the archive has that.
package_to_request() {
  local release
  if [[ $1 == postgresql-server-dev-* ]] && is_installed "${1/-server-dev/}"; then
    release=$(dpkg-query --show --showformat '${Version}' "${1/-server-dev/}")
    if [[ $(apt-cache madison "$1") == *" $release "* ]]; then
      echo "$1=$release"
      return
    fi
  fi
  echo "$1"
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so the equivalents of these must be installed already: $*"
    return
  fi
  local package plan missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || command -v sudo >/dev/null ||
    die "sudo is missing, so have root install these first: ${missing[*]}"
  step "Installing ${missing[*]}"
  update_package_lists

  # By default apt would also upgrade the server, since its headers have the same source package.
  local install=(apt-get install --yes -qq --no-install-recommends
    -o APT::Get::Upgrade-By-Source-Package=false)
  for package in "${missing[@]}"; do
    install+=("$(package_to_request "$package")")
  done
  plan=$("${install[@]}" --simulate) || die "apt cannot install ${missing[*]}"
  install=(env DEBIAN_FRONTEND=noninteractive "${install[@]}" -o Dpkg::Use-Pty=0)
  if ! grep -Eq '^Inst postgresql-[0-9]+ ' <<<"$plan"; then
    as_root "${install[@]}" >/dev/null
    return
  fi

  # A server package starts or restarts the existing clusters, and by default creates one.
  if compgen -G '/etc/postgresql/*/*/postgresql.conf' >/dev/null; then
    die "this could restart your clusters, so run it yourself: apt-get install ${missing[*]}"
  fi
  local no_cluster=/etc/postgresql-common/createcluster.d/deformjit.conf
  as_root mkdir -p "${no_cluster%/*}"
  echo 'create_main_cluster = false' | as_root tee "$no_cluster" >/dev/null
  (
    trap 'as_root rm -f "$no_cluster"' EXIT
    as_root "${install[@]}" >/dev/null
  )
}

# The newest supported server package that is installed, or else the distribution's own.
debian_server_version() {
  local version found=
  for version in "${server_versions[@]}"; do
    if is_installed "postgresql-$version"; then
      found=$version
    fi
  done
  if [[ ! $found ]]; then
    update_package_lists >&2
    found=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
  fi
  echo "$found"
}

# Installs what a build needs and the packages given, and settles `pg_config`.
prepare() {
  local version packages=(cmake ninja-build clang-19 llvm-19-dev lld-19 libzstd-dev zlib1g-dev)
  if [[ ! $pg_config && -f $build/CMakeCache.txt ]]; then
    pg_config=$(sed -n 's/^PG_CONFIG:[A-Z]*=\(\/.*\)/\1/p' "$build/CMakeCache.txt")
  fi
  if [[ ! $pg_config ]]; then
    command -v apt-get >/dev/null || die "this is not Debian; name a server with --pg-config"
    version=$(debian_server_version)
    pg_config=/usr/lib/postgresql/$version/bin/pg_config
  fi
  if [[ $pg_config =~ ^/usr/lib/postgresql/([0-9]+)/ ]]; then
    packages+=("postgresql-${BASH_REMATCH[1]}" "postgresql-server-dev-${BASH_REMATCH[1]}")
  fi
  install_packages "${packages[@]}" python3 libpq5 "$@"
}

# configure DIRECTORY [CMAKE_OPTION...]
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$project" -B "$1" --log-level=WARNING \
    "-DPG_CONFIG=$pg_config" "${@:2}"
}

# compile DIRECTORY [TARGET...]
compile() {
  cmake --build "$1" --parallel "$(nproc)" ${2:+--target "${@:2}"}
}
