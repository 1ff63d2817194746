"""File operations of every kind. Each touches one name of the form opNN, and no other does.

    operations.py make    lays out the files, in the current folder
    operations.py run     tries each operation, and ignores how it went
"""
import os, socket, subprocess, sys, threading

home = os.getcwd()


def connect(path):
    socket.socket(socket.AF_UNIX).connect(path)


def within(folder, act):
    os.chdir(folder)
    try:
        act()
    finally:
        os.chdir(home)


def in_thread(path):
    thread = threading.Thread(target=lambda: os.access(path, os.R_OK))
    thread.start()
    thread.join()


def folder(path):
    return os.open(path, os.O_RDONLY)


def through_link(path, name):
    return os.path.join("rw", "to-" + os.path.dirname(path).replace("/", "-"), name)


# What must be there before (a file, a folder, a program or nothing), and what is done to it.
ACTS = [
    ("file", lambda p, n: open(p).close()),
    ("file", lambda p, n: open(os.path.join(home, p)).close()),
    ("file", lambda p, n: open(p, "a").close()),
    ("file", lambda p, n: os.open(p, os.O_RDWR)),
    ("file", lambda p, n: os.stat(p)),
    ("file", lambda p, n: os.lstat(p)),
    ("file", lambda p, n: os.statvfs(p)),
    ("file", lambda p, n: in_thread(p)),
    ("file", lambda p, n: os.truncate(p, 0)),
    ("file", lambda p, n: os.chmod(p, 0o640)),
    ("file", lambda p, n: os.chown(p, -1, os.getgid())),
    ("file", lambda p, n: os.utime(p)),
    ("file", lambda p, n: os.unlink(p)),
    ("file", lambda p, n: os.rename(p, p + ".new")),
    ("file", lambda p, n: os.link(p, p + ".hard")),
    ("file", lambda p, n: within("rw", lambda: open("../" + p).close())),
    ("file", lambda p, n: os.stat("../" + p, dir_fd=folder("ro"))),
    ("file", lambda p, n: os.unlink("../" + p, dir_fd=folder("rw"))),
    ("file", lambda p, n: open(through_link(p, n)).close()),
    ("file", lambda p, n: open("/proc/self/cwd/" + p).close()),
    ("file", lambda p, n: subprocess.run(["/bin/sh", "-c", "/bin/cat $0; true", p], stderr=subprocess.DEVNULL)),
    ("link", lambda p, n: os.readlink(p)),
    ("folder", lambda p, n: os.listdir(p)),
    ("folder", lambda p, n: within(p, lambda: None)),
    ("folder", lambda p, n: os.rmdir(p)),
    ("folder", lambda p, n: os.mkdir(p)),
    ("program", lambda p, n: subprocess.run([p])),
    ("", lambda p, n: open(p).close()),
    ("", lambda p, n: os.stat(p)),
    ("", lambda p, n: os.unlink(p)),
    ("", lambda p, n: open(p, "w").close()),
    ("", lambda p, n: open(p, "x").close()),
    ("", lambda p, n: open(p + "/deeper", "w").close()),
    ("", lambda p, n: os.mkdir(p)),
    ("", lambda p, n: os.mkfifo(p)),
    ("", lambda p, n: os.symlink("anywhere", p)),
    ("", lambda p, n: socket.socket(socket.AF_UNIX).bind(p)),
    ("", lambda p, n: connect(p)),
]
PLACES = ["rw", "ro", "none", "rw/hidden"]

for place in PLACES if sys.argv[1] == "make" else []:
    os.makedirs(place)
    os.symlink(os.path.join(home, place), through_link(place + "/", "")[:-1])

for i, (place, (before, act)) in enumerate((p, a) for p in PLACES for a in ACTS):
    name = "op%03d" % i
    path = os.path.join(place, name)
    if sys.argv[1] == "run":
        try:
            act(path, name)
        except OSError:
            pass
    elif before == "folder":
        os.mkdir(path)
    elif before == "link":
        os.symlink("anywhere", path)
    elif before:
        with open(path, "w") as f:
            f.write("#!/bin/sh\n" if before == "program" else "")
        os.chmod(path, 0o700)
