# shellcheck shell=bash
# Sourced by the other scripts. All output goes to standard error, which leaves standard output to icsim.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$repository/build
cmake_options=()
# Without this, ccache preprocesses a file that it has not seen, and the compiler then does so again.
export CCACHE_DEPEND=1

build_packages=(cmake g++ ninja-build pkg-config libboost-graph-dev libcereal-dev libcli11-dev libcminpack-dev
  libcsv-dev libfmt-dev libicu-dev libjemalloc-dev libjs-chart.js libprotobuf-dev libpugixml-dev libsimgrid-dev libspdlog-dev
  libyaml-cpp-dev nlohmann-json3-dev protobuf-compiler rapidjson-dev zlib1g-dev doctest-dev)

install_packages() {
  local package installed missing=() as_root=()
  command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || return 0
  installed=$(dpkg-query -W -f ' ${Package}=${db:Status-Status} ' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $installed == *" $package=installed "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# A compiler can take a gigabyte, so a machine with many cores and little memory must not use them all.
build_jobs() {
  local cores gigabytes
  cores=$(nproc)
  gigabytes=$(awk '/MemAvailable/ {print int($2 / 1048576) + 1}' /proc/meminfo 2>/dev/null || nproc)
  echo $((cores < gigabytes ? cores : gigabytes))
}

build() {
  local strict=OFF
  [[ ${CI:-} == true ]] && strict=ON
  install_packages "${build_packages[@]}"
  if [[ ! -f $build_folder/build.ninja || $strict == ON ]]; then
    if ! cmake -S "$repository" -B "$build_folder" -G Ninja -DICSIM_WERROR=$strict "${cmake_options[@]}" \
      --log-level=WARNING >&2; then
      echo "icsim needs these Debian packages, or your system's own: ${build_packages[*]}" >&2
      return 1
    fi
  fi
  ninja -C "$build_folder" -j "$(build_jobs)" "$@" >&2
}
