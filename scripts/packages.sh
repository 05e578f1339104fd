# shellcheck shell=bash

# Installs those of the named Debian packages that are missing. Fails if some are missing and this
# user can't install them.
install_packages() {
  command -v apt-get >/dev/null || return 1
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    as_root=(sudo)
    # sudo asks for a password only at a terminal, and only of those whom it would let through.
    if ! sudo -n true 2>/dev/null &&
      ! { [[ -t 0 ]] && id -nG | grep -qwE 'sudo|admin|wheel' &&
        sudo -v -p "gemmflops: password to install ${missing[*]}: "; }; then
      echo "gemmflops: no right to install ${missing[*]}; going on without apt." >&2
      return 1
    fi
  fi
  echo "gemmflops: installing ${missing[*]} with apt." >&2
  # One unreachable third-party source fails the update, but not the installation.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs the named packages of PyPI in the virtual environment $1, which is made if need be.
install_python_packages() {
  local venv=$1
  shift
  if [[ ! -x $venv/bin/pip ]]; then
    # Debian keeps venv, and the library that Python kernels need, in packages of their own.
    install_packages python3-venv libpython3-dev || true
    python3 -m venv "$venv" || return
  fi
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}
