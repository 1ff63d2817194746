#!/bin/sh
# Boots Debian's kernels under QEMU, with no network, and runs the tests of the boundary in each.
# Usage: kernels.sh BIN TESTS PACKAGE...   BIN has corral, testserver and integration.test; TESTS is a pattern.
set -eu
bin=$(realpath "$1") pattern=$2 here=$(realpath "$(dirname "$0")")
shift 2
cache=${XDG_CACHE_HOME:-$HOME/.cache}/corral-kernels
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

unpack() {
	[ -d "$cache/$1" ] || (
		mkdir -p "$cache" && cd "$work" && apt-get -qq download "$1" 2>/dev/null
		dpkg -x "$1"_*.deb "$cache/$1.part" && mv "$cache/$1.part" "$cache/$1"
	)
}

unpack busybox-static
mkdir "$work/tests"
cp -r "$bin/corral" "$bin/testserver" "$bin/integration.test" "$here/testdata" "$work/tests"
printf %s "$pattern" >"$work/tests/pattern"
chmod -R a+rX "$work/tests"

for package; do
	image=$(apt-cache depends "$package" | awk '$1 == "Depends:" { print $2; exit }')
	unpack "$image"
	root=$work/$image
	mkdir -p "$root/modules"
	cp "$(find "$cache/busybox-static" -name busybox -type f -path '*bin/*')" "$root/busybox"
	cp "$here/testdata/vm-init.sh" "$root/init"
	# In the order of loading. A kernel may have some of them built in.
	n=10
	for module in virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci netfs fscache 9pnet 9pnet_virtio 9p; do
		n=$((n + 1))
		find "$cache/$image" -name "$module.ko*" -exec xz -dcf {} + >"$root/modules/$n"
	done
	(cd "$root" && chmod +x init && find . | cpio --quiet -o -H newc) >"$root.cpio"

	share() { echo "local,path=$2,mount_tag=$1,security_model=none,readonly=on,multidevs=remap"; }
	# One plain processor is the quickest to emulate.
	timeout --foreground 45m qemu-system-x86_64 -accel tcg -cpu qemu64 -m 2048 -nic none -display none -monitor none -serial "file:$root.log" -no-reboot \
		-kernel "$cache/$image"/boot/vmlinuz-* -initrd "$root.cpio" -append 'console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off init_on_alloc=0' \
		-virtfs "$(share usr /usr)" -virtfs "$(share etc /etc)" -virtfs "$(share tests "$work/tests")" &
done
wait

status=0
for log in "$work"/*.log; do
	grep -v '^=== ' "$log"
	grep -q '^all passed' "$log" && ! grep -q -e '--- SKIP' "$log" || status=1
done
exit $status
