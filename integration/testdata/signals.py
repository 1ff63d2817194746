"""Makes file calls under a 2 kHz signal whose handler lacks SA_RESTART, and prints each wrong answer, then "done".

    signals.py python    in this process, and a thread that is older than the handler
    signals.py sh        in a shell
    signals.py pipe      waits for a named pipe, which the signal must still interrupt
"""
import ctypes, os, signal, socket, subprocess, sys, threading, time

SHELL = r"""
trap : USR1
: > ready
i=0
while [ $i -lt 3000 ]; do
    i=$((i + 1))
    [ -f there ] || echo stat
    [ -r there ] || echo access
    true < there || echo read
    true > written || echo write
    set -- ther*; [ "$1" = there ] || echo glob
    . ./there
    if [ $((i % 100)) = 0 ]; then mkdir d && mv d e && rmdir e || echo programs; fi
done
exec env --ignore-signal=USR1 true
"""


def calls():
    libc = ctypes.CDLL(None)  # which, unlike os.open, does not try again
    for _ in range(2000):
        try:
            assert os.path.exists("there"), "stat"
            assert os.access("there", os.R_OK), "access"
            assert "there" in os.listdir("."), "list"
            os.close(libc.open(b"there", os.O_RDONLY))
            os.mkdir("d"), os.rename("d", "e"), os.rmdir("e")
            open("f", "w").close(), os.unlink("f")
            with socket.socket(socket.AF_UNIX) as s:
                assert s.connect_ex("absent") == 2, "connect"
        except (OSError, AssertionError) as wrong:
            print(repr(wrong))


def in_python():
    go = threading.Event()
    older = threading.Thread(target=lambda: (go.wait(), calls()))
    older.start()
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    calls()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    go.set()
    older.join()


def in_shell():
    shell = subprocess.Popen(["sh", "-c", SHELL])
    while not os.path.exists("ready"):
        time.sleep(0.01)
    os.kill(shell.pid, signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(shell.pid, os.WUNTRACED)[1])
    os.kill(shell.pid, signal.SIGCONT)
    while shell.poll() is None:
        shell.send_signal(signal.SIGUSR1)
        time.sleep(0.0004)
    assert shell.returncode in (0, -signal.SIGUSR1), shell.returncode  # the trap ends with the exec


def on_pipe():
    os.mkfifo("pipe")
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    assert ctypes.CDLL(None).open(b"pipe", os.O_RDONLY) == -1
    signal.setitimer(signal.ITIMER_REAL, 0)


os.chdir("/tmp")
open("there", "w").close()
{"python": in_python, "sh": in_shell, "pipe": on_pipe}[sys.argv[1]]()
print("done")
