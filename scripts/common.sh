# shellcheck shell=bash
# What the scripts share. Source it from the repository's root. All that it prints goes to standard error.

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
  as_root apt-get update -qq >&2 || say "Going on with the package lists at hand."
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}" >/dev/null
}

need_build_packages() {
  need_packages g++ cmake ninja-build python3-dev python3-venv libfmt-dev libcli11-dev rapidjson-dev \
    libprotozero-dev libsqlite3-dev zlib1g-dev libutfcpp-dev libutf8proc-dev libinih-dev libyaml-dev "$@"
}

# Installs a requirements file in .venv, unless that same file was installed before.
need_requirements() {
  [ -x .venv/bin/pip ] || python3 -m venv .venv
  local stamp=.venv/installed-${1##*/}
  cmp -s "$1" "$stamp" && return
  say "Installing Python packages: ${1##*/}"
  .venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r "$1" >&2
  cp "$1" "$stamp"
}

need_build_requirements() {
  mkdir -p build
  sed -n '/^requires = \[/,/^\]/s/^ *"\(.*\)",$/\1/p' pyproject.toml >build/build.txt
  need_requirements build/build.txt
}

# Builds in build/wheel and installs in .venv, unless no source has changed since the last time.
need_layerscope() {
  local stamp=.venv/installed-layerscope sources
  sources=$(find CMakeLists.txt pyproject.toml cmake include python schema src web -name node_modules -prune -o \
    -name __pycache__ -prune -o -type f -print0 | sort -z | xargs -0 sha1sum | sha1sum)
  [ -x .venv/bin/layerscope ] && [ "$(cat $stamp 2>/dev/null)" = "$sources" ] && return
  need_build_requirements
  say "Building Layerscope. The first time, this takes a few minutes."
  SKBUILD_BUILD_DIR=build/wheel SKBUILD_CMAKE_DEFINE="LAYERSCOPE_TESTS=ON" CMAKE_BUILD_PARALLEL_LEVEL=$(build_jobs) \
    .venv/bin/pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps --force-reinstall . >&2
  echo "$sources" >$stamp
}

# One compiler for each core, as far as there is a gigabyte for it: a Jetson has more cores than that.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1e6); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}

# The newest Clang that apt offers. .clang-tidy needs 19 or later.
clang_version() {
  [ -n "$(apt-cache pkgnames clang-tidy-)" ] || as_root apt-get update -qq >&2
  apt-cache pkgnames clang-tidy- | sed -n 's/^clang-tidy-\([0-9]*\)$/\1/p' | sort -n | tail -1
}

# need_sanitized_build FOLDER FLAGS TARGET... builds with ASan, UBSan and libFuzzer.
need_sanitized_build() {
  local clang
  clang=$(clang_version)
  need_build_packages libgtest-dev "clang-$clang" "libclang-rt-$clang-dev" "llvm-$clang"
  cmake -S . -B "$1" -G Ninja -DCMAKE_C_COMPILER="clang-$clang" -DCMAKE_CXX_COMPILER="clang++-$clang" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$2" -DLAYERSCOPE_FUZZ=ON -DLAYERSCOPE_TESTS=ON \
    -DLAYERSCOPE_RECORDER=/dev/null >/dev/null
  cmake --build "$1" --parallel "$(build_jobs)" --target "${@:3}" | { grep -v '^\[' || true; }
}
