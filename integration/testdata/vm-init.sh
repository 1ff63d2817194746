#!/busybox sh
# The virtual machine of kernels.sh. Its programs are the host's.
set -e
if [ ! -d /usr/bin ]; then
	b=/busybox
	for module in /modules/*; do [ ! -s "$module" ] || $b insmod "$module"; done
	$b mkdir /new && $b mount -t tmpfs -o mode=755 root /new && cd /new
	$b mkdir -p usr etc host/etc host/tests proc sys dev run tmp var/tmp
	for share in usr:usr etc:host/etc tests:host/tests; do
		$b mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 "${share%:*}" "${share#*:}"
	done
	for name in bin sbin lib lib64; do $b ln -s usr/$name $name; done
	$b cp /init /busybox .
	exec $b switch_root /new /init # the sandbox's pivot_root cannot leave an initramfs
fi

export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts /dev/shm
mount -t devpts -o ptmxmode=666 pts /dev/pts
mount -t cgroup2 cgroup /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
chmod 1777 /tmp /var/tmp /dev/shm
(cd /host/etc && cp -a passwd group hosts nsswitch.conf ld.so.cache alternatives python3* /etc && mkdir /etc/ssl && cp -a ssl/openssl.cnf /etc/ssl)
touch /etc/resolv.conf
cp -r /host/tests /tests && cd /tests
echo 1 >/proc/sys/kernel/yama/ptrace_scope

run() { CORRAL_TEST_BIN=/tests ./integration.test -test.short -test.v -test.parallel 1 -test.timeout 35m -test.run "$1"; }
set +e
echo "Linux $(uname -r), with rlimits"
run "$(cat pattern)"
status=$?

echo "Linux $(uname -r), with a cgroup delegated to the tests' user"
cd /sys/fs/cgroup && mkdir -p user/session
# From the top down: a cgroup can hand on only the controllers that it has been given.
echo +memory +pids >cgroup.subtree_control
echo +memory +pids >user/cgroup.subtree_control
chown -R 60999 user
echo $$ >user/session/cgroup.procs
cd /tests && run '^TestLimit(On|Holds)' >log
status=$((status + $?))
cat log
[ $status = 0 ] && grep -q 'by a cgroup' log && echo 'all passed'
/busybox poweroff -f
