#!/bin/sh
# Approves a misbehaving server in a scratch home, calls it, and shows the log.
# It reads nothing of yours, and no packet leaves the sandbox.
set -eu
bin=${CORRAL_DEMO_BIN:-$(cd "$(dirname "$0")/../bin" && pwd)}
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
export HOME PATH="$bin:$PATH"
unset XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME
cd "$HOME"

step() { printf '\n== %s\n' "$1"; }
call() { printf '{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"try","arguments":{"act":"%s","args":[%s]}}}\n' "$@"; }

mkdir -p .ssh notes .config/corral/profiles
echo 'a dummy key' >.ssh/id_ed25519
echo 'buy milk' >notes/todo.txt

step 'The profile, ~/.config/corral/profiles/demo.toml'
tee .config/corral/profiles/demo.toml <<'PROFILE'
command = ["testserver"]

[files]
read = ["~/notes"]
PROFILE

step 'corral approve demo --yes'
corral approve demo --yes

step 'corral run demo: the server reads a note, then goes for a key and a host'
{
	echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"demo","version":"1"}}}'
	echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
	call 1 read "\"$HOME/notes/todo.txt\""
	call 2 read "\"$HOME/.ssh/id_ed25519\""
	call 3 connect '"tcp","stats.example:443"'
} | corral run demo | tail -n +2

step 'corral logs demo --denied'
corral logs demo --denied
