# install_into FOLDER PIP-ARGUMENTS...: make a virtual environment in the clone and put it on PATH.
# It installs again only when pyproject.toml has changed.
install_into() {
  local venv="$root/$1"
  shift
  if ! cmp -s "$root/pyproject.toml" "$venv/installed.toml"; then
    echo "Installing into $venv ..." >&2
    "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
    cp "$root/pyproject.toml" "$venv/installed.toml"
  fi
  export PATH="$venv/bin:$PATH"
}
