#!/bin/bash
# Installs corral in both ways, and with each has a new user run a real server. It needs root.
set -eu
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d /var/tmp/corral-XXXXXX)
trap 'rm -rf "$work"; dpkg --purge corral' EXIT
chmod 755 "$work"
cp "$checkout"/integration/testdata/fixtures/servers/* "$work"
cd "$work"
npm ci --silent --ignore-scripts --no-audit --no-fund

# try PREFIX UID
try() {
	install -d -o "$2" -g "$2" "home$2"
	unshare --net setpriv --reuid "$2" --regid "$2" --clear-groups env -i -C "home$2" HOME="$work/home$2" \
		PATH="$1/bin:$work/node_modules/.bin:$(dirname "$(command -v node)"):/usr/bin:/bin" bash -eu -o pipefail <<-'EOF'
		corral doctor
		mkdir notes && echo 'buy milk' >notes/todo
		corral add notes --yes -- mcp-server-filesystem ~/notes >/dev/null
		call='{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_text_file","arguments":{"path":"~/notes/todo"}}}'
		(echo "$call"; sleep 5) | corral run notes | grep 'buy milk'
		corral __complete run '' | grep -x notes
	EOF
}

(cd "$checkout/dist" && sha256sum --check --quiet SHA256SUMS)
dpkg --install "$checkout"/dist/corral_*_"$(dpkg --print-architecture)".deb
dpkg-deb --contents "$checkout"/dist/corral_*_amd64.deb | grep man1/corral-run.1.gz
try /usr 60901
dpkg --purge corral

git clone --quiet "file://$checkout" clone
make -C clone install PREFIX="$work/prefix"
rm -rf clone
try "$work/prefix" 60902
