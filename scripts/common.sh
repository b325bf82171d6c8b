# shellcheck shell=bash
# What the scripts share. Source it from the repository's root. All that it prints goes to standard error.

# CMake and Ninja are there if the system's are too old.
cmake() { PATH=$PWD/.venv/bin:$PATH command cmake "$@"; }

environment=.venv

say() { printf '%s\n' "$*" >&2; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "There is no sudo, so run this as root: $*"
    return 1
  fi
}

# Scripts may run side by side, and apt takes one caller at a time.
apt_get() { mkdir -p build && as_root flock build/apt.lock env DEBIAN_FRONTEND=noninteractive apt-get "$@"; }

# Installs whichever of these Debian or Ubuntu packages are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu, so check that you have the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing system packages: ${missing[*]}"
  apt_get update -qq >&2 || say "Going on with the package lists at hand."
  apt_get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}" >/dev/null
}

# Those of them that this system offers, if it lets us install any. The build fetches the rest for itself.
want_packages() {
  if [ "$(id -u)" != 0 ] && ! sudo -n true 2>/dev/null; then return; fi
  command -v apt-cache >/dev/null || return 0
  [ -n "$(apt-cache pkgnames cmake)" ] || apt_get update -qq >&2
  local package offered=()
  for package; do
    if apt-cache pkgnames "$package" | grep -xF "$package" >/dev/null; then offered+=("$package"); fi
  done
  need_packages "${offered[@]}"
}

need_build_packages() {
  local libraries
  mapfile -t libraries < <(sed -n 's/.*Library("[^"]*", "\([^"]*\)".*/\1/p' tooling/libraries.py)
  want_packages g++ cmake ninja-build python3-dev python3-venv "${libraries[@]}"
  [ $# = 0 ] || need_packages "$@"
}

# Installs a requirements file in $environment, unless that same file was installed before.
need_requirements() {
  [ -x "$environment/bin/pip" ] || make_environment "$environment"
  local stamp=$environment/installed-${1##*/}
  cmp -s "$1" "$stamp" && return
  say "Installing Python packages: ${1##*/}"
  "$environment/bin/pip" install --quiet --disable-pip-version-check -r "$1" >&2
  cp "$1" "$stamp"
}

# The tests need Python 3.10.
make_environment() {
  local python=python3
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || python=$(python_of_version 3.11)
  "$python" -m venv "$1"
}

# conda-forge's, with no root.
fetched_python() {
  local fetched=$PWD/build/fetched
  if [ ! -x "$fetched/python$1/bin/python" ]; then
    say "Fetching Python $1."
    python3 -m venv "$fetched/fetcher"
    "$fetched/fetcher/bin/python" -m pip install --quiet --disable-pip-version-check --upgrade pip >&2
    "$fetched/fetcher/bin/python" -m pip install --quiet --disable-pip-version-check py-rattler >&2
    "$fetched/fetcher/bin/python" tooling/conda.py "$fetched/python$1" "python=$1" pip >&2
  fi
  echo "$fetched/python$1/bin/python"
}

python_of_version() {
  local python
  for python in "python$1" "$(pyenv prefix "$1" 2>/dev/null)/bin/python$1"; do
    "$python" -c 'import ensurepip' 2>/dev/null && echo "$python" && return
  done
  fetched_python "$1"
}

need_build_requirements() {
  mkdir -p build
  {
    flock 9
    [ -x "$environment/bin/pip" ] || make_environment "$environment"
    sed -n '/^requires = \[/,/^\]/s/^ *"\(.*\)",.*/\1/p' pyproject.toml >build/build.txt
    need_requirements build/build.txt
    "$environment/bin/python" tooling/backend.py >build/tools.txt
    [ -z "$(cat build/tools.txt)" ] || need_requirements build/tools.txt
  } 9>build/requirements.lock
}

# Builds in build/wheel and installs in .venv, unless no source has changed since the last time.
need_layerscope() {
  local stamp=.venv/installed-layerscope sources
  sources=$(find CMakeLists.txt pyproject.toml cmake include python schema src tooling web/dist -name node_modules -prune -o \
    -name __pycache__ -prune -o -type f -print0 | sort -z | xargs -0 sha1sum | sha1sum)
  [ -x .venv/bin/layerscope ] && [ "$(cat $stamp 2>/dev/null)" = "$sources" ] && return
  SKBUILD_CMAKE_DEFINE="LAYERSCOPE_TESTS=ON" need_build_requirements
  say "Building Layerscope. The first time, this takes a few minutes."
  SKBUILD_BUILD_DIR=build/wheel SKBUILD_CMAKE_DEFINE="LAYERSCOPE_TESTS=ON" CMAKE_BUILD_PARALLEL_LEVEL=$(build_jobs) \
    PATH=$PWD/.venv/bin:$PATH pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps --force-reinstall . >&2
  echo "$sources" >$stamp
}

# One compiler for each core, as far as there is a gigabyte for it: a Jetson has more cores than that.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1e6); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}

# The newest Clang that apt offers. .clang-tidy needs 19 or later.
clang_version() {
  [ -n "$(apt-cache pkgnames clang-tidy-)" ] || apt_get update -qq >&2
  apt-cache pkgnames clang-tidy- | sed -n 's/^clang-tidy-\([0-9]*\)$/\1/p' | sort -n | tail -1
}

# need_sanitized_build FOLDER FLAGS TARGET... builds with ASan, UBSan and libFuzzer.
need_sanitized_build() {
  local clang
  clang=$(clang_version)
  need_build_packages "clang-$clang" "libclang-rt-$clang-dev" "llvm-$clang"
  cmake -S . -B "$1" -G Ninja -DCMAKE_C_COMPILER="clang-$clang" -DCMAKE_CXX_COMPILER="clang++-$clang" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$2" -DLAYERSCOPE_FUZZ=ON -DLAYERSCOPE_TESTS=ON \
    -DLAYERSCOPE_RECORDER=/dev/null >/dev/null
  cmake --build "$1" --parallel "$(build_jobs)" --target "${@:3}" | { grep -v '^\[' || true; }
}
