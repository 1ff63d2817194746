#!/bin/sh
# Builds the release files in dist/. One commit and one toolchain give the same bytes anywhere.
set -eu
umask 022
cd "$(dirname "$0")/.."
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}" TZ=UTC LC_ALL=C
case $VERSION in
v[0-9]*) version=$(echo "${VERSION#v}" | tr - +) ;;
*) version=0.0.0+$(date -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M).$(echo "$VERSION" | tr - .) ;;
esac
targets='amd64:x86_64-linux-gnu-gcc arm64:aarch64-linux-gnu-gcc'
for target in $targets; do
	command -v "${target#*:}" >/dev/null || { echo "make dist needs ${target#*:}, and its static C library" >&2; exit 1; }
done

rm -rf dist
mkdir dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
share=$stage/corral/share
mkdir -p "$share/man/man1" "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d" "$share/corral" "$share/doc/corral"
make build OUT="$stage/native"
"$stage/native" completion bash >"$share/bash-completion/completions/corral"
"$stage/native" completion zsh >"$share/zsh/site-functions/_corral"
"$stage/native" completion fish >"$share/fish/vendor_completions.d/corral.fish"
go test -count=1 ./cmd/corral -args -manual "$share/man/man1"
gzip -9n "$share"/man/man1/*
install -m 644 launcher/doctor/corral.apparmor "$share/corral"
install -m 644 LICENSE README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md "$share/doc/corral"
install -D -m 644 -t "$share/doc/corral/docs" docs/*.md

for target in $targets; do
	arch=${target%:*}
	CGO_ENABLED=1 GOARCH=$arch make build CC="${target#*:}" STATIC=yes OUT="$stage/corral/bin/corral"
	find "$stage/corral" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner -c corral | gzip -9n >"dist/corral_${version}_linux_$arch.tar.gz"
	for format in deb rpm; do
		ARCH=$arch VERSION=$version ROOT=$stage/corral \
			go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0 package -f packaging/nfpm.yaml -p $format -t dist
	done
done
(cd dist && sha256sum corral* >SHA256SUMS)
