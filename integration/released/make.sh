#!/bin/sh
# Rewrites testdata/released/home.json with the binary of the first release.
# Run it to add to the fixture, never to make a failing test pass: users still have the old state.
set -eu
release=9932729
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git -C ../.. archive "$release" | tar -x -C "$work"
go build -C "$work" -trimpath -buildvcs=false -o bin/ ./cmd/corral ./integration/testserver
CORRAL_TEST_BIN=$work/bin go test -short -run '^$' -bench MakeFixture -benchtime 1x .
