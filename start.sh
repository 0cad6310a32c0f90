#!/bin/sh
# Sets up .venv when it is missing, unfinished or out of date, then runs `tracepin ARGS`.
set -eu

self=$0
while [ -L "$self" ]; do
  target=$(readlink "$self")
  case $target in /*) self=$target ;; *) self=$(dirname "$self")/$target ;; esac
done
root=$(CDPATH='' cd -- "$(dirname -- "$self")" && pwd)
venv=$root/.venv
# The folder is part of the stamp, since a virtual environment does not survive a move.
stamp="$root $(cat "$root/requirements.lock" "$root/pyproject.toml" | cksum)"

say() { printf 'tracepin: %s\n' "$*" >&2; }

ready() {
  python=$venv/bin/python
  [ -d "$venv/Scripts" ] && python=$venv/Scripts/python.exe
  [ -x "$python" ] && [ "$(cat "$venv/stamp" 2>/dev/null)" = "$stamp" ]
}

find_python() {
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  say "Python 3.11 or later is needed. Install it, then run this again."
  return 2
}

# Two first runs at once take turns; the lock of one that died is taken over.
lock() {
  until mkdir "$venv.lock" 2>/dev/null; do
    [ -d "$venv.lock" ] || { say "Cannot write in $root. Copy it to a folder of your own."; exit 3; }
    sleep 1
    kill -0 "$(cat "$venv.lock/pid" 2>/dev/null)" 2>/dev/null || rm -rf "$venv.lock"
  done
  echo $$ >"$venv.lock/pid"
  trap 'rm -rf "$venv.lock"' EXIT
  trap 'exit 130' INT TERM
}

install() {
  system_python=$(find_python)
  say "Setting up $venv. This happens once and takes about a minute."
  "$system_python" -m venv --clear "$venv" >&2 ||
    { say "Could not make a virtual environment. On Debian or Ubuntu, install python3-venv."; exit 3; }
  ready || true
  if ! "$python" -m pip install --disable-pip-version-check --constraint "$root/requirements.lock" \
    --editable "$root" >"$venv/install.log" 2>&1 </dev/null; then
    tail -n 15 "$venv/install.log" >&2
    say "Installing failed; the whole log is $venv/install.log. Run this again to retry."
    exit 3
  fi
  # As pip does for the dependencies: with PYTHONDONTWRITEBYTECODE, every run would compile again.
  "$python" -m compileall -q "$root/backend" >>"$venv/install.log" 2>&1 || true
  # Written last, so that an interrupted install starts over.
  printf '%s\n' "$stamp" >"$venv/stamp"
}

if ! ready; then
  lock
  ready || install
  rm -rf "$venv.lock"
  trap - EXIT INT TERM
fi

[ $# -gt 0 ] || set -- serve
# Lets an optional feature install its own packages on first need (tracepin/extras.py).
export _TRACEPIN_CHECKOUT="$root"
# -P keeps the user's current folder off the import path.
exec "$python" -P -m tracepin "$@"
